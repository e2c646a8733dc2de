"""Whether what an operator manages is still changing. A slow upgrade is no stuck one."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from bot.playbook import NODE, POD, ClusterOperator, Pod, View, latest, workload_of
from playbooks.operators.components import belongs_to_another, namespaces_of, own_deployment

STANDSTILL = timedelta(minutes=15)  # longer than one control plane node takes to reach a new revision
_RESTARTS_OF_A_LOOP = 3
_ON_A_TIMER = ("CronJob", "CatalogSource")  # their pods come and go whatever the upgrade does


def is_moving(view: View, operator: ClusterOperator) -> bool:
    last = latest(_steps(view, operator))
    return last is not None and not view.held(last, STANDSTILL)


def _steps(view: View, operator: ClusterOperator) -> Iterator[datetime | None]:
    """Not the operator's own pod or conditions, which restarting it would renew."""
    own = own_deployment(view, operator)
    for namespace in namespaces_of(operator):
        for pod in view.list(POD, namespace):
            owner = workload_of(view, pod)
            on_a_timer = owner.kind in _ON_A_TIMER or "olm.catalogSource" in pod.metadata.labels
            if owner != own and not on_a_timer and not belongs_to_another(owner, operator):
                yield from _steps_of(pod)
    if operator.name == "machine-config":
        for node in view.list(NODE):
            yield node.status.condition("Ready").last_transition_time if node.ready else None


def _steps_of(pod: Pod) -> Iterator[datetime | None]:
    if pod.status.phase == "Failed":
        return  # a failing installer is retried for ever
    yield pod.metadata.creation_timestamp
    if pod.restarts >= _RESTARTS_OF_A_LOOP:
        return
    if pod.ready:
        yield pod.status.condition("Ready").last_transition_time
    for status in pod.statuses:
        if running := status.state.running:
            yield running.started_at
        if (ended := status.state.terminated) and ended.exit_code == 0:
            yield ended.finished_at
