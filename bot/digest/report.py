"""What happened in a period, as data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from statistics import median

from msgspec import Struct

from bot.model.objects.meta import latest
from bot.model.offers import Offer
from bot.model.tuning import matches_any
from bot.store import facts, incidents, offers, silences, tables
from bot.store.database import Tx
from bot.store.incidents import Headline

PERIODS = 8
_MOST_LISTED = 8


class OpenIncident(Struct, frozen=True):
    id: str
    cluster: str
    severity: str
    title: str
    age: timedelta


class Approval(Struct, frozen=True):
    people: tuple[str, ...]
    title: str
    outcome: str


class Hygiene(Struct, frozen=True):
    code: str
    count: int
    examples: tuple[str, ...]


class Digest(Struct, frozen=True, kw_only=True):
    start: datetime
    end: datetime
    timezone: str
    open: int
    oldest: tuple[OpenIncident, ...]
    trend: tuple[int, ...]  # new incidents in each of the last periods; this one is last
    fixed: int
    self_healed: int
    did_not_help: int
    approvals: tuple[Approval, ...]
    time_to_approve: timedelta | None
    time_to_recover: timedelta | None
    repeats: tuple[tuple[str, int], ...]
    hygiene: tuple[Hygiene, ...]
    ending_silences: tuple[tuple[str, datetime], ...]

    @property
    def new(self) -> int:
        return self.trend[-1]

    @property
    def quiet(self) -> bool:
        happened = self.new or self.fixed or self.self_healed or self.did_not_help or self.approvals
        return not (happened or self.open or self.ending_silences)


async def compile_digest(
    tx: Tx, start: datetime, end: datetime, timezone: str, clusters: Sequence[str] = ()
) -> Digest:
    def covered(cluster: str) -> bool:
        return not clusters or matches_any(cluster, clusters)

    length, column, offer = end - start, tables.incidents.c, tables.offers.c
    horizon = end - length * PERIODS
    recent = incidents.IS_OPEN | (column.ended_at > horizon)
    known = [
        each
        for each in await incidents.headlines(tx, recent, column.state.in_(("open", "resolved")))
        if covered(each.cluster)
    ]
    alerts = [each for each in known if each.severity != "info"]
    still_open = sorted((each for each in alerts if each.state == "open"), key=lambda each: each.since)
    ended = [each for each in alerts if each.ended_at and start < each.ended_at <= end]
    runs = [
        run
        for run in await offers.find(tx, offer.approved_at > horizon, offer.state != "refused")
        if covered(run.cluster)
    ]
    # A fix that was holding gets its verdict after its incident has ended.
    verified = {run.incident: run.ended_at for run in runs if run.state == "fixed"}
    fixed_at = [
        latest((each.ended_at, verified[each.id])) for each in alerts if each.ended_at and each.id in verified
    ]
    attempted = {run.incident for run in runs if not run.wrote_nothing}
    approved = [run for run in runs if run.approved_at and start < run.approved_at <= end]
    hygiene = [
        entry
        for name, found in (await facts.under(tx, facts.hygiene(""))).items()
        if covered(name)
        for entry in found
    ]
    return Digest(
        start=start,
        end=end,
        timezone=timezone,
        open=len(still_open),
        oldest=tuple(
            OpenIncident(i.id, i.cluster, i.severity, i.title, end - i.since)
            for i in still_open[:_MOST_LISTED]
        ),
        trend=tuple(
            sum(
                horizon + length * number < each.opened_at <= horizon + length * (number + 1)
                for each in alerts
            )
            for number in range(PERIODS)
        ),
        fixed=sum(start < (moment or start) <= end for moment in fixed_at),
        self_healed=sum(each.id not in attempted for each in ended),
        did_not_help=sum(
            "ineffective" in run.results and start < (run.ended_at or start) <= end for run in runs
        ),
        approvals=tuple(Approval(run.approvers, run.title, _outcome(run)) for run in approved),
        time_to_approve=_median(
            run.approved_at - run.created_at for run in approved if run.approved_at and not run.undoes
        ),
        time_to_recover=_median(each.ended_at - each.opened_at for each in ended if each.ended_at),
        repeats=_repeats(alerts, start),
        hygiene=_hygiene(hygiene),
        ending_silences=tuple(
            (s.pattern, s.until) for s in await silences.active(tx) if s.until <= end + length
        ),
    )


def _outcome(run: Offer) -> str:
    if run.wrote_nothing:
        return "not-run"
    return "ineffective-undone" if run.state == "undone" and "ineffective" in run.results else run.state


def _median(durations: Iterable[timedelta]) -> timedelta | None:
    seconds = [duration.total_seconds() for duration in durations]
    return timedelta(seconds=median(seconds)) if seconds else None


def _repeats(alerts: list[Headline], start: datetime) -> tuple[tuple[str, int], ...]:
    """Those that came again in this period, counted over all the periods of the trend."""
    times: Counter[str] = Counter()
    current = set()
    for each in alerts:
        name = f"{each.subject} in {each.cluster} ({each.code})"
        times[name] += 1 + each.reopened
        if each.opened_at > start or (each.reopened and (each.ended_at is None or each.ended_at > start)):
            current.add(name)
    return tuple(
        [(name, number) for name, number in times.most_common() if number > 1 and name in current][:5]
    )


def _hygiene(entries: list[tuple[str, int, list[str]]]) -> tuple[Hygiene, ...]:
    merged: dict[str, Hygiene] = {}
    for code, number, examples in entries:
        before = merged.get(code, Hygiene(code, 0, ()))
        merged[code] = Hygiene(code, before.count + number, (*before.examples, *examples)[:3])
    return tuple(sorted(merged.values(), key=lambda each: (-each.count, each.code)))
