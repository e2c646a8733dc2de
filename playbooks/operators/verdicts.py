"""What the cluster itself shows of an API, a workload or a node."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from bot.playbook import API_SERVICE, NODE, POD, SERVICE, Pod, Ref, Unknown, View, count, latest, pods_of
from playbooks.common.workloads import blame_for, pods_matching
from playbooks.operators.components import workload_at

_RESTARTS_OF_A_LOOP = 3
_CALM_AFTER = timedelta(minutes=15)


class ObservedHealth(NamedTuple):
    state: Literal["well", "failing", "unknown"]
    fact: str
    blames: tuple[Ref, ...] = ()
    well_since: datetime | None = None
    owed: tuple[str, ...] = ()  # what a live cluster would be asked besides


def node_verdict(view: View, name: str) -> ObservedHealth:
    node = view.get(NODE, name)
    if node is None or not (ready := node.status.condition("Ready")).status:
        return ObservedHealth("unknown", f"Node {name} is not among the nodes that can be seen")
    if node.ready:
        return ObservedHealth("well", f"Node {name} is Ready", well_since=ready.last_transition_time)
    return ObservedHealth("failing", f"Node {name} has Ready={ready.status}", (node.ref,))


def workload_verdict(view: View, ref: Ref) -> ObservedHealth:
    workload = workload_at(view, ref)
    pods = [pod for pod in pods_of(view, ref) if not pod.finished]
    failing = _failing(view, pods)
    if workload and workload.ready < workload.desired:
        fact = f"{ref} has {workload.ready} of {count(workload.desired, 'pod')} ready"
        return ObservedHealth("failing", fact, _blames(view, ref, failing))
    if failing:
        what = "is" if ref.kind_id == POD.id else f"has {count(len(failing), 'pod')}"
        how = "not ready" if any(not pod.ready for pod in failing) else "restarting or on a dead node"
        return ObservedHealth("failing", f"{ref} {what} {how}", _blames(view, ref, failing))
    if ref.kind_id == POD.id and any(pod.ready for pod in pods):
        return ObservedHealth("well", f"{ref} is ready", well_since=_ready_since(pods))
    if workload is None:
        return ObservedHealth("unknown", f"The status of {ref} cannot be seen")
    if not workload.desired:
        return ObservedHealth("unknown", f"{ref} is set to run no pods")
    if not workload.rolled_out:
        return ObservedHealth("unknown", f"{ref} is rolling out", (ref,))
    since = _ready_since(pods) or workload.status.condition("Available").last_transition_time
    fact = f"{ref} has {workload.ready} of {count(workload.desired, 'pod')} ready and up to date"
    return ObservedHealth("well", fact, well_since=since)


def api_verdict(view: View, name: str) -> ObservedHealth:
    """Available=True alone proves little: it stays true under a bad CA bundle while every call gets a 503."""
    api = view.get(API_SERVICE, name)
    if api is None:
        return ObservedHealth("unknown", f"APIService {name} is not among those that can be seen")
    available = api.status.condition("Available")
    pods: Sequence[Pod] = ()
    if (backend := api.spec.service) and (service := view.get(SERVICE, backend.name, backend.namespace)):
        pods = pods_matching(view, service.namespace, service.spec.selector)
    failing = _failing(view, pods)
    blames = (api.ref, *blame_for(view, failing))
    if available.false:
        return ObservedHealth(
            "failing", f"APIService {name} has Available=False ({available.reason})", blames
        )
    if failing:
        return ObservedHealth(
            "failing", f"APIService {name} has {count(len(failing), 'pod')} not ready", blames
        )
    if not available.true:
        return ObservedHealth("unknown", f"APIService {name} does not say whether it is available", blames)

    passes = f"APIService {name} has Available=True"
    if ready := sum(pod.ready for pod in pods):
        passes += f" and {count(ready, 'ready pod')}"
    answer, path = view.probe(api), f"/apis/{api.spec.group}/{api.spec.version}"
    if isinstance(answer, Unknown):
        return ObservedHealth(
            "unknown", f"{passes}, but whether a GET of {path} answers is not known", blames
        )
    if not answer.ok:
        return ObservedHealth("failing", f"{passes}, but a GET of {path} answers {answer.status}", blames)
    if backend and (view.fails_to_see(SERVICE) or view.fails_to_see(POD)):
        return ObservedHealth("unknown", f"{passes} and answers, but its pods cannot be seen")
    since = latest((available.last_transition_time, _ready_since(pods)))
    return ObservedHealth(
        "well", f"{passes}, and a GET of {path} answers 200", (), since, (f"a fresh GET of {path}",)
    )


def _failing(view: View, pods: Sequence[Pod]) -> list[Pod]:
    return [
        pod
        for pod in pods
        if _on_dead_node(view, pod) or (not pod.deleting and (not pod.ready or _looping(view, pod)))
    ]


def _looping(view: View, pod: Pod) -> bool:
    """A container in a restart loop is ready now and then."""
    return any(
        view.within(status.last_state.terminated.finished_at, _CALM_AFTER)
        for status in pod.statuses
        if status.restart_count >= _RESTARTS_OF_A_LOOP and status.last_state.terminated
    )


def _on_dead_node(view: View, pod: Pod) -> bool:
    return bool(pod.spec.node_name) and node_verdict(view, pod.spec.node_name).state == "failing"


def _blames(view: View, workload: Ref, failing: Sequence[Pod]) -> tuple[Ref, ...]:
    """Dead nodes come first, unless the workload fails on live ones too."""
    placed = [pod for pod in failing if pod.spec.node_name]
    stranded = [pod for pod in placed if _on_dead_node(view, pod)]
    nodes = dict.fromkeys(NODE.ref(pod.spec.node_name) for pod in stranded)
    return (*nodes, workload) if len(stranded) == len(placed) else (workload, *nodes)


def _ready_since(pods: Sequence[Pod]) -> datetime | None:
    return latest(pod.status.condition("Ready").last_transition_time for pod in pods if pod.ready)


# For playbooks of earlier releases.
Verdict = ObservedHealth
