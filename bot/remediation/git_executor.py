"""The executor's writes to a repository: a commit on the offer's own branch, its pull request, and its closing.

Each is looked up before it is made, so a run can be taken up at any line and still makes one pull request.
"""

import hashlib
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from bot.clock import Clock
from bot.diagnosis.monitor import Monitor
from bot.forges.forge import Forge, ForgeError, PullRequest
from bot.model.pulls import GitEdit, Pull
from bot.remediation import git_plans, pull_lifecycle, pull_text
from bot.remediation.git_plans import NoPullRequest, Prepared
from bot.remediation.git_recheck import recheck_in_git
from bot.remediation.journal import Journal, Stopped
from bot.remediation.recheck import NoLongerHolds
from bot.settings.schema import Settings
from bot.store import offers
from bot.store.offers import StepRecord, StepState

R = TypeVar("R")
_COMMIT, _OPEN, _CLOSE = 0, 1, 0  # positions in their plans
_PAUSES = (2, 5, 15, 30, 60, 120)  # seconds before each further look at a write of unknown outcome
_LONGEST_BREAK = timedelta(days=1)


class GitExecutor:
    def __init__(self, settings: Settings, monitor: Monitor, journal: Journal, clock: Clock) -> None:
        offer = journal.offer
        self._settings = settings
        self._monitor = monitor
        self._journal = journal
        self._clock = clock
        self._proposal = offer.proposals[0]
        self._steps = self._proposal.plan.steps
        self._git = self._proposal.plan.git or GitEdit("", "", ())
        self._branch = offer.pull.branch if offer.pull else f"svcat-bot/{offer.fix}-{offer.id[:12]}"

    async def run(self) -> None:
        """Takes the offer out of `running`, whether it has just been approved or is taken up after a crash."""
        try:
            await self._patiently(git_plans.forge_of(self._settings, self._git.repository))
        except NoPullRequest:
            await self._give_up(f"{self._git.repository} is no longer in the setting `repositories`.", True)
        except NoLongerHolds as error:
            await self._give_up(str(error), True)
        except (Stopped, ForgeError) as error:
            reason = str(error).rstrip(".")
            await self._give_up(f"{reason[:1].upper()}{reason[1:]}.", False)

    async def _patiently(self, forge: Forge) -> None:
        go_on = self._close if self._journal.offer.undoes else self._open
        for pause in _PAUSES:
            try:
                return await go_on(forge)
            except ForgeError:
                states = [record.state for record in await self._journal.steps()]
                if not states or states[-1] == "not-done":
                    raise
            await self._clock.sleep(pause)
        return await go_on(forge)

    async def _open(self, forge: Forge) -> None:
        records = {record.step: record for record in await self._journal.steps()}
        found = await forge.find(self._branch, self._git.branch) if _OPEN in records else None
        if found and records[_OPEN].state != "done":
            await self._finish(records[_OPEN], "done", f"looked up: {found.url}")
        found = found or await self._commit_and_open(forge, records)
        pull = Pull(found.number, found.url, self._branch, found.head, "open", self._clock.now())
        await self._journal.advance(partial(pull_lifecycle.opened, pull=pull))

    async def _commit_and_open(self, forge: Forge, records: dict[int, StepRecord]) -> PullRequest:
        earlier, parent, committed = records.get(_COMMIT), None, False
        if earlier:
            parent = earlier.saved["parent"]
            tip = await forge.head(self._branch)
            content = await forge.read(tip, self._git.file) if tip else b""
            committed = _sha(content) == earlier.saved["content"]
            for record in records.values():
                if record.state == "started":
                    landed = committed and record.step == _COMMIT
                    await self._finish(record, "done" if landed else "not-done", "looked up")
        self._check_settings()
        offer, now = self._journal.offer, self._clock.now()
        patched = offer.makes_last(await self._journal.read(lambda tx: offers.of_family(tx, offer.incident)))
        recheck = partial(recheck_in_git, self._monitor, forge, self._proposal, now, patched=patched)
        prepared = await recheck(None)
        if parent and not committed and parent != prepared.parent:
            prepared = await recheck(parent)  # the branch may have been made there already
        title, body = await self._journal.read(partial(pull_text.title_and_body, offer=self._journal.offer))
        if not committed:
            await self._commit(forge, prepared, title)
        opening = partial(forge.open, self._branch, self._git.branch, title, body)
        return await self._write(_OPEN, opening, lambda pull: pull.url)

    async def _commit(self, forge: Forge, prepared: Prepared, message: str) -> None:
        edit, parent = prepared.edit, prepared.parent
        commit = partial(
            forge.commit, self._branch, self._git.branch, parent, edit.path, edit.blob, edit.content, message
        )
        saved = {"parent": parent, "content": _sha(edit.content)}
        await self._write(_COMMIT, commit, lambda _: f"on the new branch {self._branch}", saved)

    async def _close(self, forge: Forge) -> None:
        found = await forge.find(self._branch, self._git.branch)
        for record in await self._journal.steps():
            if record.state == "started":
                closed = found and found.state == "closed"
                await self._finish(record, "done" if closed else "not-done", "looked up")
        pull = self._journal.offer.pull
        if found is None or pull is None:
            raise NoLongerHolds("The forge no longer has the pull request.")
        if found.state == "open":
            await self._write(_CLOSE, partial(forge.close, found.number), lambda _: pull.url)
            # Some forges accept the closing of one that has just been merged.
            found = await forge.find(self._branch, self._git.branch) or found
        if found.state == "merged":
            await self._journal.conclude("refused", f"It has been merged. {pull.how_to_revert}")
        else:
            await self._journal.conclude("undone", f"The bot closed {pull} unmerged.", ("ran",))

    async def _write(
        self, position: int, write: Callable[[], Awaitable[R]], words: Callable[[R], str], saved: Any = None
    ) -> R:
        record = StepRecord(self._journal.offer.id, 0, position, "started", saved)
        await self._journal.intent(record, self._steps[position], branch=self._branch)
        try:
            result = await write()
        except ForgeError as error:
            if not error.outcome_unknown:
                await self._finish(record, "not-done", str(error))
            raise
        await self._finish(record, "done", words(result))
        return result

    async def _finish(self, record: StepRecord, state: StepState, why: str) -> None:
        await self._journal.outcome(record, self._steps[record.step], state, {}, why)

    def _check_settings(self) -> None:
        """The process that takes a run up may have others than the one that claimed it."""
        offer = self._journal.offer
        if self._settings.paused:
            raise Stopped("fixes were paused")
        if not self._settings.enables(offer.fix):
            raise Stopped(f"the fix {offer.fix} is no longer enabled")
        if offer.approved_at and self._clock.now() - offer.approved_at > _LONGEST_BREAK:
            raise Stopped("the bot was away for over a day, so it takes a new approval")

    async def _give_up(self, why: str, no_longer_holds: bool) -> None:
        records = [record for record in await self._journal.steps() if record.state != "not-done"]
        for record in records:
            if record.state == "started":
                await self._finish(record, "unknown", "the forge did not say")
        if self._journal.offer.undoes:
            await self._journal.conclude("refused" if no_longer_holds and not records else "failed", why)
        elif records:
            left = "a pull request from " if records[-1].step == _OPEN else ""
            why = f"{why} The repository may have {left}the branch {self._branch}."
            await self._journal.conclude("failed", why, ("untouched",))
        else:
            await self._journal.conclude("refused" if no_longer_holds else "failed", why)


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
