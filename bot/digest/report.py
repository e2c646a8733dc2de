"""Compiles the digest of a period."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from statistics import median

from bot.model.digests import Approval, Digest, Hygiene, OpenIncident
from bot.model.objects.meta import latest
from bot.model.offers import Offer
from bot.model.tuning import matches_any
from bot.store import facts, incidents, offers, silences
from bot.store.database import Tx
from bot.store.incidents import Headline

PERIODS = 8
_MOST_LISTED = 8


async def compile_digest(
    tx: Tx, start: datetime, end: datetime, timezone: str, clusters: Sequence[str] = ()
) -> Digest:
    def covered(cluster: str) -> bool:
        return not clusters or matches_any(cluster, clusters)

    length = end - start
    horizon = end - length * PERIODS
    known = [each for each in await incidents.open_or_resolved_since(tx, horizon) if covered(each.cluster)]
    alerts = [each for each in known if each.severity != "info"]
    still_open = sorted((each for each in alerts if each.state == "open"), key=lambda each: each.since)
    ended = [each for each in alerts if each.ended_at and start < each.ended_at <= end]
    runs = [run for run in await offers.run_since(tx, horizon) if covered(run.cluster)]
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
