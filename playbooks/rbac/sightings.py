"""The denials that a pod's own logs report, and whether they are recent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from bot.playbook import ContainerStatus, LogLine, Pod, Unknown, View
from playbooks.rbac.grants import account_user
from playbooks.rbac.messages import ANONYMOUS, Denial, denial_in

RECENT = timedelta(minutes=15)
_STARTING = timedelta(minutes=1)
_LAST_LINES = 20
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_KLOG_TIME = re.compile(r"[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d)")
_MILD = re.compile(r"^[IW]\d{4} |^.{0,60}\b(?i:warn(?:ing)?|info|debug)\b")
_RETRIED = re.compile(
    r"[Ff]ailed to (?:list|watch)|error retrieving resource lock|creating leader election record"
)
_API_PATHS = ("/api", "/version", "/openapi", "/metrics")
_CONTROLLER_ACCOUNTS = account_user("kube-system", "")


@dataclass(frozen=True)
class Sighting:
    """One denial in one run of one container."""

    denial: Denial
    pod: Pod
    container: str
    previous: bool
    line: str
    times: int
    first: datetime | None
    last: datetime | None
    at_end: bool  # among the log's last lines
    ended_run: bool  # the run failed, and this is how its log ends
    log_end: datetime | None

    @property
    def retried(self) -> bool:
        """The client tries again within a minute, for ever."""
        return _RETRIED.search(self.line) is not None

    @property
    def requeued(self) -> bool:
        """The controller tries again for ever, at growing intervals."""
        return "Reconciler error" in self.line


def is_unhealthy(pod: Pod) -> bool:
    if pod.deleting or pod.status.phase == "Succeeded":
        return False
    if pod.status.phase == "Failed":
        owner = pod.controller
        return owner is None or owner.kind == "Job"
    for status in pod.statuses:
        if status.restart_count >= 3:
            return True
    return not pod.ready and any(s.state.running or s.restart_count for s in pod.statuses)


def is_troubled_now(view: View, pod: Pod) -> bool:
    if not is_unhealthy(pod):
        return False
    ends = [end.finished_at for s in pod.statuses if (end := s.state.terminated or s.last_state.terminated)]
    if pod.finished:
        return any(view.within(end, timedelta(hours=1)) for end in ends)
    if any(view.within(end, RECENT) for end in ends):
        return True
    # Every pod is unready while it starts, and that is no reason to read its log.
    unready_since = pod.status.condition("Ready").last_transition_time
    return not pod.ready and (
        not view.can_look_again or unready_since is None or view.held(unready_since, _STARTING)
    )


def sightings_in(view: View, pod: Pod, *, background: bool = False) -> list[Sighting]:
    return [
        sighting
        for status in pod.statuses
        for previous, failed, log in _runs(view, pod, status, background)
        for sighting in _read(pod, status.name, log, previous=previous, failed=failed)
    ]


def _runs(
    view: View, pod: Pod, status: ContainerStatus, background: bool
) -> Iterator[tuple[bool, bool, Sequence[LogLine]]]:
    """For the present run and the last: is it the previous log, did the run fail, and its lines."""

    def log(previous: bool) -> Sequence[LogLine]:
        lines = view.logs(pod, status.name, previous=previous, background=background)
        return () if isinstance(lines, Unknown) else lines

    state = status.state
    if state.running:
        yield False, False, log(False)
    end = state.terminated or status.last_state.terminated
    if background or (state.terminated and state.terminated.exit_code == 0):
        return
    if state.running and not (end and view.within(end.finished_at, RECENT)):
        return
    if end or status.restart_count:
        previous = state.terminated is None
        lines = log(previous) or (log(False) if state.waiting else ())
        message = [LogLine(end.finished_at, line) for line in end.message.splitlines()] if end else []
        yield previous, True, lines or message


def _read(
    pod: Pod, container: str, log: Sequence[LogLine], *, previous: bool, failed: bool
) -> Iterator[Sighting]:
    places: dict[Denial, list[int]] = {}
    for place, line in enumerate(log):
        if (denial := denial_in(line.text)) and (own := _as_own(denial, pod, container)):
            places.setdefault(own, []).append(place)
    for denial, found in places.items():
        line = log[found[-1]]
        lines_after = sum(not later.text[:1].isspace() for later in log[found[-1] + 1 :])
        at_end = lines_after < _LAST_LINES
        fatal = at_end and (lines_after == 0 or not _MILD.search(line.text))
        yield Sighting(
            denial,
            pod,
            container,
            previous,
            line.text,
            times=len(found),
            first=_time(log[found[0]], pod),
            last=_time(line, pod),
            at_end=at_end,
            ended_run=failed and fatal,
            log_end=_time(log[-1], pod),
        )


def _as_own(denial: Denial, pod: Pod, container: str) -> Denial | None:
    """Servers and proxies log other callers' denials, and any pod can print anything."""
    owner = pod.controller
    # The certificates of Kubernetes' own components are named after them.
    by_certificate = denial.user == f"system:{container}"
    if owner is not None and owner.kind == "Node":
        # A static pod has no service account, but the controller manager acts as one for each controller.
        borrowed = container == "kube-controller-manager" and denial.user.startswith(_CONTROLLER_ACCOUNTS)
        return denial if by_certificate or borrowed else None
    if by_certificate and pod.namespace == "kube-system":
        return denial
    if denial.user == ANONYMOUS and denial.path and not denial.path.startswith(_API_PATHS) and pod.ready:
        return None  # a server turning away a scanner or a load balancer's check
    user = account_user(pod.namespace, pod.spec.service_account_name or "default")
    return replace(denial, user=denial.user or user) if denial.user in ("", user, ANONYMOUS) else None


def _time(line: LogLine, pod: Pod) -> datetime | None:
    """Logs saved without the kubelet's timestamps often carry their own."""
    if line.time:
        return line.time
    created = pod.metadata.creation_timestamp
    try:
        if (klog := _KLOG_TIME.match(line.text)) and created:
            year = created.year + (int(klog[1]) < created.month)
            return datetime.fromisoformat(f"{year}-{klog[1]}-{klog[2]}T{klog[3]}Z")
        if iso := _ISO_TIME.search(line.text, 0, 80):
            moment = datetime.fromisoformat(iso[0])
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError:
        pass
    return None
