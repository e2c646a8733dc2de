"""What a StatefulSet needs besides a patch: it replaces no pod while any of them is not ready."""

from datetime import timedelta

from bot.playbook import Change, Pod, Workload
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import restarting_in

_RECENT = timedelta(minutes=15)
_USUAL_START = timedelta(minutes=5)


def looping_pods(loop: Loop) -> list[Pod]:
    """Lowest ordinal first, since a pod is made again only once all before it are ready.

    It goes by restarts and not by readiness, which comes and goes in a loop.
    """
    looping = [
        pod for pod in loop.pods if any(restarting_in(loop.view, pod)) or _between_back_offs(loop, pod)
    ]
    return sorted(looping, key=lambda pod: (len(pod.name), pod.name))


def otherwise_unready(loop: Loop) -> list[Pod]:
    """They would hold up the rollout, and may be recovering their data, so they are not evicted."""
    looping = {pod.name for pod in looping_pods(loop)}
    return [
        pod
        for pod in loop.pods
        if pod.name not in looping
        and not pod.ready
        and loop.view.older_than(
            pod.status.condition("Ready").last_transition_time or pod.metadata.creation_timestamp,
            _USUAL_START,
        )
    ]


def explicit_partition(workload: Workload) -> list[Change]:
    """With no `rollingUpdate` at all, the controller gives any evicted pod but the last its old template again."""
    strategy = workload.spec.update_strategy
    if workload.desired > 1 and strategy and strategy.rolling_update is None:
        return [Change("/spec/updateStrategy/rollingUpdate", None, {"partition": 0})]
    return []


def _between_back_offs(loop: Loop, pod: Pod) -> bool:
    """The first back-off leads to the second restart, one short of what counts as a loop while it runs."""
    ends = (each.last_state.terminated for each in pod.statuses if each.restart_count > 1)
    return any(end and loop.view.within(end.finished_at, _RECENT) for end in ends)
