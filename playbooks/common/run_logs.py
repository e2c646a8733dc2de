"""The log of a container's last run."""

from datetime import timedelta

from bot.playbook import ContainerStatus, LogLine, Pod, Unknown, View

_NO_LOG = ("unable to retrieve container logs", "failed to try resolving symlinks")
_BEFORE_THE_END = timedelta(minutes=15)


def last_lines(view: View, pod: Pod, status: ContainerStatus) -> list[str]:
    """What the last run said towards its end, then its termination message."""
    end = status.state.terminated or status.last_state.terminated
    running = status.state.running
    ended = (end.finished_at if end else None) or (running.started_at if running else None)
    log = ended_run(view, pod, status)
    earliest = ended - _BEFORE_THE_END if ended else None
    lines = [line.text for line in log if not (earliest and line.time and line.time < earliest)]
    return [*lines, *(end.message.splitlines() if end else ())]


def ended_run(view: View, pod: Pod, status: ContainerStatus) -> list[LogLine]:
    # Until the container starts again, its current log is that of the run that ended.
    state = status.state
    order = (False, True) if state.terminated else (True,) if state.running else (True, False)
    return next((log for previous in order if (log := _read(view, pod, status, previous))), [])


def current_run(view: View, pod: Pod, status: ContainerStatus) -> list[LogLine]:
    return _read(view, pod, status, previous=False)


def _read(view: View, pod: Pod, status: ContainerStatus, previous: bool) -> list[LogLine]:
    log = view.logs(pod, status.name, previous=previous)
    return [] if isinstance(log, Unknown) or not log or log[0].text.startswith(_NO_LOG) else list(log)
