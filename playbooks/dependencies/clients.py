"""The workloads that fail now, and whose logs say that a call is the reason."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from bot.playbook import (
    NODE,
    POD,
    ContainerStatus,
    Excerpt,
    Index,
    Job,
    Link,
    Need,
    Pod,
    Ref,
    Severity,
    View,
    earliest,
    listing,
    parent_of,
    pods_of,
    shorten,
    troubled,
    working,
    workload_of,
)
from playbooks.common.cluster_network import DNS_CACHE, NETWORK_PLUGIN, SERVICE_PROXY, agents_on
from playbooks.common.nodes import is_silent
from playbooks.common.obstacles import Obstacle, obstacle
from playbooks.common.recovery import LOOP_RESTARTS, RECENT, in_doubt, last_end, run_length, unready_since
from playbooks.common.run_logs import current_run, last_lines
from playbooks.common.services import served_by

_MOST_WORKLOADS = 100  # each costs a log
_MOST_PODS = 2
_STARTING = timedelta(minutes=1)
_OUTAGE = timedelta(minutes=2)
_FIRST_START = timedelta(minutes=5)
_JOB_MATTERS = timedelta(hours=1)


class Client(Struct, frozen=True):
    subject: Ref
    pod: Pod
    container: str
    obstacle: Obstacle
    since: datetime | None
    due: bool  # it has failed for long enough to alert

    @property
    def excerpt(self) -> Excerpt:
        lines = tuple(shorten(line.strip(), 500) for line in self.obstacle.error.lines[-1:])
        return Excerpt(self.pod.namespace, f"{self.pod.name}/{self.container} log", lines)


def may_be_failing(pod: Pod) -> bool:
    if pod.deleting or pod.status.phase == "Succeeded" or pod.status.reason:
        return False
    if pod.ready:
        return any(_had_short_runs(status) for status in pod.statuses)
    return any(not status.ready and (status.state.running or last_end(status)) for status in pod.statuses)


def _had_short_runs(status: ContainerStatus) -> bool:
    if status.restart_count < LOOP_RESTARTS or not status.state.running:
        return False
    return (run_length(last_end(status)) or timedelta(0)) < RECENT


_FAILING = Index(POD, lambda pod: [True] if may_be_failing(pod) else [], only=troubled)


def failing_clients(view: View) -> list[Client]:
    """One for each workload."""
    by_workload: dict[Ref, list[Pod]] = {}
    for pod in view.lookup(_FAILING, True):
        if any(_failing_containers(view, pod)) and not _on_lost_node(view, pod):
            by_workload.setdefault(workload_of(view, pod), []).append(pod)
    newest = sorted(by_workload, key=lambda ref: _created(by_workload[ref][0]), reverse=True)[
        :_MOST_WORKLOADS
    ]
    found = (next(_clients(view, subject, by_workload[subject]), None) for subject in sorted(newest))
    return [each for each in found if each]


def _on_lost_node(view: View, pod: Pod) -> bool:
    """Its status is stale, and its log cannot be read."""
    node = view.get(NODE, pod.spec.node_name)
    return node is not None and is_silent(node)


def _clients(view: View, subject: Ref, pods: Sequence[Pod]) -> Iterator[Client]:
    for pod in sorted(pods, key=_created, reverse=True)[:_MOST_PODS]:
        if pod.finished and _created(pod) < max(map(_created, pods_of(view, subject)), default=0):
            continue  # a later run speaks for it
        for status in _failing_containers(view, pod):
            log = last_lines(view, pod, status) if last_end(status) else []
            if status.state.running and not status.ready and not (log and in_doubt(view, status)):
                log = [line.text for line in current_run(view, pod, status)] or log
            if found := obstacle(view, pod, log):
                end = last_end(status)
                since = unready_since(pod) or (end.finished_at if end else None)
                yield Client(subject, pod, status.name, found, since, _is_due(view, pod, status))


def _failing_containers(view: View, pod: Pod) -> Iterator[ContainerStatus]:
    for status in pod.statuses:
        end = last_end(status)
        if not status.state.running and not _crashed(status):
            continue
        if pod.finished:
            if (
                end
                and end.exit_code
                and _job_failed(view, pod)
                and view.within(end.finished_at, _JOB_MATTERS)
            ):
                yield status
        elif status.ready:
            if in_doubt(view, status):
                yield status
        elif end or _stays_unready(view, pod, status):
            yield status


def _stays_unready(view: View, pod: Pod, status: ContainerStatus) -> bool:
    """A pod that only misses a probe or two is not worth a request."""
    running, since = status.state.running, unready_since(pod)
    if not (running and view.held(running.started_at, _STARTING)):
        return False
    return since is None or not view.can_look_again or view.held(since, _STARTING)


def _crashed(status: ContainerStatus) -> bool:
    end, waiting = last_end(status), status.state.waiting
    if end is None or end.reason == "OOMKilled":
        return False
    return waiting.reason == "CrashLoopBackOff" if waiting else end.exit_code != 0


def _job_failed(view: View, pod: Pod) -> bool:
    job = view.resolve(parent_of(pod))
    return isinstance(job, Job) and job.status.condition("Failed").true


def _is_due(view: View, pod: Pod, status: ContainerStatus) -> bool:
    if pod.finished or status.restart_count >= LOOP_RESTARTS:
        return True
    since, born = unready_since(pod), pod.status.start_time or pod.metadata.creation_timestamp
    served_before = since is not None and born is not None and since - born > _FIRST_START
    return served_before and view.held(since, _OUTAGE)


def _created(pod: Pod) -> float:
    created = pod.metadata.creation_timestamp
    return created.timestamp() if created else 0


class Clients(Struct, frozen=True):
    """Those that fail on one thing."""

    view: View
    members: Sequence[Client]

    @property
    def lead(self) -> Client:
        return self.members[0]

    @property
    def names(self) -> str:
        return listing((each.subject.qualified_name for each in self.members), 4)

    @property
    def since(self) -> datetime | None:
        return earliest(each.since for each in self.members)

    @property
    def hold(self) -> timedelta | None:
        return timedelta(0) if any(each.due for each in self.members) else None

    @property
    def severity(self) -> Severity:
        serving = (
            each for each in self.members if each.subject.kind in ("Deployment", "StatefulSet", "DaemonSet")
        )
        down = any(not any(pod.ready for pod in pods_of(self.view, each.subject)) for each in serving)
        return "critical" if down else "warning"

    @property
    def excerpts(self) -> tuple[Excerpt, ...]:
        return tuple(each.excerpt for each in self.members[:3])

    @property
    def effects(self) -> tuple[Link, ...]:
        """For findings about them that do not read the log themselves, such as a failed Job's."""
        return tuple(Link(working(each.subject), each.obstacle.sentence) for each in self.members)

    @property
    def passage(self) -> tuple[Link, ...]:
        """Denied by a policy. Clients still back off once that is mended, and must not open a new incident."""
        needs = (Need("passage", each.subject.slashed) for each in self.members)
        return tuple(Link(need, "Its callers were blocked by that policy.") for need in needs)

    @property
    def agents_just_back(self) -> tuple[Ref, ...]:
        """For the same reason."""
        nodes = sorted({each.pod.spec.node_name for each in self.members})
        roles = (DNS_CACHE, SERVICE_PROXY, NETWORK_PLUGIN)
        agents = [pod for node in nodes for role in roles for pod in agents_on(self.view, node, role)]
        back = (pod for pod in agents if served_by(self.view, pod.ref, [pod]).just_up)
        return tuple(dict.fromkeys(workload_of(self.view, pod) for pod in back))

    @property
    def only_node(self) -> str:
        nodes = {each.pod.spec.node_name for each in self.members}
        return nodes.pop() if len(nodes) == 1 else ""
