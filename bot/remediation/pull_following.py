"""Follows a pull request until its change is in the cluster, or will not come. It only reads."""

from datetime import datetime, timedelta
from functools import partial

import structlog
from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.live.client import ApiError
from bot.diagnosis.monitor import Monitor
from bot.forges.forge import ForgeError
from bot.model.diffs import differences
from bot.model.objects.meta import ManagedObject
from bot.model.plans import Step
from bot.model.pointers import escaped, plain, segments, value_at
from bot.model.pulls import Pull
from bot.model.words import span
from bot.remediation import git_plans, pull_lifecycle
from bot.remediation.git_plans import NoPullRequest
from bot.remediation.journal import Journal
from bot.remediation.patches import Json, holds
from bot.remediation.verification import Verification
from bot.settings.schema import Settings
from bot.store.offers import StepRecord

log = structlog.get_logger()

_GLANCE = timedelta(seconds=5)  # at the cache, which costs nothing
_SOONEST, _LATEST = timedelta(seconds=30), timedelta(minutes=5)  # between two requests
_LONGEST_OPEN = timedelta(days=14)
_LONGEST_SYNC = timedelta(days=1)
_LONGEST_SYNC_IF_EDITED = timedelta(hours=1)


class PullFollowing:
    def __init__(self, settings: Settings, monitor: Monitor, journal: Journal, clock: Clock) -> None:
        self._settings = settings
        self._monitor = monitor
        self._journal = journal
        self._clock = clock
        self._step = journal.offer.plans[0].steps[0]

    async def run(self) -> None:
        """Returns when the offer has left its present state."""
        journal, state = self._journal, self._journal.offer.state
        while (pull := journal.offer.pull) and journal.offer.state == state:
            generation = self._generation()
            await (self._ask_forge(pull) if pull.state == "open" else self._ask_cluster(pull))
            if journal.offer.state == state:
                await self._pause(pull.since, generation)
                await journal.check()

    async def _pause(self, since: datetime, generation: int | None) -> None:
        """Longer as the wait grows old. A change to the object may be the merge, and cuts it short."""
        overridden, now = self._monitor.tuning.overridden, self._clock.now()
        until = now + overridden(min(max((now - since) / 10, _SOONEST), _LATEST))
        while True:
            await self._clock.sleep(max(overridden(_GLANCE).total_seconds(), 0.5))
            if self._clock.now() >= until or self._generation() != generation:
                return

    def _generation(self) -> int | None:
        cached = self._monitor.view().resolve(self._step.target)
        return cached.metadata.generation if isinstance(cached, ManagedObject) else None

    async def _ask_forge(self, pull: Pull) -> None:
        git, now, found = self._step.git, self._clock.now(), None
        assert git
        try:
            found = await git_plans.forge_of(self._settings, git.repository).find(pull.branch, git.branch)
            trouble = "" if found else "The forge no longer shows it."
        except NoPullRequest:
            await self._end(f"The bot cannot follow {pull}: its repository has left the settings.")
            return
        except ForgeError as error:
            log.warning("a pull request cannot be looked up", url=pull.url, reason=str(error))
            trouble = "The forge cannot be asked just now, so this may be out of date."
        if found and found.state != "open":
            ended = replace(pull, state=found.state, since=now, edited=found.head != pull.head)
            await self._journal.advance(partial(pull_lifecycle.left_review, pull=ended))
        elif now - pull.since >= _LONGEST_OPEN:
            await self._end(f"The bot stopped following {pull} after {span(_LONGEST_OPEN)}. {trouble}")
        elif trouble != self._journal.offer.remark:
            await self._journal.advance(partial(pull_lifecycle.remark, words=trouble))

    async def _ask_cluster(self, pull: Pull) -> None:
        step, target = self._step, self._step.target
        edited = " The pull request was changed before it was merged." if pull.edited else ""
        try:
            live = await self._monitor.client.get(step.resource.path(target.namespace, target.name))
        except ApiError as error:
            if error.status == 404:
                await self._end(f"{target} was removed before the change reached it.")
                return
            late = f"the bot cannot read {target} to see whether it has arrived"
        else:
            if live["metadata"].get("uid") != step.uid:
                await self._end(f"{target} has been replaced by another object of that name.")
                return
            progress = field_states(live, step)
            if progress == {"new"}:
                await self._verify(live)
                return
            if "other" in progress:
                await self._end(f"{target} now has another value than the one approved.{edited}")
                return
            late = f"the change has not reached {target}. See whether its source syncs"
        longest = _LONGEST_SYNC_IF_EDITED if pull.edited else _LONGEST_SYNC
        if self._clock.now() - pull.since >= longest:
            await self._end(f"It was merged {span(longest)} ago, but {late}.{edited}")

    async def _verify(self, live: Json) -> None:
        """From here on it is checked as if the bot had just written these fields."""
        after = [value_at(live, change.path) for change in self._step.changes]
        saved = {"after": after, "generation": live["metadata"].get("generation", 0)}
        record = StepRecord(self._journal.offer.id, 0, 0, "done", saved)
        await self._journal.advance(partial(pull_lifecycle.arrived, record=record))
        await Verification(self._journal, self._monitor, self._clock).begin(("ran",))

    async def _end(self, why: str) -> None:
        await self._journal.conclude("unverified", why.strip())


def field_states(live: Json, step: Step) -> set[str]:
    """Whether each field that the change touches is new, old or other. A rollback's whole template is not."""
    states = set()
    for change in step.changes:
        for path, old, new in differences(segments(change.path), plain(change.before), plain(change.after)):
            value = value_at(live, "".join(f"/{escaped(part)}" for part in path))
            is_new, is_old = (holds(value, each, zeros_dropped=True) for each in (new, old))
            states.add("new" if is_new else "old" if is_old else "other")
    return states
