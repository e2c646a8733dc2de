"""Rollouts that have stopped making progress."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    EVENT,
    LEASE,
    NODE,
    STATEFUL_SET,
    Code,
    Finding,
    NoFix,
    Playbook,
    Pod,
    Ref,
    Strategy,
    Trigger,
    View,
    Workload,
    commands,
    count,
    earliest,
    latest,
    pods_of,
)
from playbooks.common.dependencies import LACKED_KINDS
from playbooks.common.standbys import only_standbys
from playbooks.common.unready import Explanation, why_unready
from playbooks.common.withholding import probe_message
from playbooks.workloads import reporting
from playbooks.workloads.revisions import Revision, failing, revisions_of
from playbooks.workloads.roll_back import ROLL_BACK_DEPLOYMENT, NotItsFault, roll_back

ROLLOUT_STUCK = Code(
    "rollout-stuck",
    about="The rollout of a Deployment, StatefulSet or DaemonSet has stopped making progress.",
    evidence="The progress deadline or failing new pods, the counts of updated pods, and what they wait for.",
    depth=70,
)

_ONE_STEP = timedelta(minutes=5)
_WITHOUT_DEADLINE = timedelta(minutes=15)
_UNDER_WAY = ("NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated")
_GOING_BACK = "Go back to an older version only if it can work with the data as it is now."
_ADVICE = f"See why the waiting pod is not ready, then correct the template. {_GOING_BACK}"
_NOT_ITS_FAULT = (
    "Mend what the new pods cannot reach, and keep the old ones running. The rollout then goes on."
)


def _rolling(workload: Workload) -> Ref | None:
    status = workload.status
    if workload.rolled_out or workload.spec.paused or workload.deleting or not workload.desired:
        return None
    if workload.resource.kind == "Deployment":
        progressing = status.condition("Progressing")
        begun = progressing.false or progressing.reason in _UNDER_WAY or workload.updated < workload.existing
    elif (workload.spec.update_strategy or Strategy()).type == "OnDelete":
        begun = False
    elif workload.resource.kind == "StatefulSet":
        begun = status.current_revision != status.update_revision or workload.updated < workload.existing
    else:
        begun = workload.metadata.generation != 1 and 0 < workload.updated < workload.desired
    return workload.ref if begun else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    workload = view.resolve(ref)
    if (
        not isinstance(workload, Workload)
        or not _rolling(workload)
        or reporting.being_removed(view, ref.namespace)
    ):
        return
    if 0 < workload.status.observed_generation < workload.metadata.generation:
        return  # the status is about an earlier spec
    yield from (_deployment if ref.kind_id == DEPLOYMENT.id else _pod_by_pod)(view, workload)


def _deployment(view: View, deployment: Workload) -> Iterator[Finding]:
    progressing, revisions = deployment.status.condition("Progressing"), revisions_of(view, deployment)
    # New pods that plainly fail need not sit out the progress deadline.
    broken = failing(view, revisions[0]) if len(revisions) > 1 else []
    if not (progressing.false or broken):
        return
    if deployment.updated == deployment.existing and _has_standbys(view, deployment):
        return  # it can never count as complete
    starts = [pod.metadata.creation_timestamp for pod in broken]
    evidence = list(new_images(revisions))
    if progressing.false:
        evidence.insert(0, reporting.quoted(f"{progressing.reason}: {progressing.message}").rstrip(":"))
        timed_out = progressing.reason == "ProgressDeadlineExceeded"
        waited = timedelta(seconds=deployment.spec.progress_deadline_seconds if timed_out else 0)
        starts.append(progressing.last_transition_time and progressing.last_transition_time - waited)
    fix: dict[str, Any]
    try:
        fix = {"plans": (roll_back(view, deployment, revisions),)}
    except NotItsFault as refusal:
        fix = {"no_fix": str(refusal), "advice": _NOT_ITS_FAULT, "blames": refusal.blames}
    except NoFix as refusal:
        fix = {"no_fix": str(refusal)}
    pods = revisions[0].pods if revisions else pods_of(view, deployment.ref)
    waiting = broken or [pod for pod in pods if not pod.ready and not pod.finished]
    yield _finding(view, deployment, waiting, earliest(starts), evidence, **fix)


def _has_standbys(view: View, deployment: Workload) -> bool:
    pods = [pod for pod in pods_of(view, deployment.ref) if not pod.finished and not pod.deleting]
    ready, unready = [pod for pod in pods if pod.ready], [pod for pod in pods if not pod.ready]
    return only_standbys(view, deployment.ref, ready, unready)


def new_images(revisions: Sequence[Revision]) -> Iterator[str]:
    if len(revisions) > 1:
        new, old = (revision.replica_set.template.spec for revision in revisions[:2])
        for container in new.init_containers + new.containers:
            if (before := old.container(container.name)) and before.image != container.image:
                yield f"Revision {revisions[0].number} changed {before.image} to {container.image}"


def _pod_by_pod(view: View, workload: Workload) -> Iterator[Finding]:
    """These kinds have no deadline. Each step deletes a pod and makes one, so the latest dates the progress."""
    pods = [pod for pod in pods_of(view, workload.ref) if not pod.finished]
    waiting, advice = [pod for pod in pods if not pod.ready], _ADVICE
    if workload.resource.kind == "StatefulSet":
        status, rolling = workload.status, (workload.spec.update_strategy or Strategy()).rolling_update
        outdated = [pod for pod in waiting if _revision_of(pod) not in ("", status.update_revision)]
        if rolling and rolling.partition and workload.updated >= workload.desired - rolling.partition:
            waiting = [pod for pod in waiting if _revision_of(pod) == status.update_revision]
        elif outdated and not outdated[0].deleting:
            advice = (
                f"A StatefulSet does not replace a pod that is not ready, and {outdated[0].name} still has an "
                "older template. If the current template is right, and the pod is not still recovering data, "
                "delete that pod. It keeps its volume claims, and loses what is in an emptyDir."
            )
        if status.current_revision == status.update_revision and not outdated:
            return
    moved = latest(pod.metadata.deletion_timestamp or pod.metadata.creation_timestamp for pod in pods)
    if waiting and view.held(moved, _ONE_STEP):
        no_fix = f"The bot rolls back only Deployments, not a {workload.resource.kind}."
        yield _finding(view, workload, waiting, moved, [], _WITHOUT_DEADLINE, advice, no_fix=no_fix)


def _revision_of(pod: Pod) -> str:
    return pod.metadata.labels.get("controller-revision-hash", "")


def _finding(
    view: View,
    workload: Workload,
    waiting: Sequence[Pod],
    since: datetime | None,
    evidence: Sequence[str],
    hold: timedelta | None = None,
    advice: str = _ADVICE,
    blames: tuple[Ref, ...] = (),
    **fix: Any,
) -> Finding:
    ref = workload.ref
    down = reporting.down_nodes(view, waiting)
    on_down_nodes = all(pod.spec.node_name in down for pod in waiting)
    cause = why_unready(view, waiting[0]) if waiting and not down and not waiting[0].restarts else None
    states = [_state_of(view, pod) for pod in waiting[:2]]
    because = f": {cause.why}" if cause else ""
    return Finding(
        code=ROLLOUT_STUCK.name,
        subject=ref,
        severity=reporting.severity_of(view, ref),
        title=f"{ref.name} {cause.headline}, so its rollout is stuck"
        if cause
        else f"The rollout of {ref.name} is stuck",
        summary=f"The rollout of {ref} is stuck with {workload.updated} of {count(workload.desired, 'pod')} "
        f"updated, and {workload.ready} ready in all{because}.",
        since=since,
        hold=reporting.hold_for(view, ref, hold),
        evidence=(
            *evidence,
            *states,
            *(line for line in (cause.evidence if cause else ()) if line not in states[0]),
        ),
        excerpts=cause.excerpts if cause else (),
        lacks=cause.lacks if cause else (),
        commands=(
            commands.command(
                view, "rollout", "history", f"{ref.kind.lower()}/{ref.name}", namespace=ref.namespace
            ),
            commands.describe(view, waiting[0].ref if waiting else ref),
        ),
        advice=_advice_for(cause) if cause and advice is _ADVICE else advice,
        blames=(*map(NODE.ref, down if on_down_nodes else ()), *blames),
        **fix,
    )


def _advice_for(cause: Explanation) -> str:
    return cause.advice if cause.lacks else f"{cause.advice} {_GOING_BACK}"


def _state_of(view: View, pod: Pod) -> str:
    reasons = (
        status.state.waiting.reason.partition(":")[0] for status in pod.statuses if status.state.waiting
    )
    state = "Terminating" if pod.deleting else next(reasons, pod.status.phase or "not started")
    events = reporting.warnings(view, pod)
    detail = f": {probe_message(events[0].message, pod)}" if events else ""
    return reporting.quoted(f"Pod {pod.name} is not ready ({state}){detail}")


ROLLOUTS = Playbook(
    "rollouts",
    codes=(ROLLOUT_STUCK,),
    triggers=tuple(Trigger(kind, _rolling) for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)),
    diagnose=_diagnose,
    reads=(*LACKED_KINDS, EVENT, NODE),
    queries=(LEASE,),
    checks=("logs",),
    fixes=(ROLL_BACK_DEPLOYMENT,),
)
