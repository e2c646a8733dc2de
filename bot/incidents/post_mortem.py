"""Gathers all that is on record of an incident. The audit log alone gives most of it, after retention too."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from bot.incidents.tracing import changes_during
from bot.model.changes import Change, distinct
from bot.model.findings import Excerpt, FindingKey
from bot.model.refs import Ref
from bot.model.traces import LEFT, RECOVERED, Trace, Traces, traces_of
from bot.store import audit, incidents, names, offers
from bot.store import changes as stored_changes
from bot.store.chain import Entry
from bot.store.database import Tx
from bot.store.incidents import Incident


class PostMortem(Struct, frozen=True):
    id: str
    ids: list[str]  # with those folded into it, and the requests that were run on its objects meanwhile
    incident: Incident | None  # unset once retention has removed it
    entries: list[Entry]
    timeline: list[Entry]  # those of the entries that the reader asked for
    symptoms: dict[FindingKey, Trace]
    left: set[FindingKey]  # while the incident went on
    folded: dict[FindingKey, str]  # by root, the incident that it was at first
    excerpts: dict[FindingKey, tuple[Excerpt, ...]]
    changes: list[Change]  # oldest first
    names: dict[str, str]


async def gather(tx: Tx, id: str) -> PostMortem:
    family = await incidents.family(tx, id)
    stored = [found for each in reversed(family) if (found := await incidents.get(tx, each))]
    incident = next((each for each in stored if each.id == id), None)
    entries = await audit.of_incidents(tx, family)

    symptoms, left, changes = dict[FindingKey, Trace](), set[FindingKey](), set[Change]()

    def add(traces: Iterable[Trace]) -> None:
        for trace in traces:
            first = symptoms.get(trace.key, trace)
            # As a root it had no cause, which does not take back the one found for it.
            cause, reason = (trace.cause, trace.reason) if trace.cause else (first.cause, first.reason)
            since = min(trace.since, first.since)
            symptoms[trace.key] = msgspec.structs.replace(trace, since=since, cause=cause, reason=reason)

    # From the oldest word on each symptom to the latest.
    for each in stored:
        if each is not incident:
            add(traces_of(each.tree))
        changes.update(changes_during(each.tree, lambda _: ()))
    for entry in entries:
        if entry.event in (LEFT, RECOVERED):
            kept = msgspec.convert(entry.details, Traces)
            add([kept.root, *kept.symptoms] if kept.root else kept.symptoms)
            changes.update(kept.changes)
            keys = {trace.key for trace in kept.symptoms}
            left = left | keys if entry.event == LEFT else left - keys
    if incident and incident.state == "open":
        history = defaultdict[Ref, list[Change]](list)
        for change in await stored_changes.of_cluster(tx, incident.cluster):
            history[change.subject].append(change)
        changes.update(changes_during(incident.tree, history.__getitem__))
    if incident:
        add(traces_of(incident.tree))
        left -= {symptom.finding.key for symptom in incident.tree.symptoms}
        root = incident.tree.root.key
        symptoms = {root: msgspec.structs.replace(symptoms.pop(root), cause=None, reason=""), **symptoms}

    ids = [*family, *(await _requests(tx, incident, symptoms) if incident else ())]
    if ids != family:
        entries = await audit.of_incidents(tx, ids)
    return PostMortem(
        id=id,
        ids=ids,
        incident=incident,
        entries=entries,
        timeline=entries,
        symptoms=symptoms,
        left=left,
        folded={each.tree.root.key: each.id for each in stored if each is not incident},
        excerpts={s.finding.key: s.finding.excerpts for each in stored for s in each.tree.symptoms},
        changes=distinct(changes)[::-1],
        names=await names.known(tx),
    )


def people_in(entries: Iterable[Entry]) -> set[str]:
    found = set()
    for entry in entries:
        detail = entry.details
        found |= {entry.actor, *detail.get("approvers", ())}
        if entry.event in ("owned", "released"):  # in other entries, these keys are not people
            found |= {detail.get("owner"), detail.get("previous")}
    return set(filter(None, found))


async def _requests(tx: Tx, incident: Incident, symptoms: Iterable[FindingKey]) -> list[str]:
    subjects, end = {subject for _, subject in symptoms}, incident.ended_at or tx.now
    return [
        run.incident
        for run in await offers.run_since(tx, incident.since)
        if run.request and run.cluster == incident.cluster and run.targets & subjects
        if run.approved_at and run.approved_at <= end
    ]
