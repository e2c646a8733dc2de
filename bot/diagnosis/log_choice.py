"""Which pod, container and run has the log that tells most."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from bot.model.objects.pods import ContainerStatus, Pod

_RECENT = timedelta(minutes=15)
_NEVER = datetime.min.replace(tzinfo=UTC)


def telling_pods(pods: Sequence[Pod], now: datetime) -> list[Pod]:
    """The most telling first. Of finished pods only a Job's newest competes: the others are history."""
    by_age = sorted(pods, key=lambda pod: (pod.metadata.creation_timestamp or _NEVER, pod.name), reverse=True)
    last_run = next((p for p in by_age if p.finished and p.controller and p.controller.kind == "Job"), None)

    def rank(pod: Pod) -> tuple[bool, bool, int]:
        counts = not pod.deleting and (not pod.finished or pod is last_run)
        trouble = max((_trouble(status, now) for status in pod.statuses), default=0)
        return any(map(has_run, pod.statuses)), counts, trouble

    return sorted(by_age, key=rank, reverse=True)


def telling_container(pod: Pod, now: datetime, default: str = "") -> ContainerStatus | None:
    """The one in most trouble, else the default one, else the first. None if none has run."""
    order = [default, *(each.name for each in (*pod.spec.containers, *reversed(pod.spec.init_containers)))]
    started = {status.name: status for status in pod.statuses if has_run(status)}
    statuses = (started[name] for name in order if name in started)
    return max(statuses, key=lambda status: _trouble(status, now), default=None)


def has_run(status: ContainerStatus) -> bool:
    return bool(status.state.running or status.state.terminated or status.last_state.terminated)


def previous_run_tells(status: ContainerStatus, now: datetime) -> bool:
    """A run that has just ended still counts as the current one until the next is due."""
    ending = status.last_state.terminated
    if ending is None or status.state.terminated:
        return False
    return bool(status.state.waiting) or now - (ending.finished_at or _NEVER) < _RECENT


def _trouble(status: ContainerStatus, now: datetime) -> int:
    if ending := status.state.terminated:
        return 3 if ending.exit_code else 0
    if previous_run_tells(status, now):
        return 2 if status.ready else 3
    return 1 if status.state.running and not status.ready else 0
