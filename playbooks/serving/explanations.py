"""What the safety net can say by itself of a workload that is short of pods."""

from collections.abc import Iterator

from bot.playbook import NODE, PODS_BY_NODE, Pod, Ref, View, count, parent_of
from playbooks.common.nodes import UNDER_PRESSURE, is_down, is_network_plugin, is_silent
from playbooks.common.pod_states import state_of, warnings
from playbooks.common.quoting import one_line, quote
from playbooks.common.start_failures import limits_evidence, start_failure
from playbooks.common.unready import Explanation, why_unready
from playbooks.common.withholding import probe_message, without_commands
from playbooks.serving.shortfall import Shortfall

_NEVER_STARTED = ("StartError", "ContainerCannotRun")
_NO_ANSWER = ("no route to host", "network is unreachable", "timeout", "deadline exceeded")


def explain(view: View, short: Shortfall) -> Explanation | None:
    if not short.unready:
        return _no_pods(short)
    pod = short.unready[0]
    return _cannot_start(pod) or _failed_hook(view, pod) or why_unready(view, pod)


def _no_pods(short: Shortfall) -> Explanation | None:
    workload = short.workload
    if workload and workload.status.observed_generation < workload.metadata.generation:
        return Explanation(
            "is ignored by its controller",
            "its controller has not acted on its latest spec",
            "Look at kube-controller-manager and its log.",
            (f"Generation {workload.metadata.generation}, observed {workload.status.observed_generation}",),
        )
    return None


def _cannot_start(pod: Pod) -> Explanation | None:
    for status in pod.statuses:
        last = None if status.state.running else status.state.terminated or status.last_state.terminated
        if last and last.reason in _NEVER_STARTED:
            why, advice = start_failure(pod, last.message) or (
                "the runtime refuses",
                "Start from its message.",
            )
            return Explanation(
                "cannot start its container",
                f"container {status.name} cannot be started, since {why}",
                advice,
                (one_line(f"{last.reason}: {without_commands(last.message)}"), *limits_evidence(pod, why)),
            )
    return None


def _failed_hook(view: View, pod: Pod) -> Explanation | None:
    """A container shows as running only once its hook has returned."""
    if not warnings(view, pod, "FailedPostStartHook") or all(
        s.state.running for s in pod.status.container_statuses
    ):
        return None
    return Explanation(
        "fails in its postStart hook",
        "its postStart hook fails, so the kubelet kills the container",
        "The hook starts together with the container's command, so it must wait for whatever it needs of that.",
    )


def state_in_words(view: View, pod: Pod) -> str:
    """To follow the pod's name."""
    node, state = view.get(NODE, pod.spec.node_name), state_of(pod)
    if node and is_silent(node):
        return f"is on node {node.name}, which does not report"
    if state == "Running":
        return "runs, but is not ready"
    return f"is {state}" if state in ("Pending", "not started") else f"is in the state {state}"


def state_and_warnings(view: View, short: Shortfall, explained: bool) -> Iterator[str]:
    for pod in short.unready[:2]:
        yield f"Pod {pod.name} is not ready ({state_of(pod)})"
    for pod in short.unready[:1]:
        events = [e for e in warnings(view, pod) if not (explained and "probe failed" in e.message)]
        for event in list({event.reason: event for event in reversed(events)}.values())[-3:]:
            yield one_line(f"{event.reason}: {probe_message(event.message, pod)}")
    if short.workload and not short.unready:
        yield f"{short.workload.existing} of {count(short.wanted, 'pod')} exist"
        yield from (quote(each) for each in short.workload.status.conditions if each.false)
        for event in view.events(short.workload)[-2:]:
            yield one_line(f"{event.reason}: {without_commands(event.message)}")
    for pod in [pod for pod in short.just_gone if pod.status.message][-1:]:
        yield one_line(f"Pod {pod.name} ended ({state_of(pod)}): {pod.status.message}")


def suspects(view: View, short: Shortfall) -> tuple[Ref, ...]:
    """Nodes, if they explain every unready pod, and a network plugin that fails where probes get no answer."""
    pods = [pod for pod in short.unready if not is_network_plugin(pod)]
    nodes = [view.get(NODE, pod.spec.node_name) for pod in pods]
    down = [node.ref for node in nodes if node and is_down(node)]
    plugins = [
        parent_of(other)
        for pod in pods[:1]
        if any(words in event.message for event in warnings(view, pod, "Unhealthy") for words in _NO_ANSWER)
        for other in view.lookup(PODS_BY_NODE, pod.spec.node_name)
        if is_network_plugin(other) and not other.ready
    ]
    evicting = [
        NODE.ref(pod.spec.node_name)
        for pod in short.just_gone
        if not short.unready and pod.status.reason == "Evicted" and "The node " in pod.status.message
    ]
    if short.subject.kind == "DaemonSet" and not short.unready:
        # It tolerates pressure, so its pods there are made, turned away and deleted, and leave no trace.
        evicting += [node.ref for node in view.lookup(UNDER_PRESSURE, True)[:5]]
    return tuple(dict.fromkeys([*(down if len(down) == len(nodes) else ()), *plugins, *evicting]))
