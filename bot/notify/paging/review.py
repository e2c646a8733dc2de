"""Brings a receiver's pages in line with the incidents as they stand. Events only say where to look."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from bot.diagnosis.monitor import Monitor
from bot.incidents.silence_reach import silenced_until
from bot.model.findings import SEVERITY_ORDER
from bot.notify.muting import Muting
from bot.notify.paging.interest import Interest, interest_in
from bot.notify.paging.pager import Pager, is_worse
from bot.notify.paging.reports import report_of
from bot.notify.paging.storms import StormLimit
from bot.settings.notifiers import PagerDuty, Receiver
from bot.settings.schema import Settings
from bot.store import incidents, pages, silences
from bot.store.database import Tx
from bot.store.incidents import Incident
from bot.store.pages import Page
from bot.store.silences import Silence

_PER_TRANSACTION = 25  # a click must not wait behind a whole storm
_UNTIL_ROOM = timedelta(seconds=15)
_UNTIL_SYNCED = timedelta(seconds=2)
_CHECKING = " checking"  # its end is worth an update, and wakes nobody


class _Ready(Struct, frozen=True):
    """A page that only a storm can still hold back."""

    page: Page
    incident: Incident


class Review:
    def __init__(
        self,
        pager: Pager,
        rules: Sequence[Receiver],
        settings: Settings,
        muting: Muting,
        monitors: Mapping[str, Monitor],
        head_start: Callable[[], timedelta],
    ) -> None:
        self._pager = pager
        self._rules = rules
        self._settings = settings
        self._muting = muting
        self._monitors = monitors
        self._head_start = head_start
        self._pages_again = not isinstance(rules[0], PagerDuty) or rules[0].page_again
        self._limit = StormLimit(pager, rules[0].pages_per_minute)

    async def run(self, tx: Tx) -> None:
        """What does not fit into one transaction stays due."""
        receiver = self._pager.receiver
        ended = await pages.of_ended(tx, receiver, _PER_TRANSACTION)
        for page in ended:
            await self._end(tx, page)
        if len(ended) == _PER_TRANSACTION:
            return
        active = await silences.active(tx)
        latest = await self._admit(tx, await pages.due(tx, receiver, _PER_TRANSACTION), active, fresh=True)
        released = await self._limit.releasable(tx, await self._limit.room(tx))
        latest = await self._admit(tx, released, active, fresh=False) or latest
        await self._limit.summarise(tx, latest)

    async def _end(self, tx: Tx, page: Page) -> None:
        incident = await incidents.get(tx, page.incident)
        heir = await incidents.surviving(tx, page.incident)
        if incident is None or heir is None or heir.state != "open":
            report = report_of(incident) if incident else None
            await self._pager.end(
                tx, page, report, "abandoned" if not heir or heir.state == "abandoned" else "resolved"
            )
            return
        theirs = await pages.get(tx, page.receiver, heir.id) or Page(
            page.receiver, heir.id, page.ready_at, None
        )
        if page.key and not theirs.key:
            # The page goes on for the wider incident: that leaves no gap, and wakes nobody again.
            await pages.drop(tx, page)
            theirs = replace(page, incident=heir.id, attended=page.attended and not incident.owner)
        else:
            await self._pager.end(tx, page, report_of(incident), "merged", after=theirs.key)
        ready_at, labels = min(page.ready_at, theirs.ready_at), page.labels | theirs.labels
        await pages.put(tx, replace(theirs, ready_at=ready_at, due_at=tx.now, labels=labels))

    async def _admit(self, tx: Tx, due: list[Page], active: list[Silence], *, fresh: bool) -> str:
        """Returns the key of the last page that it triggered."""
        ready = [each for page in due if (each := await self._look(tx, page, active))]
        ready.sort(key=lambda each: SEVERITY_ORDER[each.page.severity])
        room, triggered = await self._limit.room(tx) if ready else 0, list[str]()
        for each in ready:
            if len(triggered) < room and not (fresh and each.page.held):
                page = replace(each.page, told=_diagnosis(each.incident), attended=False)
                page = await self._pager.trigger(tx, page, report_of(each.incident), self._head_start())
                await pages.put(tx, replace(page, due_at=tx.now if each.incident.owner else None))
                triggered.append(page.key)
            else:
                await pages.put(tx, replace(each.page, held=True, due_at=None))
        if triggered:
            await self._limit.spend(tx, len(triggered))
        return triggered[-1] if triggered else ""

    async def _look(self, tx: Tx, page: Page, active: list[Silence]) -> _Ready | None:
        incident = await incidents.get(tx, page.incident)
        assert incident, "the pages of ended incidents go first"
        monitor = self._monitors.get(incident.cluster)
        if monitor is None or (not monitor.diagnosed and any(rule.labels for rule in self._rules)):
            # It is about to be abandoned, or its labels are not known yet.
            await pages.put(tx, replace(page, due_at=tx.now + _UNTIL_SYNCED))
            return None
        scope = self._settings.alert_namespaces
        interest = interest_in(incident, self._rules, scope, monitor.labels_of, page.labels)
        if interest is None:
            await self._pager.end(tx, page, report_of(incident), "unmatched")
            return None
        page = replace(page, labels=interest.labels)
        if page.key:
            await pages.put(tx, await self._follow(tx, page, incident, interest, active))
            return None
        later = (
            page.ready_at if page.ready_at > tx.now else self._muting.quiet_until(incident, active, tx.now)
        )
        if later or interest.is_fading or interest.is_muted or incident.dismissed_by or incident.snoozed_by:
            await pages.put(tx, replace(page, held=False, due_at=later))
            return None
        held = page.held and not is_worse(interest.severity, page)
        return _Ready(replace(page, severity=interest.severity, held=held), incident)

    async def _follow(
        self, tx: Tx, page: Page, incident: Incident, interest: Interest, active: list[Silence]
    ) -> Page:
        """For a page that has been triggered. What would call someone waits until it is no longer quiet."""
        pager, report, told = self._pager, report_of(incident), _diagnosis(incident)
        quiet_until = self._muting.quiet_until(incident, active, tx.now)
        muted = incident.dismissed_by or incident.snoozed_by or silenced_until(incident, active)
        attended = bool(incident.owner or muted or interest.is_muted)
        worse = is_worse(interest.severity, page) and not interest.is_muted
        is_left = page.attended and page.acknowledged and not attended
        # Whoever muted or left it did so for another cause, so nobody has been woken for this one.
        is_other = (
            page.told.removesuffix(_CHECKING) != told.removesuffix(_CHECKING)
            and interest.severity == "critical"
        )
        calls = is_left and (is_other or self._pages_again)
        wakes = pager.wakes_people and (calls or (worse and not incident.owner)) and not interest.is_fading
        if wakes and not quiet_until and not await self._limit.take(tx):
            quiet_until = tx.now + _UNTIL_ROOM
        if not quiet_until and not interest.is_fading:
            if worse and incident.owner:
                page = replace(page, severity=interest.severity, told="")  # the update below tells of it
            elif worse:
                page = replace(await pager.worsen(tx, page, interest.severity, report), told=told)
            if calls and page.acknowledged:
                page = replace(await pager.call_again(tx, page, report), told=told)
            if page.told != told:
                severity = page.severity if pager.wakes_people else interest.severity
                page = await pager.tell(tx, replace(page, told=told, severity=severity), "updated", report)
            page = replace(page, attended=is_left and page.acknowledged)
        if attended and not page.acknowledged:
            page = await pager.tell(tx, replace(page, acknowledged=True), "acknowledged", report)
        return replace(page, attended=page.attended or attended, due_at=quiet_until)


def _diagnosis(incident: Incident) -> str:
    checking = _CHECKING if incident.tree.awaited else ""
    return f"{incident.id} {incident.code} {incident.subject} {incident.severity}{checking}"
