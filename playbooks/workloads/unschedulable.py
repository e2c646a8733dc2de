"""Pods for which the scheduler finds no node."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.playbook import (
    NODE,
    Code,
    Finding,
    Index,
    Node,
    Pod,
    Ref,
    View,
    commands,
    earliest,
    listing,
    pods_of,
    shorten,
)
from playbooks.common.nodes import UNDER_PRESSURE, is_down
from playbooks.workloads import reporting
from playbooks.workloads.exclusions import Exclusion, exclusion_of
from playbooks.workloads.new_nodes import capacity_lacked
from playbooks.workloads.scheduler_reasons import Reason, reasons_in, verdict_of

UNSCHEDULABLE = Code(
    "unschedulable",
    about="The scheduler finds no node for a pod.",
    evidence="The pod's PodScheduled condition, with each of the scheduler's reasons in plain words.",
    hold=timedelta(minutes=10),  # time for an autoscaler to add a node
    depth=15,
)

_BY_NODE = ("selector", "taint", "cordon", "node-trouble")
_COUNTED = re.compile(r"0/(\d+) nodes are available")
_NAMED_CLAIM = re.compile(r'persistentvolumeclaim "(.+?)"')


def _troubles(node: Node) -> list[str]:
    pressures = [each.type for each in node.status.conditions if each.true and each.type != "Ready"]
    return [*pressures, *(["NotReady"] if is_down(node) else [])]


_TROUBLED_NODES = Index(NODE, _troubles)
_CORDONED_NODES = Index(NODE, lambda node: [True] if node.spec.unschedulable else [])
_CONTROL_PLANE_ROLE = re.compile(r"node-role\.kubernetes\.io/(?:control-?plane|master|etcd)")


@dataclass(frozen=True)
class Unplaced:
    pod: Pod
    message: str
    since: datetime | None

    @property
    def reasons(self) -> list[Reason]:
        return reasons_in(self.message)


def unplaced(view: View, pod: Pod) -> Unplaced | None:
    scheduled, created = pod.status.condition("PodScheduled"), pod.metadata.creation_timestamp
    if pod.spec.node_name or scheduled.reason == "SchedulingGated":
        return None
    if scheduled.false and scheduled.message:
        return Unplaced(pod, scheduled.message, scheduled.last_transition_time or created)
    events = reporting.warnings(view, pod, "FailedScheduling") if not pod.statuses else []
    if events or scheduled.false:
        return Unplaced(pod, events[0].message if events else "", scheduled.last_transition_time or created)
    return None


def unschedulable_findings(view: View, subject: Ref, found: Sequence[Unplaced]) -> Iterator[Finding]:
    lead, pods = found[0], [each.pod for each in found]
    reasons = lead.reasons
    if any(reason.topic == "neighbours" for reason in reasons) and _sibling_is_leaving(view, subject):
        return
    why = listing(dict.fromkeys(reason.words for reason in reasons), 3) or "the scheduler gives no reason"
    advice = " ".join(dict.fromkeys(_advice(view, reason) for reason in reasons[:2]))
    exclusion = _exclusion(view, lead)
    # The nodes may have changed since, so the scheduler must agree that none got past these filters.
    if exclusion and exclusion.why and all(reason.topic in _BY_NODE for reason in reasons):
        why, advice = exclusion.why, exclusion.advice or _advice_on(view, exclusion, reasons) or advice
    # Placeholders that keep spare capacity are meant to wait.
    expendable = all(pod.spec.priority < 0 for pod in pods)
    yield Finding(
        code=UNSCHEDULABLE.name,
        subject=subject,
        severity="info" if expendable else reporting.severity_of(view, subject),
        title=f"No node fits {subject.name}",
        summary=f"No node can take a pod of {subject}: {shorten(why, 300)}.",
        since=earliest(each.since for each in found),
        hold=reporting.hold_for(view, subject),
        evidence=(
            *(exclusion.evidence if exclusion else ()),
            *(reporting.quoted(str(reason)) for reason in reasons[:6] if reason.nodes),
            *(_requests(lead.pod) if any(reason.topic == "room" for reason in reasons) else ()),
            *([reporting.quoted(verdict_of(lead.message))] if lead.message else []),
            f"Pending: {reporting.pod_names(pods)}",
        ),
        commands=(
            commands.describe(view, lead.pod.ref),
            commands.command(view, "get", "nodes", "-o", "wide"),
        ),
        advice=advice or "Read the pod's events.",
        no_fix="Whether to add capacity or change what the pod asks for is its owner's decision.",
        stage="starting",
        blames=() if expendable else tuple(dict.fromkeys(_suspects(view, found, exclusion))),
        lacks=() if expendable else capacity_lacked(view, lead.pod, reasons),
    )


def _exclusion(view: View, lead: Unplaced) -> Exclusion | None:
    if not any(reason.topic in _BY_NODE for reason in lead.reasons):
        return None
    counted = _COUNTED.search(lead.message)
    return exclusion_of(view, lead.pod, int(counted[1]) if counted else None)


def _advice_on(view: View, exclusion: Exclusion, reasons: Sequence[Reason]) -> str:
    if exclusion.troubled:
        return "Bring those nodes back to health. Do not tolerate the taints that they carry meanwhile."
    return next((_advice(view, reason) for reason in reasons if reason.topic == exclusion.topic), "")


def _advice(view: View, reason: Reason) -> str:
    cordoned = view.lookup(_CORDONED_NODES, True) if reason.topic == "cordon" else ()
    if cordoned and all(map(_is_control_plane, cordoned)):
        return (
            "The cordoned nodes run the control plane: leave them closed to pods, and make room on workers."
        )
    return reason.advice


def _is_control_plane(node: Node) -> bool:
    marks = (*node.metadata.labels, *(taint.key for taint in node.spec.taints))
    return any(map(_CONTROL_PLANE_ROLE.match, marks))


def _sibling_is_leaving(view: View, subject: Ref) -> bool:
    """In a rollout the new pod waits for the old one's place, for as long as that one's grace period."""
    ends = (pod.metadata.deletion_timestamp for pod in pods_of(view, subject))
    return any(view.within(end, reporting.KUBELET_SLACK) for end in ends)


def _requests(pod: Pod) -> Iterator[str]:
    for container in pod.spec.containers + pod.spec.init_containers:
        if asked := container.resources.requests:
            amounts = (("cpu", asked.cpu), ("memory", asked.memory))
            if words := listing(f"{name} {amount}" for name, amount in amounts if amount):
                yield f"{container.name} requests {words}"


def _suspects(view: View, found: Sequence[Unplaced], exclusion: Exclusion | None) -> Iterator[Ref]:
    for each in found:
        if any(reason.topic == "claim" for reason in each.reasons):
            for name in _NAMED_CLAIM.findall(each.message) or each.pod.spec.claims:
                yield Ref("PersistentVolumeClaim", each.pod.namespace, name)
    usable = {node.name for node in exclusion.troubled} if exclusion else None
    for reason in found[0].reasons:
        nodes = [node for node in _nodes_behind(view, reason) if usable is None or node.name in usable]
        yield from (node.ref for node in nodes[:10])


def _nodes_behind(view: View, reason: Reason) -> Sequence[Node]:
    if reason.topic == "node-trouble":
        for word, condition in (
            ("disk", "DiskPressure"),
            ("memory", "MemoryPressure"),
            ("pid", "PIDPressure"),
            ("network", "NetworkUnavailable"),
        ):
            if word in reason.words:
                return view.lookup(_TROUBLED_NODES, condition)
        return view.lookup(_TROUBLED_NODES, "NotReady")
    if reason.topic == "taint" and "{" not in reason.clause:
        # Some versions do not name the taint, and a node that is down or under pressure always carries one.
        return [*view.lookup(_TROUBLED_NODES, "NotReady"), *view.lookup(UNDER_PRESSURE, True)]
    if reason.topic == "cordon":
        return [node for node in view.lookup(_TROUBLED_NODES, "NotReady") if node.spec.unschedulable]
    return ()
