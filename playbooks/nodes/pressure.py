"""A node that is short of memory, disk or process ids."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from bot.playbook import (
    NODE,
    POD,
    PODS_BY_NODE,
    Code,
    Condition,
    Finding,
    Node,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    count,
    earliest,
    latest,
    listing,
    shorten,
)
from playbooks.common.nodes import is_silent
from playbooks.common.quoting import quote

PRESSURE = Code(
    "node-pressure",
    about="A node stays short of memory, disk space or process ids, so it evicts pods and takes no new ones.",
    evidence="Its pressure conditions, and what the kubelet wrote on the pods that it evicted.",
    hold=timedelta(minutes=10),  # the kubelet keeps the condition for five minutes after the briefest spike
    clear=timedelta(minutes=10),
    depth=8,
)

_SHORTAGES = {
    "MemoryPressure": ("memory", "Find the pods that use far more memory than they request, and limit them."),
    "DiskPressure": ("disk space", "Look for what fills the disk or its inodes: logs, emptyDirs or images."),
    "PIDPressure": ("process ids", "Find the pod that leaks processes, and set the kubelet's podPidsLimit."),
}
_STATUS_LAG = timedelta(minutes=5)


def pressures(node: Node) -> list[Condition]:
    found = [each for each in node.status.conditions if each.true and each.type in _SHORTAGES]
    return [] if found and is_silent(node) else found


def pressed_since(node: Node) -> datetime | None:
    return earliest(each.last_transition_time for each in pressures(node))


def evicted_from(view: View, node: Node) -> list[Pod]:
    """Evicted pods linger, so those of an earlier shortage are left out."""
    since = pressed_since(node)

    def is_recent(pod: Pod) -> bool:
        ended = latest(each.last_transition_time for each in pod.status.conditions)
        if ended is None and "had condition" in pod.status.message:
            ended = pod.metadata.creation_timestamp  # it was turned away at once
        return since is None or ended is None or ended >= since - _STATUS_LAG

    pods = view.lookup(PODS_BY_NODE, node.name)
    # The same reason is given to a pod that outgrew its own storage limit, which is no fault of the node.
    return [
        p for p in pods if _was_evicted(p) and "exceed" not in _said(p).partition(". ")[0] and is_recent(p)
    ]


def _was_evicted(pod: Pod) -> bool:
    """A pod that stops cleanly when it is evicted ends as Succeeded, and only a condition tells."""
    return pod.status.reason == "Evicted" or (pod.finished and "low on resource" in _said(pod))


def _said(pod: Pod) -> str:
    return pod.status.message or pod.status.condition("DisruptionTarget").message


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    node = view.get(NODE, ref.name)
    if node is None or not (conditions := pressures(node)):
        return
    lacking = listing(_SHORTAGES[each.type][0] for each in conditions)
    evidence = [quote(each) for each in conditions]
    if evicted := evicted_from(view, node):
        evidence.append(f"It evicted {count(len(evicted), 'pod')}: {listing(pod.name for pod in evicted)}")
        evidence += [f"{p.name}: {shorten(_said(p), 300)}" for p in evicted[:1] if _said(p)]
    yield Finding(
        code=PRESSURE.name,
        subject=ref,
        severity="warning",
        title=f"Node {node.name} is short of {lacking}",
        summary=f"{ref} is short of {lacking}, so its kubelet evicts pods and turns new ones away.",
        since=pressed_since(node),
        evidence=tuple(evidence),
        commands=(commands.describe(view, ref),),
        advice=" ".join(_SHORTAGES[each.type][1] for each in conditions),
        no_fix="The kubelet already evicts pods. Evicting more would only move the load to another node.",
    )


PLAYBOOK = Playbook(
    "node-pressure",
    (PRESSURE,),
    (Trigger(NODE, lambda node: node.ref if pressures(node) else None),),
    _diagnose,
    reads=(POD,),
)
