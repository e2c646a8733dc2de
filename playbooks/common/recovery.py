"""Whether a container that has restarted is over it, or only between two crashes."""

from datetime import datetime, timedelta

from bot.playbook import ContainerStatus, Pod, Terminated, View

LOOP_RESTARTS = 3
RECENT = timedelta(minutes=15)
_MARGIN = timedelta(seconds=30)


def last_end(status: ContainerStatus) -> Terminated | None:
    return status.state.terminated or status.last_state.terminated


def run_length(run: Terminated | None) -> timedelta | None:
    # A container that never started is dated 1970.
    if run and run.started_at and run.finished_at and run.started_at.year > 1970:
        return max(run.finished_at - run.started_at, timedelta(0))
    return None


def outlasted(view: View, status: ContainerStatus) -> bool:
    """It is ready, and has run for more than twice as long as the last time."""
    running, last = status.state.running, last_end(status)
    if not (status.ready and running and last):
        return False
    return view.older_than(running.started_at, 2 * (run_length(last) or timedelta(0)) + _MARGIN)


def works(view: View, pod: Pod) -> bool:
    """A pod that is ready between two crashes does not count."""
    return pod.ready and not any(in_doubt(view, status) for status in pod.statuses)


def in_doubt(view: View, status: ContainerStatus) -> bool:
    running = status.state.running
    if status.restart_count < LOOP_RESTARTS or running is None:
        return False
    return view.within(running.started_at, RECENT) and not outlasted(view, status)


def unready_since(pod: Pod) -> datetime | None:
    """A pod that waits for a node has no Ready condition yet."""
    ready = pod.status.condition("Ready")
    if not ready.status and pod.status.phase == "Pending":
        return pod.metadata.creation_timestamp
    return ready.last_transition_time if ready.false else None
