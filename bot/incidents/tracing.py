"""Keeps, for digests and post-mortems, what a change of an incident is about to overwrite."""

from collections.abc import Callable, Container, Iterable
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from bot.diagnosis.tracker import Transition
from bot.model.changes import Change, distinct
from bot.model.findings import FindingKey
from bot.model.incidents import CauseTree
from bot.model.refs import Ref
from bot.model.traces import DOWNGRADED, LEFT, RECOVERED, Traces, traces_of
from bot.model.words import listing
from bot.remediation.field_managers import MANAGER
from bot.store import incidents, offers
from bot.store.database import Tx

ChangesOf = Callable[[Ref], Iterable[Change]]

_SHORTLY = timedelta(minutes=15)  # time for a rollout to finish
_MOST_CHANGES = 20


async def keep_traces(
    tx: Tx, cluster: str, transition: Transition, old: CauseTree | None, changes_of: ChangesOf
) -> None:
    """Before the transition is recorded. `old` is the tree that it replaces."""
    if old is None or old.severity == "info":
        return
    id, new = transition.incident, transition.tree

    async def keep(event: str, title: str, traces: Traces) -> None:
        await tx.audit(event, cluster=cluster, incident=id, title=title, **msgspec.to_builtins(traces))

    if new is not None:
        # One that never served its hold was no victim.
        lost = {s.finding.key for s in old.symptoms if s.served} - {s.finding.key for s in new.symptoms}
        if lost:
            left = tuple(trace for trace in traces_of(old) if trace.key in lost)
            changes = changes_during(old, changes_of, lost)
            traces = Traces(symptoms=left, root=next(traces_of(new)), changes=tuple(changes[:_MOST_CHANGES]))
            await keep(LEFT, listing(dict.fromkeys(trace.subject for trace in left), 3), traces)
        if new.severity == "info":
            await tx.audit(DOWNGRADED, cluster=cluster, incident=id, title=new.title)
    elif not transition.merged_into:
        changes = changes_during(old, changes_of)
        repaired = await _followed_a_change(tx, id, old, changes)
        if changes or repaired or old.effects:
            traces = Traces(
                symptoms=tuple(traces_of(old)), changes=tuple(changes[:_MOST_CHANGES]), after_change=repaired
            )
            await keep(RECOVERED, old.title, traces)


def changes_during(
    tree: CauseTree, changes_of: ChangesOf, only: Container[FindingKey] | None = None
) -> list[Change]:
    """Those that its findings name, and all that `changes_of` gives for the same objects since it began."""
    findings = [each.finding for each in tree.symptoms if only is None or each.finding.key in only]
    named = {change for finding in findings for change in finding.changes}
    objects = {finding.subject for finding in findings} | {change.subject for change in named}
    since = (each for ref in objects for each in changes_of(ref) if each.at >= tree.since)
    return distinct(replace(each, selectors=()) for each in (*since, *named))


async def _followed_a_change(tx: Tx, id: str, tree: CauseTree, changes: list[Change]) -> bool:
    incident = await incidents.get(tx, id)
    if incident is None:
        return False
    gone = tree.symptom.gone_since or tx.now
    # A change from before the alert may be what broke it.
    earliest = max(gone - _SHORTLY, incident.opened_at, tree.since)
    if any(earliest < each.at <= gone and each.manager != MANAGER for each in changes):
        return True
    # What the bot wrote for someone's request, or for another incident. An eviction is in no history.
    subjects = {symptom.finding.subject for symptom in tree.symptoms}
    return any(
        run.incident != id
        and run.cluster == incident.cluster
        and not run.wrote_nothing
        and run.targets & subjects
        for run in await offers.run_since(tx, earliest)
        if run.approved_at and run.approved_at <= gone
    )
