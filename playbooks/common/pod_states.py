"""What one pod's status and warnings say of its past."""

import re
from datetime import datetime, timedelta

from bot.playbook import Container, ContainerStatus, Event, Pod, Probe, View, latest

_STATUS_LAG = timedelta(seconds=15)
_SHORT_RUN = timedelta(seconds=30)
_SETTLED = timedelta(minutes=10)
_STILL_CURRENT = timedelta(minutes=30)  # the kubelet thins out repeated events
_BACK_OFF = re.compile(r"back-off (?:(\d+)m)?(\d+)s", re.IGNORECASE)
_FIRST_BACK_OFF = 10


def began(pod: Pod) -> datetime | None:
    return pod.metadata.creation_timestamp or pod.status.start_time


def is_ready(pod: Pod) -> bool:
    """Also by its containers, where a dump has left out the conditions."""
    if (ready := pod.status.condition("Ready")).status:
        return ready.true
    return pod.status.phase in ("Running", "") and all(each.ready for each in pod.status.container_statuses)


def unready_since(pod: Pod) -> datetime | None:
    ready = pod.status.condition("Ready" if pod.spec.node_name or pod.statuses else "PodScheduled")
    changed = ready.last_transition_time if ready.false else None
    if changed is None:
        return latest((began(pod), *(started_at(each) for each in pod.statuses)))
    return latest((began(pod), changed - max(map(_time_backing_off, pod.statuses), default=timedelta(0))))


def _time_backing_off(status: ContainerStatus) -> timedelta:
    """Without a readiness probe, each short run counts as ready. The waits double, so they date the first."""
    waiting, last = status.state.waiting, status.last_state.terminated
    found = _BACK_OFF.match(waiting.message) if waiting else None
    if not (found and last and last.started_at and last.finished_at):
        return timedelta(0)
    seconds = int(found[1] or 0) * 60 + int(found[2]) - _FIRST_BACK_OFF
    return timedelta(seconds=max(seconds, 0) if last.finished_at - last.started_at < _SHORT_RUN else 0)


def was_ready(pod: Pod) -> bool:
    """Ready turns false when the kubelet first sees the pod, and later only if it was true in between."""
    start, since = pod.status.start_time or began(pod), unready_since(pod)
    if not (start and since and pod.status.condition("Ready").false):
        return False
    return since - start > (_SETTLED if pod.restarts else _STATUS_LAG)


def started_at(status: ContainerStatus) -> datetime | None:
    return status.state.running.started_at if status.state.running else None


def running_unready(pod: Pod) -> list[tuple[Container, ContainerStatus]]:
    """Init containers too, which come first."""
    found = (each for each in pod.statuses if each.state.running and not each.ready)
    return [(pod.spec.container(each.name) or Container(each.name), each) for each in found]


def _allowance(probe: Probe | None) -> timedelta:
    seconds = probe.initial_delay_seconds + probe.period_seconds * probe.failure_threshold if probe else 0
    return timedelta(seconds=seconds)


def _time_to_start(view: View, pod: Pod, container: Container, status: ContainerStatus) -> timedelta:
    """What its probes allow. A long delay of the liveness probe is the older way to say so."""
    ready = container.readiness_probe
    if container.startup_probe:
        # Nothing records when the startup probe passed, but readiness is probed only after that.
        failures = sum(e.times for e in warnings(view, pod, "Unhealthy") if e.message.startswith("Readiness"))
        past_it = status.started and ready and failures > ready.failure_threshold
        return _allowance(ready) if past_it else _allowance(container.startup_probe) + _allowance(ready)
    delay = container.liveness_probe.initial_delay_seconds if container.liveness_probe else 0
    return max(_allowance(ready), timedelta(seconds=delay))


def within_probes(view: View, pod: Pod) -> bool:
    """It is on its first try, and its probes still give it time."""
    since = unready_since(pod)
    for container, status in running_unready(pod):
        start = started_at(status)
        lost_since = start and since and since - start > _STATUS_LAG
        first_try = status.restart_count == 0 or (start and since and start - since < _SHORT_RUN)
        if first_try and not lost_since and view.within(start, _time_to_start(view, pod, container, status)):
            return True
    return False


def warnings(view: View, pod: Pod, *reasons: str) -> list[Event]:
    """Those that still hold, newest first."""
    found = [
        event
        for event in view.events(pod)
        if event.type != "Normal"
        and (not reasons or event.reason in reasons)
        and not (event.reason == "FailedScheduling" and pod.spec.node_name)
        and not view.older_than(event.last_seen, _STILL_CURRENT)
    ]
    return sorted(found, key=lambda event: -event.last_seen.timestamp() if event.last_seen else 0)


def state_of(pod: Pod) -> str:
    """As `kubectl get pods` would put it."""
    if pod.deleting:
        return "Terminating"
    for status in pod.statuses:
        waiting, ended = status.state.waiting, status.state.terminated
        if waiting and waiting.reason not in ("", "PodInitializing"):
            return pod.status.reason or waiting.reason.partition(":")[0]
        if ended and ended.exit_code:
            return pod.status.reason or ended.reason or "Error"
    return pod.status.reason or pod.status.phase or "not started"
