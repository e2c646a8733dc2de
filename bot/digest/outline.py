"""A digest in words, for Slack and the terminal alike."""

from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import Struct

from bot.model.digests import Digest, Ending
from bot.model.words import count, listing, shorten, span

_BARS = "▁▂▃▄▅▆▇█"
_OUTCOMES = {
    "ineffective": "did not help",
    "ineffective-undone": "did not help, and was undone",
    "failed": "stopped part-way",
    "not-run": "stopped before it changed anything",
    "pull-open": "waiting as a pull request",
    "pull-merged": "merged, and not yet in the cluster",
    "pull-closed": "closed unmerged",
    "verifying": "being checked",
    "holding": "holding so far",
    "cause-remains": "only cleared effects",
}
_ENDINGS: dict[Ending, str] = {
    "fixed": "fixed",
    "holding": "with a fix that is holding so far",
    "unconfirmed": "after a fix that was not seen to help",
    "after-change": "after a change",
    "unexplained": "with no fix or change seen",
    "merged": "folded into another",
    "downgraded": "no longer an alert",
    "abandoned": "in a cluster that is no longer watched",
}
_MOST_APPROVALS = 8
_MOST_CONFINED = 8


class Item(Struct, frozen=True):
    text: str
    people: tuple[str, ...] = ()  # named before the text


class Outline(Struct, frozen=True):
    title: str
    lead: list[str]
    sections: dict[str, list[Item]]


def outline(digest: Digest) -> Outline:
    def local(moment: datetime) -> str:
        there = moment.astimezone(ZoneInfo(digest.timezone))
        return f"{there:%a} {there.day} {there:%b %H:%M}"

    confined = [f"The bot sees only {each}." for each in digest.confined[:_MOST_CONFINED]]
    if digest.quiet:
        notes = listing(f"{each.count} {each.code}" for each in digest.hygiene)
        hygiene = f" Hygiene: {notes}." if notes else ""
        return Outline(
            f"All quiet since {local(digest.start)}: no incidents, and nothing is open.{hygiene}",
            confined,
            {},
        )

    change = digest.new - digest.trend[-2]
    versus = f"{abs(change)} {'more' if change > 0 else 'fewer'} than" if change else "as many as"
    medians = [
        f"{span(duration)} to {what}"
        for what, duration in (("approve", digest.time_to_approve), ("recover", digest.time_to_recover))
        if duration is not None
    ]
    lead = [
        *_counts(digest),
        f"{sparkline(digest.trend)}  {digest.new} new, {versus} in the period before",
        *([f"Median time: {' · '.join(medians)}"] if medians else []),
        *confined,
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
        "Called wrong": [
            Item(f"{shorten(code, 60)}: {count(times, 'incident')}") for code, times in digest.disputed[:8]
        ]
        + _more(len(digest.disputed) - 8),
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


def _counts(digest: Digest) -> list[str]:
    futile = f"{digest.did_not_help} did not help"
    if digest.open_at_start is None:
        ends = f"{digest.fixed} fixed · {digest.self_healed} ended without a fix"
        return [f"{digest.new} new · {ends} · {futile} · {digest.open} open"]
    ended = sum(digest.endings.values())
    back = f" + {digest.came_back} came back" if digest.came_back else ""
    lines = [
        f"{digest.open_at_start} open at the start + {digest.new} new{back} − {ended} ended = {digest.open} open"
    ]
    if ended:
        numbers = {"fixed": 0, **digest.endings}
        ways = (f"{numbers[way]} {words}" for way, words in _ENDINGS.items() if way in numbers)
        lines.append(f"Ended: {' · '.join(ways)}")
    fixes = [futile, *([f"{digest.undone} undone"] if digest.undone else [])]
    if digest.held:
        fixes.append(f"{digest.held} from before {'has' if digest.held == 1 else 'have'} now held")
    if digest.approvals or digest.did_not_help or fixes[1:]:
        lines.append(f"Fixes: {' · '.join(fixes)}")
    return lines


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
