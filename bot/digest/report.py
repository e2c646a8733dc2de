"""Compiles the digest of a period."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from statistics import median

from bot.digest.spells import EVENTS, Spell, spells_of
from bot.model.digests import Approval, Digest, Hygiene, OpenIncident
from bot.model.offers import Offer
from bot.model.titles import placed
from bot.model.tuning import matches_any
from bot.store import audit, facts, incidents, offers, silences
from bot.store.chain import Entry
from bot.store.database import Tx
from bot.store.incidents import Headline

PERIODS = 8
_MOST_LISTED = 8
_RECOVERIES = ("fixed", "holding", "unconfirmed", "after-change", "unexplained")


async def compile_digest(
    tx: Tx, start: datetime, end: datetime, timezone: str, clusters: Sequence[str] = ()
) -> Digest:
    def covered(cluster: str) -> bool:
        return not clusters or matches_any(cluster, clusters)

    def within(moment: datetime | None) -> bool:
        return moment is not None and start < moment <= end

    length = end - start
    horizon = end - length * PERIODS
    logged = await audit.of_incidents_since(tx, horizon, (*EVENTS, "disputed"))
    entries = [each for each in logged if covered(each.cluster)]
    alerts = {each.id: each for each in await incidents.open_headlines(tx) if each.severity != "info"}
    spells = spells_of((each for each in entries if each.event in EVENTS), alerts)
    still_open = [_row(each, alerts.get(each.incident), end) for each in spells if each.is_open_at(end)]
    ended = [each for each in spells if within(each.ended)]
    endings = Counter(each.ending for each in ended if each.ending)
    approved = [
        run for run in await offers.run_since(tx, start) if covered(run.cluster) and within(run.approved_at)
    ]
    recent = [each for each in entries if within(each.moment)]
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
        open_at_start=sum(each.is_open_at(start) for each in spells),
        oldest=tuple(sorted(still_open, key=lambda each: -each.age)[:_MOST_LISTED]),
        trend=tuple(
            sum(
                horizon + length * number < each.began <= horizon + length * (number + 1)
                for each in spells
                if not each.follows
            )
            for number in range(PERIODS)
        ),
        came_back=sum(within(each.began) for each in spells if each.follows),
        endings=dict(endings),
        fixed=endings["fixed"],
        self_healed=endings["unexplained"],
        held=sum(within(each.held_at) and not within(each.ended) for each in spells),
        did_not_help=sum(map(within, _found_futile(entries))),
        undone=sum(each.event == "undone" for each in recent),
        disputed=_disputed(recent),
        approvals=tuple(Approval(run.approvers, _title(run), _outcome(run)) for run in approved),
        time_to_approve=_median(
            run.approved_at - run.created_at for run in approved if run.approved_at and not run.undoes
        ),
        time_to_recover=_median(
            each.ended - each.began for each in ended if each.ended and each.ending in _RECOVERIES
        ),
        repeats=_repeats([each for each in spells if horizon < each.began <= end], start),
        hygiene=_hygiene(hygiene),
        ending_silences=tuple(
            (s.pattern, s.until) for s in await silences.active(tx) if s.until <= end + length
        ),
    )


def _row(spell: Spell, stored: Headline | None, end: datetime) -> OpenIncident:
    if stored:
        return OpenIncident(stored.id, stored.cluster, stored.severity, stored.title, end - stored.since)
    severity, title = spell.diagnosis["severity"], spell.diagnosis["title"]
    return OpenIncident(spell.incident, spell.cluster, severity, title, end - spell.began)


def _found_futile(entries: list[Entry]) -> Iterable[datetime]:
    """For each fix that did not help one of its targets, when that was first known."""
    moments: dict[str, datetime] = {}
    for entry in entries:
        detail = entry.details
        if entry.event == "ineffective" or "ineffective" in (detail.get("results") or {}).values():
            moments.setdefault(detail["offer"], entry.moment)
    return moments.values()


def _disputed(entries: list[Entry]) -> tuple[tuple[str, int], ...]:
    pairs = {(each.details.get("code", ""), each.incident) for each in entries if each.event == "disputed"}
    return tuple(Counter(code for code, _ in sorted(pairs)).most_common())


def _title(run: Offer) -> str:
    """A fix's title is written for its card, and may leave out the object that the card is about."""
    target = run.plans[0].target
    is_named = len(run.plans) > 1 or target.name in run.title
    return placed(run.title if is_named else f"{target.name} · {run.title}", target)


def _outcome(run: Offer) -> str:
    if run.wrote_nothing and not run.pull:
        return "not-run"
    return "ineffective-undone" if run.state == "undone" and "ineffective" in run.results else run.state


def _median(durations: Iterable[timedelta]) -> timedelta | None:
    seconds = [duration.total_seconds() for duration in durations]
    return timedelta(seconds=median(seconds)) if seconds else None


def _repeats(spells: list[Spell], start: datetime) -> tuple[tuple[str, int], ...]:
    """Those that came again in this period, counted over all the periods of the trend."""
    times: Counter[str] = Counter()
    current = set()
    for each in spells:
        if each.follows != "merged":
            name = f"{each.diagnosis.get('subject')} in {each.cluster} ({each.diagnosis.get('code')})"
            times[name] += 1
            if each.began > start:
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
