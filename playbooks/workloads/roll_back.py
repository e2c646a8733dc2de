"""Gives a Deployment the pod template of its last healthy revision."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from bot.playbook import (
    DEPLOYMENT,
    JOB,
    Change,
    Fix,
    NoFix,
    Plan,
    Pod,
    Ref,
    Unknown,
    View,
    Workload,
    Write,
    listing,
    patch,
)
from playbooks.workloads import reporting
from playbooks.workloads.migrations import migrations
from playbooks.workloads.outside_faults import cut_off, failing_logs, outside_fault
from playbooks.workloads.revision_faults import caused_by_change
from playbooks.workloads.revisions import Revision, failing, steady

ROLL_BACK_DEPLOYMENT = Fix(
    "roll-back-deployment",
    about="Restores the pod template of a Deployment's last healthy revision, when the new one is at fault.",
    writes=(Write("patch", DEPLOYMENT, ("/spec/template",)),),
)

_CALM = timedelta(minutes=15)
_HANDOVER = timedelta(minutes=1)
_PODS_READ = 2


class NotItsFault(NoFix):
    """The new pods only suffer from another fault."""

    def __init__(self, message: str, blames: tuple[Ref, ...]) -> None:
        super().__init__(message)
        self.blames = blames


def roll_back(view: View, deployment: Workload, revisions: Sequence[Revision]) -> Plan:
    if len(revisions) < 2:
        raise NoFix("No earlier revision is known to roll back to.")
    new = revisions[0]
    if any(steady(view, pod) for pod in new.pods):
        raise NoFix(f"Revision {new.number} has pods that work, so it is not shown to be at fault.")
    ran = any(map(reporting.has_run, new.pods))
    good = _last_healthy(view, deployment, revisions, ran)
    return roll_back_to(view, deployment, revisions, good, failing(view, new) or new.pods)


def roll_back_to(
    view: View, deployment: Workload, revisions: Sequence[Revision], good: Revision, pods: Sequence[Pod]
) -> Plan:
    """Provided that `pods`, the failing ones of the newest revision, fail for something that it changed."""
    new = revisions[0]
    if "image.openshift.io/triggers" in deployment.metadata.annotations:
        raise NoFix("An image trigger would undo a rollback. Point its image stream tag at the old image.")
    current, wanted = template_of(view, deployment), template_of(view, good.replica_set)
    if not pods or not all(caused_by_change(view, pod, wanted["spec"], current["spec"]) for pod in pods):
        raise NoFix(
            f"Nothing that revision {new.number} changed is shown to be the cause, "
            f"so new pods of revision {good.number} could fail the same way."
        )
    logs = rule_out_outside_faults(view, deployment, pods, wanted, current)
    undone = [each for each in revisions if each.number > good.number]
    warnings, losses = data_at_risk(view, deployment, undone, good, current["spec"])
    notes = ["Only the pod template goes back. ConfigMaps, Secrets and data stay as they are.", *warnings]
    if logs and not any(logs):
        notes.append("No log of the new pods could be read to rule out a fault in something that they call.")
    owed = ["a dry run of the patch"]
    if not view.sees(JOB, deployment.namespace):
        owed.append("whether a Job migrated its data")
    return Plan(
        ROLL_BACK_DEPLOYMENT.id,
        f"Roll back to revision {good.number}",
        deployment.ref,
        (patch(deployment, Change("/spec/template", current, without_hash(wanted))),),
        risk="high" if losses else "low",
        notes=tuple(notes),
        if_ineffective="The old revision fails too, so look outside the template: "
        "configuration, migrated data, dependencies, registry, nodes.",
        owed=tuple(owed),
        losses=tuple(losses),
    )


def rule_out_outside_faults(
    view: View, deployment: Workload, pods: Sequence[Pod], wanted: dict[str, Any], current: dict[str, Any]
) -> list[list[str]]:
    """Raises `NotItsFault`, or returns the logs that it read."""
    logs = [log for pod in pods[:_PODS_READ] for log in failing_logs(view, pod)]
    for log in logs:
        if fault := outside_fault(view, deployment.ref, log, wanted["spec"], current["spec"]):
            raise NotItsFault(f"The new pods {fault.words}. A rollback cannot mend that.", fault.blames)
    for pod in pods[:_PODS_READ]:
        if fault := cut_off(view, pod, wanted, current):
            raise NotItsFault(f"The new pods {fault.words}. A rollback cannot mend that.", fault.blames)
    return logs


def data_at_risk(
    view: View, deployment: Workload, undone: Sequence[Revision], good: Revision, spec: dict[str, Any]
) -> tuple[list[str], list[str]]:
    """Notes, and the losses that make the rollback high risk."""
    new = undone[0]
    if ran := migrations(view, deployment, undone, good, spec):
        note = (
            f"This release ran {listing(ran, 3)}, which may have migrated data. The rollback does not undo that, "
            f"so check that revision {good.number} works with the data as it is now."
        )
        if not good.pods and not good.replica_set.ready:
            note += " None of its pods is left to show that it does."
        return [note], [f"Revision {good.number} may fail on migrated data, or damage it."]
    loss = f"Any migration stays in place, and revision {good.number} may fail on it."
    if any(map(reporting.has_run, new.pods)):
        return [f"Revision {new.number} has run. If it migrated data, the old code must cope with that."], [
            loss
        ]
    if view.fails_to_see(JOB, deployment.namespace):
        return ["The bot cannot see Jobs, so it cannot tell whether one migrated data for this release."], [
            loss
        ]
    return [
        "No migration is in sight, but one may have run from a pipeline or a Job that is since deleted."
    ], []


def _last_healthy(view: View, deployment: Workload, revisions: Sequence[Revision], ran: bool) -> Revision:
    """After two bad releases in a row, the one that still serves is further back than the previous one."""
    for old in revisions[1:]:
        if old.pods and all(steady(view, pod, _CALM) for pod in old.pods):
            return old
        if not view.omits_nothing and not old.pods and old.replica_set.ready >= old.replica_set.desired > 0:
            return old  # a dump may hold only the pods that fail
    if not ran and not any(old.pods for old in revisions[1:]) and _served_until(deployment, revisions):
        return revisions[1]
    raise NoFix("No earlier revision is shown to have been healthy.")


def _served_until(deployment: Workload, revisions: Sequence[Revision]) -> bool:
    """Recreate leaves no old pod to vouch for its revision, but the Deployment shows when it stopped serving."""
    available = deployment.status.condition("Available")
    lost = available.last_transition_time
    began, previous = (each.replica_set.metadata.creation_timestamp for each in revisions[:2])
    if not (available.false and lost and began and previous):
        return False
    grace = timedelta(seconds=revisions[1].replica_set.template.spec.termination_grace_period_seconds)
    return previous + _CALM < lost and began - grace - _HANDOVER <= lost <= began + _HANDOVER


def template_of(view: View, workload: Workload) -> dict[str, Any]:
    whole = view.whole(workload)
    template = None if isinstance(whole, Unknown) else whole.get("spec", {}).get("template")
    if not isinstance(template, dict) or not template.get("spec", {}).get("containers"):
        raise NoFix(f"The bot cannot read the pod template of {workload.ref}.")
    return template


def without_hash(template: dict[str, Any]) -> dict[str, Any]:
    """The controller adds that label itself, and finds the old ReplicaSet again by the rest."""
    metadata = template.get("metadata", {})
    labels = {key: value for key, value in metadata.get("labels", {}).items() if key != "pod-template-hash"}
    return {**template, "metadata": {**metadata, "labels": labels}}


# For playbooks of earlier releases.
NoRollBack = NoFix
