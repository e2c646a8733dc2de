"""What a container's last words say it could not reach, and whether that is a workload in trouble."""

import re
from collections.abc import Iterator, Sequence

from bot.diagnosis.interface import View
from bot.model.findings import Excerpt
from bot.model.kinds import DEPLOYMENT, STATEFUL_SET
from bot.model.refs import Ref
from playbooks.common.workloads import pods_of
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import restarting_in

LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\])"
_UNREACHABLE = re.compile(
    r"connection (?:to \S+ )?refused|no such host|i/o timeout|no route to host|ECONNREFUSED|ENOTFOUND"
    r"|UnknownHostException|could not (?:connect to|translate host)|can't connect to",
    re.IGNORECASE,
)
_NAME = r"([a-z][a-z0-9.-]{0,252})"
_HOST = re.compile(
    rf"(?<![\w.-]){_NAME}(?:/[\d.]+)?:\d{{2,5}}\b"
    rf"|(?:lookup|ENOTFOUND|UnknownHostException:|host name|server at|server on) \\?[\"']?{_NAME}"
)
_SERVICE_SUFFIX = re.compile(r"-(?:headless|hl|service|svc)$")
_MOST_HOSTS = 5


def cannot_reach(line: str) -> bool:
    """Something outside the pod."""
    return bool(_UNREACHABLE.search(line)) and not re.search(LOOPBACK, line)


def failing_dependencies(loop: Loop, excerpts: Sequence[Excerpt]) -> tuple[Ref, ...]:
    """The log only names a host. That the workload of that name is down comes from its pods."""
    lines = [line for excerpt in excerpts for line in excerpt.lines if cannot_reach(line)]
    hosts = dict.fromkeys(found[1] or found[2] for line in lines for found in _HOST.finditer(line))
    named = dict.fromkeys(
        ref for host in list(hosts)[:_MOST_HOSTS] for ref in _namesakes(host, loop.subject.namespace)
    )
    return tuple(ref for ref in named if ref != loop.subject and _is_down(loop.view, ref))


def dependency_evidence(failing: Sequence[Ref]) -> list[str]:
    return [f"It cannot reach a host named like {ref}, which has no working pod" for ref in failing]


def _namesakes(host: str, home: str) -> Iterator[Ref]:
    labels = host.rstrip(".").split(".")
    if "svc" in labels:
        labels = labels[: labels.index("svc")]
    if len(labels) > 1 and re.search(r"-\d+$", labels[0]):
        labels = [labels[0].rpartition("-")[0], *labels[2:]]  # one pod of a StatefulSet, then its Service
    if len(labels) in (1, 2):
        namespace = labels[1] if labels[1:] else home
        for name in (labels[0], _SERVICE_SUFFIX.sub("", labels[0])):
            yield from (kind.ref(name, namespace) for kind in (STATEFUL_SET, DEPLOYMENT))


def _is_down(view: View, workload: Ref) -> bool:
    """A pod that is ready between two crashes does not count as working."""
    pods = [pod for pod in pods_of(view, workload) if not pod.finished]
    return bool(pods) and all(not pod.ready or any(restarting_in(view, pod)) for pod in pods)
