"""A post-mortem in Markdown. Whatever a cluster or a person wrote goes through `text` or `block`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from bot.incidents.post_mortem import PostMortem, people_in
from bot.model.events import BOT
from bot.model.findings import FindingKey
from bot.model.markup import markdown_block as block
from bot.model.markup import markdown_text as text
from bot.model.titles import placed
from bot.model.traces import LEFT, RECOVERED, Trace
from bot.model.words import listing, span
from bot.store.audit import gist
from bot.store.chain import Entry

ShowsLogs = Callable[[str], bool]  # by namespace

_VERDICTS = {
    "pull-open": "Pull request opened",
    "pull-merged": "Pull request merged",
    "pull-closed": "Pull request closed unmerged",
    "verifying": "Being checked",
    "holding": "Holding so far",
    "verified": "Fixed",
    "ineffective": "Did not help",
    "unverified": "Unverified",
    "refused": "Nothing ran",
    "failed": "Stopped part-way",
    "interrupted": "Interrupted",
    "undone": "Undone",
}
_ENDED = {"resolved": "Resolved", "merged": "Folded into incident", "abandoned": "Abandoned"}


def as_markdown(record: PostMortem, shows_logs: ShowsLogs = lambda _: True) -> str:
    return "\n\n".join("\n".join(lines).strip() for lines in sections(record, shows_logs))


def sections(record: PostMortem, shows_logs: ShowsLogs) -> list[list[str]]:
    """Each as its lines, of which a fenced block is one."""
    parts = {
        "Cause tree": _tree(record),
        "Evidence": _evidence(record, shows_logs),
        "Changes": _changes(record),
        "Fixes": _fixes(record),
        "People": _people(record),
        "Timeline": _timeline(record),
    }
    filled = ((name, list(lines)) for name, lines in parts.items())
    return [list(_head(record)), *([f"## {name}", "", *lines] for name, lines in filled if lines)]


def _head(record: PostMortem) -> Iterator[str]:
    incident, own = record.incident, [each for each in record.entries if each.incident == record.id]
    if incident is None:
        diagnoses = (each.details for each in reversed(own) if "summary" in each.details)
        last: dict[str, str] = next(diagnoses, {})
        title = last.get("title") or f"Incident {record.id}"
        yield f"# {text(title)}\n"
        yield text(f"Incident {record.id} in {own[0].cluster}. {last.get('summary', '')}")
        yield "\nThis is from the audit log alone: the bot keeps no other record of it."
        return
    yield f"# {text(incident.tree.title)}\n"
    yield text(f"Incident {incident.id} in {incident.cluster}. {incident.tree.root.summary}") + "\n"
    began = min(trace.since for trace in record.symptoms.values())
    yield f"- Severity: {incident.severity}"
    yield f"- Began {_time(began)} UTC, and was detected {span(incident.opened_at - began)} later"
    if incident.ended_at:
        ended = f"{_ENDED[incident.state]} {incident.merged_into}".strip()
        yield f"- {ended} at {_time(incident.ended_at)} UTC, {span(incident.ended_at - began)} after it began"
    else:
        yield "- Still open"


def _walk(record: PostMortem) -> Iterator[tuple[int, Trace]]:
    """Causes first. Links of different times can form a ring, so each symptom is visited once."""
    effects, seen = defaultdict[FindingKey | None, list[Trace]](list), set[FindingKey]()
    for trace in record.symptoms.values():
        effects[trace.cause].append(trace)
    unvisited = [(0, trace) for trace in reversed([*effects[None], *record.symptoms.values()])]
    while unvisited:
        depth, trace = unvisited.pop()
        if trace.key not in seen:
            seen.add(trace.key)
            yield depth, trace
            latest_first = sorted(effects[trace.key], key=lambda each: (each.since, each.key), reverse=True)
            unvisited += [(depth + 1, each) for each in latest_first]


def _tree(record: PostMortem) -> Iterator[str]:
    for depth, trace in _walk(record):
        facts = [
            f"from {_time(trace.since)}" + (f" to {_time(trace.gone_since)}" if trace.gone_since else "")
        ]
        if trace.key in record.left and not trace.gone_since:
            facts.append("split off, and went on by itself")
        if trace.key in record.folded:
            facts.append(f"was incident {record.folded[trace.key]}")
        if trace.reason:
            facts.append(f"linked because: {trace.reason}")
        about = f"({trace.code}): {trace.title}; {'; '.join(facts)}"
        yield f"{'  ' * depth}- **{text(str(trace.subject))}** {text(about)}"


def _evidence(record: PostMortem, shows_logs: ShowsLogs) -> Iterator[str]:
    for _, trace in _walk(record):
        yield f"### {text(f'{trace.subject} ({trace.code})')}\n\n{text(trace.summary)}\n"
        yield from (f"- {text(line)}" for line in trace.evidence)
        for excerpt in record.excerpts.get(trace.key, ()):
            if excerpt.lines and shows_logs(excerpt.namespace):
                yield f"\n{text(excerpt.source)}:\n\n{block(excerpt.lines)}"
            elif excerpt.lines:
                yield f"\nLog lines from {text(excerpt.namespace)} are kept out of Slack."
        yield ""


def _changes(record: PostMortem) -> Iterator[str]:
    yield "A change is a fact, not proof of a cause." if record.changes else "None is on record."
    for change in record.changes:
        by = f", by {change.manager}" if change.manager else ""
        cause = f" (“{change.cause}”)" if change.cause else ""
        yield f"\n**{_time(change.at)}** {text(f'{change.subject}: {change.summary}{by}{cause}')}"
        if change.diff:
            yield f"\n{block(change.diff)}"


def _fixes(record: PostMortem) -> Iterator[str]:
    approvals = [entry for entry in record.entries if entry.event == "approved"]
    if not approvals:
        yield "None was run."
    for approval in approvals:
        detail = approval.details
        who = listing((_name(record, id) for id in detail.get("approvers") or [approval.actor]), 10)
        yield f"### Approved: {text(detail['title'])}\n\nBy {text(who)}, at {_time(approval.moment)}.\n"
        yield f"{block(detail['steps'])}\n"
        undos = {each.details["offer"] for each in approvals if each.details.get("undoes") == detail["offer"]}
        for entry in record.entries:
            if entry.seq > approval.seq and entry.event in _VERDICTS:
                offer = entry.details.get("offer")
                if offer == detail["offer"] or (offer in undos and entry.event == "undone"):
                    yield f"- {_time(entry.moment)} {_verdict(entry)}"
        yield ""


def _verdict(entry: Entry) -> str:
    detail = entry.details
    words = (
        "Only cleared effects; the cause remained" if detail.get("cause_remains") else _VERDICTS[entry.event]
    )
    results = detail.get("results") or {}
    each = ", ".join(f"{target}: {result}" for target, result in results.items()) if len(results) > 1 else ""
    reason = detail.get("reason") or ""
    return f"**{words}.** {text(f'{reason} {each}')}".strip()


def _people(record: PostMortem) -> Iterator[str]:
    for id in sorted(people_in(record.entries) - {BOT}, key=lambda id: _name(record, id)):
        deeds = ", ".join(dict.fromkeys(entry.event for entry in record.entries if entry.actor == id))
        who = f"{record.names[id]} ({id})" if id in record.names else id
        yield f"- {text(f'{who}: {deeds}' if deeds else who)}"


def _timeline(record: PostMortem) -> Iterator[str]:
    if not record.timeline:
        yield "No audit entries match."
        return
    rows = [(each.at, "change", each.manager, f"{each.subject}: {each.summary}") for each in record.changes]
    for trace in record.symptoms.values():
        rows.append((trace.since, "began", "", placed(trace.title, trace.subject)))
        if trace.gone_since:
            rows.append((trace.gone_since, "ended", "", placed(trace.title, trace.subject)))
    for entry in record.timeline:
        if entry.event not in (LEFT, RECOVERED):
            owner = entry.details.get("owner")
            to = f" to {_name(record, owner)}" if owner and owner != entry.actor else ""
            other = f" (in {entry.incident})" if entry.incident != record.id else ""
            rows.append((entry.moment, entry.event, _name(record, entry.actor), f"{gist(entry)}{to}{other}"))
    rows.sort(key=lambda row: row[0])
    yield "| Time (UTC) | After | Event | Who | What |\n|---|---|---|---|---|"
    for moment, *cells in rows:
        yield f"| {_time(moment)} | {span(moment - rows[0][0])} | {' | '.join(map(text, cells))} |"
    last = record.timeline[-1]
    yield f"\nThe last of these is audit entry {last.seq}, with the hash `{last.hash}`."


def _name(record: PostMortem, id: str) -> str:
    return record.names.get(id, id)


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
