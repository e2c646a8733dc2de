"""Why no node is added for a pod that waits: what the autoscaler says on the pod, or that it does not run."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec.structs import replace

from bot.playbook import (
    POD,
    Code,
    Event,
    Finding,
    Link,
    Need,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    earliest,
    not_all_running,
    parent_of,
    pods_of,
    shorten,
    top_owner,
    working,
)
from playbooks.addons.controllers import CLUSTER_AUTOSCALER, KARPENTER, controller_down
from playbooks.addons.karpenter import NODE_POOL
from playbooks.addons.reporting import REPORTING_KINDS
from playbooks.addons.warnings import newest_first, quoted
from playbooks.common.capacity import CAPACITY
from playbooks.common.quoting import one_line

SCALE_UP_FAILING = Code(
    "scale-up-failing",
    about="The cluster autoscaler or Karpenter adds no node for a pod: it is at a limit, or the provider refuses.",
    evidence="The autoscaler's events on the pod.",
    hold=timedelta(minutes=10),
    depth=14,
)
AUTOSCALER_DOWN = Code(
    "autoscaler-down",
    about="Pods wait for a node while the cluster autoscaler or Karpenter does not run.",
    evidence="The autoscaler's workload, and the pods that wait.",
    hold=timedelta(minutes=10),
    depth=89,
)

_RECENT = timedelta(minutes=30)
_REASONS = ("NotTriggerScaleUp", "FailedScaleUp", "InsufficientCapacityError")
_LIMIT = "Find out what uses the capacity. If the load is real, raise the limit, which costs money."
_PROVIDER = "Look at the provider's quota and capacity for these nodes, and at the autoscaler's log."
# The sign in a message, the cause in a few words, and what to do.
_CAUSES = (
    (r"associated with this pod failed|failed to launch", "the provider refuses new nodes", _PROVIDER),
    (r"in backoff after failed scale-up", "its last scale-up failed", _PROVIDER),
    (r"not ready for scale-up", "its node group is unhealthy", "Look at that group's unready nodes."),
    (r"max (?:node group size|limit) reached", "its node group is at its maximum size", _LIMIT),
    (r"max (?:total nodes|cluster [\w, ]+ limit)", "the cluster is at its limit", _LIMIT),
    (r"exceed (?:provisioner )?limits|limits have been exhausted", "its node pool is at its limits", _LIMIT),
)
_POOL = re.compile(r'(?:exceed limits|exhausted) for nodepool(?::? \\*"| \(NodePool=)([a-z0-9.-]+)')
_NOT_FOR_LACK_OF_NODES = re.compile(r"(?i)persistentvolumeclaim|not-ready|unreachable|-pressure")
_WANTS_ROOM = re.compile(r"Insufficient|Too many pods|no nodes available")


def _waits(pod: Pod) -> bool:
    scheduled = pod.status.condition("PodScheduled")
    # Placeholders that keep spare capacity are meant to wait.
    return (
        scheduled.false
        and scheduled.reason != "SchedulingGated"
        and pod.spec.priority >= 0
        and not pod.deleting
    )


def _select(pod: Pod) -> Ref | None:
    return parent_of(pod) if not pod.spec.node_name and _waits(pod) and not pod.finished else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    subject = top_owner(view, ref)
    pods = [pod for pod in pods_of(view, subject) if _select(pod)]
    if not pods or subject.kind == "DaemonSet":
        return
    scheduler = pods[0].status.condition("PodScheduled").message
    events = newest_first(
        event
        for pod in pods[:5]
        for event in view.events(pod)
        if (event.reason in _REASONS or event.message.startswith("Failed to schedule pod"))
        and view.within(event.last_seen, _RECENT)
    )
    if events:
        yield from _refused(
            view, subject, pods, events, explains=not _NOT_FOR_LACK_OF_NODES.search(scheduler)
        )
    elif _WANTS_ROOM.search(scheduler):
        yield from _not_running(view, subject, pods)


def _refused(
    view: View, subject: Ref, pods: Sequence[Pod], events: Sequence[Event], explains: bool
) -> Iterator[Finding]:
    causes = (
        (e, words, advice) for sign, words, advice in _CAUSES for e in events if re.search(sign, e.message)
    )
    event, cause, advice = next(
        causes, (events[0], "", "Compare what the pod asks for with the node groups.")
    )
    at_fault = explains and bool(cause)
    named = _POOL.search(event.message) if at_fault else None
    pool = view.get(NODE_POOL, named[1]) if named else None
    reason = f"It waits for a node, and none is added: {cause}."
    found = Finding(
        code=SCALE_UP_FAILING.name,
        subject=subject,
        # Where no new node would fit the pod, the fault is in the pod, and this only adds the autoscaler's words.
        severity="warning" if at_fault else "info",
        title=f"No node is added for {subject.name}: {cause or 'the autoscaler sees no use in one'}",
        summary=f"No node is added for {subject}: {shorten(one_line(event.message), 300).rstrip('.')}.",
        since=earliest(pod.status.condition("PodScheduled").last_transition_time for pod in pods),
        evidence=tuple(quoted((event, *events))),
        commands=(commands.describe(view, pods[0].ref),),
        advice=advice,
        no_fix="More nodes cost money, and their limits are set at the provider or in the autoscaler's settings.",
        stage="starting",
        blames=() if at_fault else (subject,),
        lacks=(Link(CAPACITY, reason),) if at_fault else (),
        # It denies no capacity to others: a pod that this limit holds back has such an event of its own.
        shares=(Link(Need("scale-up", cause), reason),) if at_fault else (),
    )
    if pool is None:
        yield found
        return
    yield replace(found, lacks=(Link(working(pool.ref), reason),))
    title = f"NodePool {pool.name} is at its limits"
    summary = f"{title}, so no node is added for pods that wait."
    yield replace(found, subject=pool.ref, title=title, summary=summary, lacks=(), shares=())


def _not_running(view: View, subject: Ref, pods: Sequence[Pod]) -> Iterator[Finding]:
    found = [down for names in (KARPENTER, CLUSTER_AUTOSCALER) if (down := controller_down(view, names))]
    # One that is scaled to zero has been switched off, often in favour of the other.
    for down in (each for each in found if each.workload.desired):
        yield Finding(
            code=AUTOSCALER_DOWN.name,
            subject=down.workload.ref,
            severity="warning",
            title=f"No nodes are added while {down.workload.name} is down",
            summary=f"{down.fact}, so no node is added for pods that wait.",
            since=earliest(pod.status.condition("PodScheduled").last_transition_time for pod in pods),
            evidence=(f"{subject} waits for a node",),
            commands=(commands.describe(view, down.workload.ref),),
            advice="Get the autoscaler running.",
            no_fix="It depends on why the autoscaler is down.",
            denies=(Link(CAPACITY, f"It waits for a node, and {down.fact}."),),
        )


PLAYBOOK = Playbook(
    "autoscalers",
    (SCALE_UP_FAILING, AUTOSCALER_DOWN),
    (Trigger(POD, _select, only=not_all_running),),
    _diagnose,
    reads=(NODE_POOL, *REPORTING_KINDS),
)
