"""Which containers are restarting now, as opposed to having restarted once upon a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.playbook import NODE, Container, ContainerStatus, Pod, Terminated, View
from playbooks.common.recovery import LOOP_RESTARTS as LOOP_RESTARTS
from playbooks.common.recovery import RECENT, last_end, run_length

_STABLE_RUN = timedelta(days=1)
_REBOOT = timedelta(minutes=10)
_BETWEEN_RUNS = ("CrashLoopBackOff", "RunContainerError")


@dataclass(frozen=True)
class Restarting:
    """One container of one pod, and how its last run ended."""

    pod: Pod
    status: ContainerStatus
    container: Container
    last: Terminated | None

    @property
    def name(self) -> str:
        return self.status.name

    @property
    def is_init(self) -> bool:
        return any(status is self.status for status in self.pod.status.init_container_statuses)

    @property
    def is_sidecar(self) -> bool:
        return self.container.restart_policy == "Always" and self.is_init

    @property
    def label(self) -> str:
        role = "sidecar" if self.is_sidecar else "init container" if self.is_init else "container"
        return f"{role} {self.name}"

    @property
    def down(self) -> bool:
        return self.status.state.running is None

    @property
    def ended(self) -> datetime | None:
        running = self.status.state.running
        return (self.last.finished_at if self.last else None) or (running.started_at if running else None)

    @property
    def survived(self) -> timedelta | None:
        return run_length(self.last)

    @property
    def never_started(self) -> bool:
        return self.last is not None and self.last.reason in ("StartError", "ContainerCannotRun")

    @property
    def lost_by_node(self) -> bool:
        """The runtime did not see it end, as after a reboot."""
        return self.last is not None and self.last.reason in ("Unknown", "ContainerStatusUnknown")


def has_restarted(pod: Pod) -> bool:
    for status in pod.statuses:
        if status.restart_count >= LOOP_RESTARTS or _backing_off(status):
            return not pod.finished and not pod.deleting
    return False


def restarting_in(view: View, pod: Pod) -> Iterator[Restarting]:
    for status in pod.statuses:
        container = pod.spec.container(status.name) or Container(status.name)
        found = Restarting(pod, status, container, last_end(status))
        if _backing_off(status) or (status.restart_count >= LOOP_RESTARTS and _still_failing(view, found)):
            yield found


def one_off(view: View, found: Restarting) -> bool:
    """A restart that a reboot explains, or the first after a long run, says nothing of a loop."""
    if found.down:
        return False
    if found.lost_by_node or (found.status.ready and (found.survived or timedelta(0)) > _STABLE_RUN):
        return True
    node = view.get(NODE, found.pod.spec.node_name)
    if node is None or not node.ready or found.last is None:
        return False
    joined, back = node.metadata.creation_timestamp, node.status.condition("Ready").last_transition_time
    started, ended = found.last.started_at, found.ended
    if not (joined and back and started and ended):
        return False
    return joined + _REBOOT < back and started < back and abs(back - ended) <= _REBOOT


def _backing_off(status: ContainerStatus) -> bool:
    return status.state.waiting is not None and status.state.waiting.reason in _BETWEEN_RUNS


def _still_failing(view: View, found: Restarting) -> bool:
    state = found.status.state
    if state.waiting:
        return False  # held up by its image, its configuration or an init container
    runs_once = not found.is_sidecar and (found.is_init or found.pod.spec.restart_policy != "Always")
    if runs_once and state.terminated and state.terminated.exit_code == 0:
        return False
    return view.within(found.ended, RECENT)
