"""Pods that are still there long after their grace period."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import (
    EVENT,
    NODE,
    POD,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Index,
    Link,
    Need,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    earliest,
    listing,
    not_all_running,
    parent_of,
    pods_of,
    top_owner,
)
from playbooks.workloads import reporting

POD_STUCK_TERMINATING = Code(
    "pod-stuck-terminating",
    about="A deleted pod outstays its grace period: its node is down, a finalizer holds it, or it does not stop.",
    evidence="The pod's deletion time, finalizers and events, and the state of its node.",
    hold=timedelta(minutes=10),
    depth=60,
)

_IDENTIFIERS = re.compile(r'[0-9a-f-]{12,}|"KillContainer" for "[^"]*"')
_LEAVING = Index(POD, lambda pod: [parent_of(pod)] if pod.deleting else [], only=not_all_running)
# An ordinary stop can overrun by a moment, which must not alert even where the settings shorten every hold.
_LEAST_SLACK = timedelta(seconds=5)


def _overdue(view: View, pods: Sequence[Pod]) -> list[Pod]:
    """The deletion timestamp is already the end of the grace period."""
    slack = max(view.tuning.overridden(reporting.KUBELET_SLACK), _LEAST_SLACK)
    return [pod for pod in pods if view.older_than(pod.metadata.deletion_timestamp, slack)]


def _diagnose(view: View, parent: Ref) -> Iterator[Finding]:
    leaving = view.lookup(_LEAVING, parent, parent.namespace)
    if not _overdue(view, leaving) or reporting.being_removed(view, parent.namespace):
        return
    subject = top_owner(view, parent)
    pods = _overdue(view, pods_of(view, subject))
    if not pods:
        return
    down = reporting.down_nodes(view, pods)
    finalizers = sorted({name for pod in pods for name in pod.metadata.finalizers})
    nodes = sorted({pod.spec.node_name for pod in pods} - {""})
    events = reporting.warnings(view, pods[0], "FailedKillPod", "FailedPreStopHook")
    failure = next((each.message for each in events if each.reason == "FailedKillPod"), "")
    why, advice = _cause(view, pods, down, failure)
    blocks = " Its replacement cannot start until it has gone." if subject.kind == "StatefulSet" else ""
    only_clutter = subject.kind in ("Job", "CronJob") and all(pod.finished for pod in pods)
    yield Finding(
        code=POD_STUCK_TERMINATING.name,
        subject=subject,
        severity="info" if only_clutter else "warning",
        title=f"A pod of {subject.name} is stuck Terminating",
        summary=f"A pod of {subject} is stuck Terminating: {why}.{blocks}",
        since=earliest(pod.metadata.deletion_timestamp for pod in pods),
        hold=reporting.hold_for(view, subject),
        evidence=(
            *(reporting.quoted(event.message) for event in events[:1]),
            f"Past the grace period: {reporting.pod_names(pods)}",
            *([f"On node {listing(nodes)}"] if nodes else []),
            *([f"Finalizers: {listing(finalizers)}"] if finalizers else []),
        ),
        commands=(commands.describe(view, pods[0].ref),),
        advice=advice,
        no_fix="A pod is never force-deleted: its containers may still be running and writing.",
        blames=tuple(map(NODE.ref, down)),
        shares=(_same_failure(nodes[0], failure),) if failure and len(nodes) == 1 else (),
        shared_title=f"Pods on node {listing(nodes)} are stuck Terminating",
    )


def _same_failure(node: str, message: str) -> Link:
    need = Need("pod-stop", f"{node} {_IDENTIFIERS.sub('', message)}")
    return Link(need, f"The kubelet of {node} fails to stop it with the same error.")


def _cause(view: View, pods: Sequence[Pod], down: Sequence[str], failure: str) -> tuple[str, str]:
    if down:
        return (
            f"node {listing(down, 3)} is down, so no kubelet confirms its end",
            "Bring the node back. Only once the machine is surely powered off, taint it "
            "node.kubernetes.io/out-of-service, which releases all its pods and volumes. "
            "On a machine that still runs, that can corrupt data.",
        )
    # Once the kubelet is done with a pod, it sets the grace period to zero.
    ended = (pod for pod in pods if pod.finished or not pod.metadata.deletion_grace_period_seconds)
    if finalizers := sorted({name for pod in ended for name in pod.metadata.finalizers}):
        return (
            f"it is held by the finalizer {listing(finalizers, 3)}",
            "Find the controller that owns the finalizer, and see why it does not finish its clean-up.",
        )
    node = pods[0].spec.node_name
    if node and view.proves_missing(NODE, node):
        return (
            f"its node {node} no longer exists",
            "The controller manager should collect such pods within a minute. Check that it is running.",
        )
    if "failed to destroy network" in failure:
        return (
            "the network plugin fails to take down its network",
            "Mend the network plugin on its node. The kubelet keeps trying.",
        )
    return (
        "the kubelet has not managed to stop it",
        "Read the kubelet's log on its node. A hung runtime, network plugin or unmount is usual.",
    )


TERMINATING = Playbook(
    "pods-terminating",
    codes=(POD_STUCK_TERMINATING,),
    triggers=(Trigger(POD, lambda pod: parent_of(pod) if pod.deleting else None, only=not_all_running),),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, EVENT, NODE),
)
