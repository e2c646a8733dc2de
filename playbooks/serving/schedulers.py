"""Pods that no scheduler has looked at: it is down, or none goes by the name that they ask for."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import (
    EVENT,
    LEASE,
    NODE,
    POD,
    SCHEDULING,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Index,
    Link,
    Playbook,
    Pod,
    Ref,
    Trigger,
    Unknown,
    View,
    commands,
    count,
    earliest,
    external,
    listing,
    not_all_running,
    working,
    workload_of,
)
from playbooks.serving.patience import being_removed

NOT_SCHEDULED = Code(
    "pod-not-scheduled",
    about="No scheduler has looked at a workload's pod, as when its schedulerName names none that runs.",
    evidence="A pod without a node, a PodScheduled condition or a scheduler's event.",
    depth=14,
)
SCHEDULER_ABSENT = Code(
    "scheduler-absent",
    about="The default scheduler, or one that several workloads name, places no pods.",
    evidence="The pods that it has not looked at, its own pods, and its lease.",
    depth=10,
)

_DEFAULT = "default-scheduler"
_PROMPT = timedelta(minutes=2)
_LEASE_FRESH = timedelta(minutes=3)  # the list of leases can be a minute old


def _is_unseen(pod: Pod) -> bool:
    if pod.spec.node_name or pod.status.phase != "Pending" or pod.deleting:
        return False
    return not pod.status.conditions and not pod.statuses


def _serves_as(pod: Pod) -> list[str]:
    """Schedulers' own pods, known by name."""
    if "scheduler" not in pod.name or pod.finished:
        return []
    return [_DEFAULT] if "kube-scheduler" in pod.name and "guard" not in pod.name else [""]


_UNSEEN = Index(POD, lambda pod: [pod.spec.scheduler_name] if _is_unseen(pod) else [], only=not_all_running)
_SCHEDULERS = Index(POD, _serves_as)


def _diagnose(view: View, scheduler: Ref) -> Iterator[Finding]:
    by_workload: dict[Ref, list[Pod]] = {}
    for pod in view.lookup(_UNSEEN, scheduler.name):
        overdue = view.older_than(pod.metadata.creation_timestamp, _PROMPT)
        if overdue and not view.events(pod) and not being_removed(view, pod.namespace):
            by_workload.setdefault(workload_of(view, pod), []).append(pod)
    if not by_workload:
        return
    own = _own_pods(view, scheduler.name)
    suspects = tuple(dict.fromkeys(workload_of(view, pod) for pod in own if not pod.ready))
    for subject, pods in by_workload.items():
        yield _of_workload(view, scheduler, subject, pods, suspects)
    if scheduler.name == _DEFAULT or len(by_workload) > 1:
        yield _of_scheduler(
            view, scheduler, [pod for pods in by_workload.values() for pod in pods], own, suspects
        )


def _own_pods(view: View, name: str) -> Sequence[Pod]:
    if name == _DEFAULT:
        return view.lookup(_SCHEDULERS, _DEFAULT)
    return [pod for pod in view.lookup(_SCHEDULERS, "") if name.removesuffix("-scheduler") in pod.name]


def _advice(name: str) -> str:
    if name == _DEFAULT:
        return (
            "Look at kube-scheduler and its log. Keep running pods as they are: a new one would get no node."
        )
    return f"Start the scheduler {name}, or correct schedulerName. The default is {_DEFAULT}."


def _of_workload(
    view: View, scheduler: Ref, subject: Ref, pods: Sequence[Pod], suspects: tuple[Ref, ...]
) -> Finding:
    reason = f"It waits for the scheduler {scheduler.name}."
    return Finding(
        code=NOT_SCHEDULED.name,
        subject=subject,
        severity="warning",
        title=f"No scheduler places {subject.name}",
        summary=f"Pods of {subject} have the schedulerName {scheduler.name}, and no such scheduler is at work.",
        since=earliest(pod.metadata.creation_timestamp for pod in pods),
        evidence=(f"Pending, with no PodScheduled condition and no event: {listing(p.name for p in pods)}",),
        commands=(commands.describe(view, pods[0].ref),),
        advice=_advice(scheduler.name),
        no_fix="Another scheduler might put the pod where it must not run.",
        stage="starting",
        lacks=(Link(working(scheduler), reason),),
        blames=suspects,
    )


def _of_scheduler(
    view: View, scheduler: Ref, pods: Sequence[Pod], own: Sequence[Pod], suspects: tuple[Ref, ...]
) -> Finding:
    default = scheduler.name == _DEFAULT
    return Finding(
        code=SCHEDULER_ABSENT.name,
        subject=scheduler,
        severity="critical" if default else "warning",
        title=f"The scheduler {scheduler.name} places no pods",
        summary=f"No scheduler named {scheduler.name} is at work, so new pods that ask for it get no node.",
        since=earliest(pod.metadata.creation_timestamp for pod in pods),
        evidence=(
            f"{count(len(pods), 'pod')} Pending, with no PodScheduled condition and no event",
            *(f"Its {pod.ref} is {'ready' if pod.ready else 'not ready'}" for pod in own[:3]),
            *(_lapsed_lease(view) if default else ()),
        ),
        commands=(commands.command(view, "get", "pods", "-A", "--field-selector", "spec.nodeName="),),
        advice=_advice(scheduler.name),
        no_fix="The bot does not place pods, and does not change the control plane.",
        blames=suspects,
        denies=(Link(SCHEDULING, "No scheduler places its pods."),) if default else (),
    )


def _lapsed_lease(view: View) -> Iterator[str]:
    leases = view.query(LEASE, "kube-system")
    for lease in () if isinstance(leases, Unknown) else leases:
        if lease.name == "kube-scheduler" and view.older_than(lease.spec.renew_time, _LEASE_FRESH):
            yield "Nothing renews the Lease kube-system/kube-scheduler"


SCHEDULERS = Playbook(
    "schedulers",
    codes=(NOT_SCHEDULED, SCHEDULER_ABSENT),
    triggers=(
        Trigger(
            POD,
            lambda pod: external(pod.spec.scheduler_name) if _is_unseen(pod) else None,
            only=not_all_running,
        ),
    ),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, EVENT, NODE),
    queries=(LEASE,),
)
