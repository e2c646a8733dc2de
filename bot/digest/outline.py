"""A digest in words, for Slack and the terminal alike."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.model.digests import Digest
from bot.model.words import count, listing, shorten, span

_BARS = "▁▂▃▄▅▆▇█"
_OUTCOMES = {
    "ineffective": "did not help",
    "ineffective-undone": "did not help, and was undone",
    "failed": "stopped part-way",
    "not-run": "stopped before it changed anything",
    "verifying": "being checked",
    "holding": "holding so far",
    "cause-remains": "only cleared effects",
}
_MOST_APPROVALS = 8


@dataclass(frozen=True)
class Item:
    text: str
    people: tuple[str, ...] = ()  # named before the text


@dataclass(frozen=True)
class Outline:
    title: str
    lead: list[str]
    sections: dict[str, list[Item]]


def outline(digest: Digest) -> Outline:
    def local(moment: datetime) -> str:
        there = moment.astimezone(ZoneInfo(digest.timezone))
        return f"{there:%a} {there.day} {there:%b %H:%M}"

    if digest.quiet:
        notes = listing(f"{each.count} {each.code}" for each in digest.hygiene)
        hygiene = f" Hygiene: {notes}." if notes else ""
        return Outline(
            f"All quiet since {local(digest.start)}: no incidents, and nothing is open.{hygiene}", [], {}
        )

    change = digest.new - digest.trend[-2]
    versus = f"{abs(change)} {'more' if change > 0 else 'fewer'} than" if change else "as many as"
    medians = [
        f"{span(duration)} to {what}"
        for what, duration in (("approve", digest.time_to_approve), ("recover", digest.time_to_recover))
        if duration is not None
    ]
    lead = [
        f"{digest.new} new · {digest.fixed} fixed · {digest.self_healed} self-healed · "
        f"{digest.did_not_help} did not help",
        f"{sparkline(digest.trend)}  {versus} in the period before",
        *([f"Median time: {' · '.join(medians)}"] if medians else []),
    ]
    approvals = [
        Item(f"{shorten(each.title, 90)}: {_OUTCOMES.get(each.outcome, each.outcome)}", each.people)
        for each in digest.approvals[:_MOST_APPROVALS]
    ]
    oldest = [
        Item(f"{span(i.age)} · {shorten(i.cluster, 30)} · {shorten(i.title, 90)} ({i.id})")
        for i in digest.oldest
    ]
    sections = {
        f"Open, oldest first ({digest.open:,})": oldest + _more(digest.open - len(oldest)),
        "Approved": approvals + _more(len(digest.approvals) - len(approvals)),
        "Repeat offenders": [
            Item(f"{shorten(name, 110)}: {count(times, 'time')}") for name, times in digest.repeats
        ],
        "Hygiene": [
            Item(f"{h.count:,} {h.code}, such as {shorten(listing(h.examples), 120)}")
            for h in digest.hygiene[:6]
        ],
        "Silences about to end": [
            Item(f"{shorten(p, 60)}, on {local(until)}") for p, until in digest.ending_silences[:5]
        ],
    }
    title = f"Digest · {local(digest.start)} to {local(digest.end)} ({digest.timezone})"
    return Outline(title, lead, {name: items for name, items in sections.items() if items})


def as_text(digest: Digest) -> str:
    described = outline(digest)
    lines = [described.title, *described.lead]
    for name, items in described.sections.items():
        lines += ["", name, *(f"- {' '.join([*item.people, item.text])}" for item in items)]
    return "\n".join(lines)


def sparkline(numbers: tuple[int, ...]) -> str:
    top = max(*numbers, 1)
    return "".join(_BARS[-(-number * (len(_BARS) - 1) // top)] for number in numbers)


def _more(number: int) -> list[Item]:
    return [Item(f"and {number:,} more")] if number > 0 else []
