"""Whether a workload is short of ready pods, since when, and how long that may last."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.playbook import (
    CLUSTER_VERSION,
    NODE,
    Pod,
    Ref,
    View,
    Workload,
    earliest,
    latest,
    pods_of,
)
from playbooks.common.nodes import bound_to_node, excuse_for, is_down, is_silent, removal
from playbooks.serving.pods import began, is_ready, unready_since, warnings, was_ready, within_probes

OUTAGE = timedelta(minutes=2)  # with the group wait, a card within three
_COMING_UP = timedelta(minutes=5)
_FIRST_START = timedelta(minutes=10)
_PARTIAL = timedelta(minutes=15)
_UPGRADE = timedelta(minutes=30)
_STOPPING = timedelta(seconds=30)  # past the grace period
_AFTER_CREATION = timedelta(seconds=30)


@dataclass(frozen=True)
class Shortfall:
    subject: Ref
    workload: Workload | None  # None for a bare pod, another kind of owner, or one that a dump lacks
    wanted: int
    ready: Sequence[Pod]
    unready: Sequence[Pod]  # longest first, without those that have ended or are leaving
    gone: Sequence[Pod]
    serving: int

    @property
    def pods(self) -> list[Pod]:
        return [*self.ready, *self.unready, *self.gone]


def shortfall_of(view: View, subject: Ref) -> Shortfall | None:
    found = view.resolve(subject)
    workload = found if isinstance(found, Workload) else None
    pods = pods_of(view, subject)
    excused = [pod for pod in pods if _is_excused(view, pod)]
    gone = [pod for pod in pods if pod.finished or pod.deleting]
    present = [pod for pod in pods if not (pod.finished or pod.deleting or _is_excused(view, pod))]
    ready = [pod for pod in present if is_ready(pod)]
    unready = sorted((pod for pod in present if not is_ready(pod)), key=_longest_first)
    if workload is None:
        wanted, serving = len(present), len(ready)
    else:
        wanted = workload.desired - sum(not pod.finished for pod in excused)
        serving = max(len(ready), workload.ready)
        if workload.deleting or not (unready or _lacks_pods(view, workload, pods)):
            return None
        if workload.spec.paused and (serving or not unready):
            return None
    return Shortfall(subject, workload, wanted, ready, unready, gone, serving) if serving < wanted else None


def _longest_first(pod: Pod) -> float:
    return since.timestamp() if (since := unready_since(pod)) else 0


def _is_excused(view: View, pod: Pod) -> bool:
    """It is meant to wait, or serves only its node, which is lost or leaving."""
    if not pod.spec.node_name:
        return pod.spec.priority < 0 or pod.status.condition("PodScheduled").reason == "SchedulingGated"
    node = view.get(NODE, pod.spec.node_name) if bound_to_node(pod) and not pod.ready else None
    return node is not None and (is_silent(node) or bool(removal(node)))


def _lacks_pods(view: View, workload: Workload, pods: Sequence[Pod]) -> bool:
    """With no unready pod to show, a dump must say so itself: it may have left pods and counts out."""
    if view.omits_nothing or workload.status.condition("Available").false:
        return True
    if workload.status.condition("Available").true or not workload.status.observed_generation:
        return False
    return not workload.ready and all(pod.finished or pod.deleting for pod in pods)


def since_of(short: Shortfall) -> datetime | None:
    """When the last ready pod was lost or, while some serve, the first that is still missed."""
    workload, times = short.workload, [unready_since(pod) for pod in short.unready]
    available = workload.status.condition("Available") if workload else None
    unavailable = available.last_transition_time if available and available.false else None
    if short.serving:
        return earliest(times) or unavailable
    lost = latest(unready_since(pod) for pod in (*short.unready, *_predecessors(short)) if was_ready(pod))
    if short.wanted == 1 and unavailable:
        return earliest((unavailable, lost or earliest(times)))
    return latest((lost, earliest(times))) or unavailable


def _predecessors(short: Shortfall) -> list[Pod]:
    """Ended pods linger, so only those count that ended as the present ones were made."""
    made = earliest(map(began, short.unready))
    return [
        pod
        for pod in short.gone
        if not made or ((since := unready_since(pod)) and since > made - _AFTER_CREATION)
    ]


def has_served(short: Shortfall) -> bool:
    if short.serving or any(map(was_ready, (*short.unready, *_predecessors(short)))):
        return True
    workload = short.workload
    created = workload.metadata.creation_timestamp if workload else None
    if workload is None or created is None:
        return False
    made = earliest(map(began, short.unready))
    replaced = made is None or made - created > _FIRST_START
    if workload.resource.kind == "Deployment":
        completed = workload.status.condition("Progressing").reason == "NewReplicaSetAvailable"
        return completed and (replaced or not any(pod.restarts for pod in short.unready))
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
        since_of(short) or workload.metadata.creation_timestamp, OUTAGE
    )


def _just_made(view: View, pod: Pod) -> bool:
    return not was_ready(pod) and view.within(began(pod), OUTAGE)


def hold_of(view: View, short: Shortfall) -> timedelta:
    nodes = (view.get(NODE, name) for name in sorted({pod.spec.node_name for pod in short.unready}))
    excuses = [excuse.hold for node in nodes if node and is_down(node) and (excuse := excuse_for(view, node))]
    version = (
        view.get(CLUSTER_VERSION, "version") if short.subject.namespace.startswith("openshift-") else None
    )
    upgrade = [_UPGRADE] if version and version.update_in_progress else []
    return max((_usual_hold(view, short), *excuses, *upgrade))


def nodes_lost_at(view: View, short: Shortfall) -> datetime | None:
    """If every unready pod is on a silent node, their own state is out of date."""
    nodes = [view.get(NODE, pod.spec.node_name) for pod in short.unready]
    lost = [node.status.condition("Ready").last_transition_time for node in nodes if node and is_silent(node)]
    return earliest(lost) if len(lost) == len(nodes) else None


def _usual_hold(view: View, short: Shortfall) -> timedelta:
    if short.serving:
        return _PARTIAL
    if short.subject.kind == "Pod" and not all(map(bound_to_node, short.unready)):
        return _FIRST_START  # often somebody's experiment
    if not has_served(short) or _in_rollout(short):
        return _FIRST_START
    return (
        _COMING_UP if short.unready and all(_is_coming_up(view, short, p) for p in short.unready) else OUTAGE
    )


def _in_rollout(short: Shortfall) -> bool:
    workload = short.workload
    if workload is None or any(pod.restarts or was_ready(pod) for pod in short.unready):
        return False
    status = workload.status
    return status.current_revision != status.update_revision


def _is_coming_up(view: View, short: Shortfall, pod: Pod) -> bool:
    """It pulls its image or runs its init containers, or may be waking from zero and waiting for a node."""
    if pod.status.phase != "Pending" or pod.restarts:
        return False
    if not pod.spec.node_name:
        return not _predecessors(short) and bool(short.workload and short.workload.metadata.generation != 1)
    return not warnings(view, pod)
