"""A Deployment whose rollout finished, and whose new pods then began to crash or went unready."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from bot.playbook import (
    DEPLOYMENT,
    EVENT,
    NODE,
    POD,
    REPLICA_SET,
    Code,
    Finding,
    Index,
    NoFix,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    Workload,
    commands,
    latest,
    troubled,
)
from playbooks.common.back_off import time_taken
from playbooks.common.dependencies import LACKED_KINDS
from playbooks.workloads import reporting
from playbooks.workloads.migrations import migrations
from playbooks.workloads.replaced_revisions import served_well
from playbooks.workloads.revision_faults import references
from playbooks.workloads.revisions import LOOP_RESTARTS, Revision, crashing, revisions_of, steady
from playbooks.workloads.roll_back import ROLL_BACK_DEPLOYMENT, roll_back_to, template_of
from playbooks.workloads.rollouts import new_images

BAD_DEPLOY = Code(
    "bad-deploy",
    about="A Deployment's rollout finished, all its new pods failed soon after, and nothing else explains it.",
    evidence="When the revision was made and its pods began to fail, their logs, and the old revision's warnings.",
    hold=timedelta(minutes=2),
    depth=70,
)

_SOON_AFTER = timedelta(minutes=30)
_RECENT = timedelta(hours=6)
_A_START = timedelta(seconds=2)


class _Failure(Struct, frozen=True):
    pod: Pod
    since: datetime
    lasted: timedelta  # how long it worked first


def _short_of_pods(replica_set: Workload) -> Ref | None:
    return replica_set.ref if replica_set.status.ready_replicas < replica_set.spec.replicas else None


def _looping(pod: Pod) -> Ref | None:
    """Between two crashes a pod can be ready, and its ReplicaSet then lacks nothing."""
    for status in pod.status.container_statuses:
        if status.restart_count >= LOOP_RESTARTS:
            owner = pod.controller
            return owner if owner and owner.kind == "ReplicaSet" else None
    return None


_LOOPING = Index(POD, lambda pod: [owner] if (owner := _looping(pod)) else [], only=troubled)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    replica_set = view.get(REPLICA_SET, ref.name, ref.namespace)
    began = replica_set.metadata.creation_timestamp if replica_set else None
    owner = replica_set.controller if replica_set else None
    if not (began and owner and owner.kind_id == DEPLOYMENT.id and view.within(began, _RECENT)):
        return
    deployment = view.get(DEPLOYMENT, owner.name, owner.namespace)
    if deployment is None or not _finished(deployment) or reporting.being_removed(view, ref.namespace):
        return
    if deployment.ready and not view.lookup(_LOOPING, ref, ref.namespace):
        return  # before its pods are read, so that those of a workload that serves do not re-run this
    revisions = revisions_of(view, deployment)
    if len(revisions) < 2 or revisions[0].replica_set.ref != ref:
        return
    new, old = revisions[:2]
    failures = [failure for pod in new.pods if (failure := _failure(view, pod))]
    if not failures or any(steady(view, pod) for pod in new.pods):
        return
    first = min(failures, key=lambda failure: failure.since)
    if first.since > began + _SOON_AFTER:
        return
    try:
        if not served_well(view, old, new, began, first.lasted):
            return
        if _more_than_the_template_changed(view, deployment, new, old, began):
            return
        plan = roll_back_to(view, deployment, revisions, old, [failure.pod for failure in failures])
    except NoFix:
        return  # the crash or the outage is reported as what it is
    crashes = any(crashing(view, failure.pod) for failure in failures)
    yield Finding(
        code=BAD_DEPLOY.name,
        subject=owner,
        severity=reporting.severity_of(view, owner),
        title=f"{owner.name} fails since its last deploy",
        summary=f"{owner} finished rolling out revision {new.number}, and soon after its pods "
        f"{'began to crash' if crashes else 'stopped being ready'}.",
        since=max(began, first.since),
        restamped=True,
        hold=reporting.hold_for(view, owner, timedelta(0) if crashes else None),
        evidence=(*new_images(revisions), f"No failure of revision {old.number} is on record"),
        commands=(
            commands.command(view, "rollout", "history", f"deployment/{owner.name}", namespace=ref.namespace),
        ),
        advice="Correct the release. Go back to the one before only if it can work with the data as it is now.",
        stage="running",
        plans=(plan,),
    )


def _finished(deployment: Workload) -> bool:
    status = deployment.status
    return (
        status.condition("Progressing").reason == "NewReplicaSetAvailable"
        and status.observed_generation >= deployment.metadata.generation
        and deployment.updated == deployment.existing
        and not (deployment.spec.paused or deployment.deleting)
    )


def _failure(view: View, pod: Pod) -> _Failure | None:
    statuses = pod.status.container_statuses
    if crashing(view, pod):
        worst = max(pod.statuses, key=lambda status: status.restart_count)
        last = worst.state.terminated or worst.last_state.terminated
        if last is None or last.finished_at is None:
            return None
        lasted = last.finished_at - (last.started_at or last.finished_at)
        return _Failure(pod, last.finished_at - time_taken(lasted, worst.restart_count), lasted)
    ready = pod.status.condition("Ready")
    started = latest(status.state.running.started_at for status in statuses if status.state.running)
    lost = ready.last_transition_time
    # A pod that has never been ready may only be slow to start.
    if ready.false and not pod.restarts and started and lost and lost > started + _A_START:
        return _Failure(pod, lost, lost - started) if view.held(lost, BAD_DEPLOY.hold) else None
    return None


def _more_than_the_template_changed(
    view: View, deployment: Workload, new: Revision, old: Revision, began: datetime
) -> bool:
    """No old pod is left to show that its revision works with migrated data, or with new settings."""
    spec = template_of(view, deployment)["spec"]
    used = {Ref(each.kind, deployment.namespace, each.name) for each in references(spec)}
    return bool(migrations(view, deployment, [new], old, spec)) or any(
        change.at > began - _SOON_AFTER for ref in used for change in view.changes(ref)
    )


BAD_DEPLOYS = Playbook(
    "bad-deploys",
    codes=(BAD_DEPLOY,),
    triggers=(Trigger(REPLICA_SET, _short_of_pods), Trigger(POD, _looping, only=troubled)),
    diagnose=_diagnose,
    reads=(*LACKED_KINDS, EVENT, NODE),
    checks=("logs",),
    fixes=(ROLL_BACK_DEPLOYMENT,),
)
