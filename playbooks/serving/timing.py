"""Since when a workload has been short of pods, and how long that may last."""

from datetime import datetime, timedelta

from bot.playbook import (
    NODE,
    Pod,
    View,
    earliest,
    latest,
)
from playbooks.common.nodes import bound_to_node, is_silent
from playbooks.common.pod_states import began, unready_since, warnings, was_ready, within_probes
from playbooks.common.scalers import wakes_on_demand
from playbooks.serving.patience import excused_for
from playbooks.serving.shortfall import Shortfall

OUTAGE = timedelta(minutes=2)  # with the group wait, a card within three
_COMING_UP = timedelta(minutes=5)
_FIRST_START = timedelta(minutes=10)
_PARTIAL = timedelta(minutes=15)
_WHILE_STARTING = ("Unhealthy", "ProbeError", "FailedScheduling", "FailedAttachVolume")
_STOPPING = timedelta(seconds=30)  # past the grace period


def since_of(view: View, short: Shortfall) -> datetime | None:
    """A fault that is older than the loss of its node keeps its own date, if warnings show it."""
    since, lost = _by_pods(short), _nodes_lost_at(view, short)
    created = short.workload.metadata.creation_timestamp if short.workload else None
    since = since or (created if view.within(created, _FIRST_START) else None)
    older = lost and any(_failed_before(view, pod, lost) for pod in short.unready[:1])
    return since if older else latest((since, lost))


def _failed_before(view: View, pod: Pod, moment: datetime) -> bool:
    warned = earliest(event.first_seen for event in view.events(pod))
    return pod.status.phase == "Pending" or bool(warned and warned < moment)


def _by_pods(short: Shortfall) -> datetime | None:
    """When the last ready pod was lost or, while some serve, the first that is still missed."""
    workload, times = short.workload, [unready_since(pod) for pod in short.unready]
    available = workload.status.condition("Available") if workload else None
    unavailable = available.last_transition_time if available and available.false else None
    if short.serving:
        return earliest(times) or unavailable
    lost = latest(unready_since(pod) for pod in (*short.unready, *short.just_gone) if was_ready(pod))
    if short.wanted == 1 and unavailable:
        return earliest((unavailable, lost or earliest(times)))
    return latest((lost, earliest(times))) or unavailable


def _has_served(short: Shortfall) -> bool:
    if short.serving or any(map(was_ready, (*short.unready, *short.just_gone))):
        return True
    workload = short.workload
    created = workload.metadata.creation_timestamp if workload else None
    if workload is None or created is None:
        return False
    made = earliest(map(began, short.unready))
    replaced = made is None or made - created > _FIRST_START
    if workload.resource.kind == "Deployment":
        completed = workload.status.condition("Progressing").reason == "NewReplicaSetAvailable"
        available = workload.status.condition("Available")
        lost = available.last_transition_time if available.false else None
        was_available = completed or bool(lost and lost - created > _FIRST_START)
        return was_available and (replaced or not any(pod.restarts for pod in short.unready))
    return replaced and made is not None


def is_starting(view: View, short: Shortfall) -> bool:
    """Nothing has gone wrong yet. Unlike a hold, no setting shortens this."""
    leaving = any(view.within(pod.metadata.deletion_timestamp, _STOPPING) for pod in short.gone)
    if not short.unready:
        return leaving or _just_asked(view, short)
    return all(
        within_probes(view, pod) or _just_made(view, pod) or (leaving and not pod.spec.node_name)
        for pod in short.unready
    )


def _just_asked(view: View, short: Shortfall) -> bool:
    workload = short.workload
    return workload is not None and view.within(
        _by_pods(short) or workload.metadata.creation_timestamp, OUTAGE
    )


def _just_made(view: View, pod: Pod) -> bool:
    return not was_ready(pod) and view.within(began(pod), OUTAGE)


def hold_of(view: View, short: Shortfall, certain: bool) -> timedelta:
    """`certain` says that waiting cannot help."""
    return max(
        OUTAGE if certain else _usual_hold(view, short),
        excused_for(view, short.subject, short.unready) or OUTAGE,
    )


def _nodes_lost_at(view: View, short: Shortfall) -> datetime | None:
    """If every unready pod is on a silent node, their own state is out of date."""
    nodes = [view.get(NODE, pod.spec.node_name) for pod in short.unready]
    lost = [node.status.condition("Ready").last_transition_time for node in nodes if node and is_silent(node)]
    return earliest(lost) if len(lost) == len(nodes) else None


def _usual_hold(view: View, short: Shortfall) -> timedelta:
    if short.serving:
        return _PARTIAL
    if short.subject.kind == "Pod" and not all(map(bound_to_node, short.unready)):
        return _FIRST_START  # often somebody's experiment
    if not _has_served(short) or _in_rollout(view, short) or _starts_afresh(view, short):
        return _FIRST_START
    return (
        _COMING_UP if short.unready and all(_is_coming_up(view, short, p) for p in short.unready) else OUTAGE
    )


def _starts_afresh(view: View, short: Shortfall) -> bool:
    """Its pods replace none: it wakes from zero, or is a daemon whose only nodes are new."""
    if not short.unready or any(map(was_ready, short.just_gone)):
        return False
    if any(pod.restarts or was_ready(pod) for pod in short.unready):
        return False
    if all(bound_to_node(pod) and _came_with_node(view, pod) for pod in short.unready):
        return True
    return short.workload is not None and wakes_on_demand(view, short.workload)


def _came_with_node(view: View, pod: Pod) -> bool:
    node, made = view.get(NODE, pod.spec.node_name), began(pod)
    joined = node.metadata.creation_timestamp if node else None
    return bool(joined and made and made - joined < _COMING_UP)


def _in_rollout(view: View, short: Shortfall) -> bool:
    """One that stops the old pod first, and whose new pods show no fault."""
    workload = short.workload
    if workload is None or any(pod.restarts or was_ready(pod) for pod in short.unready):
        return False
    if any(e.reason not in _WHILE_STARTING for pod in short.unready[:1] for e in warnings(view, pod)):
        return False
    status = workload.status
    under_way = status.condition("Progressing").reason in ("NewReplicaSetCreated", "ReplicaSetUpdated")
    return bool(short.unready) and (under_way or status.current_revision != status.update_revision)


def _is_coming_up(view: View, short: Shortfall, pod: Pod) -> bool:
    """It pulls its image or runs its init containers, or may be waking from zero and waiting for a node."""
    if pod.status.phase != "Pending" or pod.restarts:
        return False
    if not pod.spec.node_name:
        return not short.just_gone and bool(short.workload and short.workload.metadata.generation != 1)
    return not warnings(view, pod)
