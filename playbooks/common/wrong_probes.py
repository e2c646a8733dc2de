"""Signs that a probe could not pass however long it waited."""

import re
from collections.abc import Sequence

from msgspec import Struct

from bot.playbook import Container, Pod, Probe
from playbooks.common.listeners import listens_elsewhere
from playbooks.common.probe_failures import Failures, Outcome
from playbooks.common.probes import port_of

_CONTROLLER_HEALTH_PORTS = (8081, 9440)  # controller-runtime's
_GRPC_NAME = re.compile(r"grpc(?!-?web)|h2c")
_HTTP_NAME = re.compile(r"http(?!2)|web|metrics|admin")


class FailingProbe(Struct, frozen=True):
    """Any of a container's three probes."""

    pod: Pod
    container: Container
    probe: Probe | None
    failures: Failures
    never_passed: bool = False  # in this run, or the one that was killed
    passed_for_long: bool = False
    was_ready: bool = False  # the readiness probe passes while this one fails


def misdirection(failing: FailingProbe, log: Sequence[str]) -> str:
    """What is wrong with the probe, if anything shows it. `log` is that of the run that it fails in."""
    if reason := failing.failures.rejection:
        return reason
    if failing.probe is None or failing.passed_for_long:
        return ""
    port = port_of(failing.probe, failing.container)
    if port is None:
        return ""
    if reason := _other_protocol(failing, failing.probe, port):
        return reason
    if failing.failures.usual in (Outcome.CLOSED, None) and not _is_controllers_check(failing):
        return _other_port(failing, failing.probe, port, log)
    return ""


def _other_protocol(failing: FailingProbe, probe: Probe, port: int | str) -> str:
    container, usual = failing.container, failing.failures.usual
    names = {each.container_port: each.name for each in container.ports}
    name = names.get(port, "") if isinstance(port, int) else ""
    ready = container.readiness_probe
    same_port = ready if ready and port_of(ready, container) == port else None
    if probe.grpc and usual in (Outcome.CLOSED, Outcome.DROPPED):
        for_grpc = [number for number, each in names.items() if _GRPC_NAME.search(each)]
        if for_grpc and port not in for_grpc and _HTTP_NAME.match(name):
            return f"it makes a gRPC call to port {port} ({name}), while the gRPC port is {for_grpc[0]}"
        if same_port and not same_port.grpc and failing.was_ready:
            return f"port {port} is open, but does not answer gRPC without TLS"
    dropped = failing.failures.once_listening is Outcome.DROPPED and failing.failures.often(Outcome.DROPPED)
    unanswered = dropped or (usual is Outcome.SLOW and failing.never_passed)
    if probe.http_get and unanswered and (_GRPC_NAME.match(name) or (same_port and same_port.grpc)):
        return f"it makes an HTTP call to port {port}, which serves gRPC"
    # A mesh's proxy also hangs up, for as long as the container behind it is starting.
    spec = failing.pod.spec
    alone = len(spec.containers) == 1 and not any(c.restart_policy for c in spec.init_containers)
    if dropped and failing.never_passed and (alone or failing.was_ready):
        return (
            f"port {port} hangs up on it without an answer, as one that expects TLS or another protocol does"
        )
    return ""


def _other_port(failing: FailingProbe, probe: Probe, port: int | str, log: Sequence[str]) -> str:
    container = failing.container
    declared = [each.container_port for each in container.ports]
    if failing.was_ready and container.readiness_probe:
        answering = port_of(container.readiness_probe, container)
        if answering == port:
            return ""
        if answering and (port not in declared or failing.never_passed):
            return f"it calls port {port}, while the readiness probe passes on port {answering}"
    if declared and port not in declared:
        return f"it calls port {port}, while the container declares {', '.join(map(str, declared))}"
    if other := listens_elsewhere(log, probe, port, declared):
        return f"it calls port {port}, while the container's log says that it listens on {other}"
    return ""


def _is_controllers_check(failing: FailingProbe) -> bool:
    """Ports need not be declared, and a controller's health port seldom is."""
    container = failing.container
    calls = [
        (each.http_get.path, each.http_get.port)
        for each in (container.liveness_probe, container.readiness_probe)
        if each and each.http_get
    ]
    return any(calls == [("/healthz", port), ("/readyz", port)] for port in _CONTROLLER_HEALTH_PORTS)
