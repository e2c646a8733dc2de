"""Pods that get no sandbox, judged node by node, since one node's fault has many victims."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from bot.playbook import (
    EVENT,
    NODE,
    POD,
    PODS_BY_NODE,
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
    count,
    earliest,
    latest,
    listing,
    not_all_running,
    parent_of,
    pod_network,
    working,
    workload_of,
)
from playbooks.common.nodes import is_network_plugin, is_silent
from playbooks.common.pod_states import unready_since, warnings
from playbooks.common.start_failures import limits_evidence
from playbooks.serving.patience import being_removed, excused_for
from playbooks.serving.sandbox_causes import SandboxCause, cause_of, gist

SANDBOX_FAILED = Code(
    "pod-sandbox-failed",
    about="A pod gets no sandbox: no address or network, or a memory limit too small to start.",
    evidence="The pod's FailedCreatePodSandBox events, while it has no running container.",
    depth=17,
)
NODE_SANDBOXES_FAILING = Code(
    "node-sandboxes-failing",
    about="A node's network plugin or runtime gives new pods no sandbox. Nodes that fail alike are one incident.",
    evidence="The sandbox errors of the pods on that node, and its network plugin's pod.",
    depth=9,
)

_REASONS = ("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer")
_BEFORE_SANDBOX = ("", "ContainerCreating", "PodInitializing")
_RETRIED = 3
_FRESH = timedelta(minutes=5)


class Victim(Struct, frozen=True):
    pod: Pod
    workload: Ref
    cause: SandboxCause
    message: str


def _awaits_sandbox(pod: Pod) -> bool:
    if pod.ready or not pod.spec.node_name or pod.finished or pod.deleting:
        return False
    states = [status.state for status in pod.statuses]
    return not any(s.running or (s.waiting and s.waiting.reason not in _BEFORE_SANDBOX) for s in states)


_AWAITING = Index(POD, lambda pod: [pod.spec.node_name] if _awaits_sandbox(pod) else [], only=not_all_running)


def _victim(view: View, pod: Pod) -> Victim | None:
    ran = latest(each.state.terminated.started_at for each in pod.statuses if each.state.terminated)
    events = [e for e in warnings(view, pod, *_REASONS) if not (ran and e.last_seen and e.last_seen < ran)]
    if not events or being_removed(view, pod.namespace):
        return None
    # A first try often fails on a new node, and the pod then spends minutes pulling its image.
    lasting = (
        pod.status.condition("PodReadyToStartContainers").false or sum(e.times for e in events) >= _RETRIED
    )
    if not lasting and view.older_than(events[0].last_seen, _FRESH):
        return None
    causes = [(cause_of(pod, event.message), event.message) for event in events]
    cause, message = next((each for each in causes if each[0].lies_in != "either"), causes[0])
    return Victim(pod, workload_of(view, pod), cause, gist(message))


def _diagnose(view: View, node: Ref) -> Iterator[Finding]:
    victims = [found for pod in view.lookup(_AWAITING, node.name) if (found := _victim(view, pod))]
    for workload in dict.fromkeys(each.workload for each in victims):
        yield _of_workload(view, node, [each for each in victims if each.workload == workload])
    shared = sorted((v for v in victims if v.cause.lies_in != "pod"), key=lambda v: v.cause.lies_in != "node")
    machine = view.get(NODE, node.name)
    if not shared or (machine and is_silent(machine)):
        return  # what a silent node last said must not explain what fails there now
    on_node = view.lookup(PODS_BY_NODE, node.name) if shared[0].cause.network else ()
    plugins = [pod for pod in on_node if is_network_plugin(pod) and not pod.ready and not pod.finished]
    if plugins or shared[0].cause.lies_in == "node" or len({each.workload for each in shared}) > 1:
        yield _of_node(view, node, shared, plugins)


def _since(victims: Sequence[Victim]) -> datetime | None:
    return earliest(unready_since(each.pod) for each in victims)


def _of_workload(view: View, node: Ref, victims: Sequence[Victim]) -> Finding:
    lead, cause = victims[0], victims[0].cause
    need = pod_network(node.name) if cause.network else working(node)
    own = cause.lies_in == "pod"
    return Finding(
        code=SANDBOX_FAILED.name,
        subject=lead.workload,
        severity="warning",
        title=f"{lead.workload.name} gets no pod network"
        if cause.network
        else f"{lead.workload.name} cannot start a pod",
        summary=f"{lead.workload} cannot start a pod on node {node.name}: {cause.why}.",
        since=_since(victims),
        hold=excused_for(view, lead.workload, [lead.pod]),
        evidence=(
            lead.message,
            *limits_evidence(lead.pod, cause.why),
            f"Without a sandbox: {listing(each.pod.name for each in victims)}",
        ),
        commands=(commands.describe(view, lead.pod.ref),),
        advice=cause.advice,
        no_fix="The kubelet already retries, and a new pod there would fail in the same way.",
        stage="starting",
        lacks=() if own else (Link(need, f"Its pod on {node.name} gets no sandbox."),),
        shares=(_alike(cause, lead),) if cause.network else (),
    )


def _alike(cause: SandboxCause, lead: Victim) -> Link:
    since = unready_since(lead.pod)
    return Link(
        Need("sandboxes", cause.why), "Its pods fail in the same way.", since.timestamp() if since else 0
    )


def _of_node(view: View, node: Ref, victims: Sequence[Victim], plugins: Sequence[Pod]) -> Finding:
    lead, cause = victims[0], victims[0].cause
    lacking = "network" if cause.network else "sandbox"
    return Finding(
        code=NODE_SANDBOXES_FAILING.name,
        subject=node,
        severity="warning",
        title=f"New pods on node {node.name} get no {lacking}",
        shared_title=f"New pods on several nodes get no {lacking}",
        summary=f"New pods on {node} cannot start: {cause.why}.",
        since=_since(victims),
        hold=excused_for(view, lead.workload, [lead.pod]),
        evidence=(
            lead.message,
            *(f"The network plugin's {pod.ref} is not ready" for pod in plugins),
            f"{count(len(victims), 'pod')} waiting: {listing((each.pod.name for each in victims), 3)}",
        ),
        commands=(commands.describe(view, lead.pod.ref), commands.describe(view, node)),
        advice=f"{cause.advice} Keep running pods as they are: a new one may not start.",
        no_fix="The fault is in the node's network or runtime, and the kubelet already retries.",
        blames=tuple(map(parent_of, plugins)),
        denies=(Link(pod_network(node.name), f"Its pod is on {node.name}."),) if cause.network else (),
        shares=(_alike(cause, lead),),
    )


SANDBOXES = Playbook(
    "sandboxes",
    codes=(SANDBOX_FAILED, NODE_SANDBOXES_FAILING),
    triggers=(
        Trigger(
            POD,
            lambda pod: NODE.ref(pod.spec.node_name) if _awaits_sandbox(pod) else None,
            only=not_all_running,
        ),
    ),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, EVENT, NODE),
)
