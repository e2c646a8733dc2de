"""Whether a workload is short of ready pods."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct

from bot.playbook import (
    NODE,
    Pod,
    Ref,
    View,
    Workload,
    earliest,
    pods_of,
)
from playbooks.common.nodes import bound_to_node, is_silent, removal
from playbooks.common.pod_states import (
    began,
    is_ready,
    running_unready,
    state_of,
    unready_since,
)

_AFTER_CREATION = timedelta(seconds=30)
_OTHER_MOMENT = timedelta(days=7)


class Shortfall(Struct, frozen=True):
    subject: Ref
    workload: Workload | None  # None for a bare pod, another kind of owner, or one that a dump lacks
    wanted: int
    ready: Sequence[Pod]
    unready: Sequence[Pod]  # longest first, without those that have ended or are leaving
    gone: Sequence[Pod]
    serving: int

    @property
    def just_gone(self) -> list[Pod]:
        """Ended pods linger, so only those count that ended as the present ones were made."""
        made = earliest(map(began, self.unready))
        return [
            pod
            for pod in self.gone
            if not made or ((since := unready_since(pod)) and since > made - _AFTER_CREATION)
        ]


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
        if all(_is_stale_glimpse(view, pod) for pod in unready):
            return None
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


def _is_stale_glimpse(view: View, pod: Pod) -> bool:
    """Pods go with their node. So an old pod whose node a dump does not list was recorded at an earlier
    moment than the rest, and if it shows nothing wrong it may just have been starting then."""
    if view.omits_nothing or pod.status.phase != "Pending" or view.events(pod):
        return False
    if not pod.spec.node_name or not view.missing(NODE, pod.spec.node_name):
        return False
    untouched = state_of(pod) in ("Pending", "ContainerCreating") and not running_unready(pod)
    return untouched and view.older_than(began(pod), _OTHER_MOMENT)


def _lacks_pods(view: View, workload: Workload, pods: Sequence[Pod]) -> bool:
    """With no unready pod to show, a dump must say so itself: it may have left pods and counts out."""
    if view.omits_nothing or workload.status.condition("Available").false:
        return True
    if workload.status.condition("Available").true or not workload.status.observed_generation:
        return False
    return not workload.ready and all(pod.finished or pod.deleting for pod in pods)
