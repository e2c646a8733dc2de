"""Signs that a probe could not pass however long it waited."""

import re
from collections.abc import Sequence

from bot.playbook import Probe
from playbooks.restarts.listeners import listens_elsewhere
from playbooks.restarts.probe_failures import Outcome
from playbooks.restarts.probe_kills import ProbeKill
from playbooks.restarts.probes import port_of

_CONTROLLER_HEALTH_PORTS = (8081, 9440)  # controller-runtime's
_GRPC_NAME = re.compile(r"grpc(?!-?web)|h2c")
_HTTP_NAME = re.compile(r"http(?!2)|web|metrics|admin")


def misdirection(kill: ProbeKill, log: Sequence[str]) -> str:
    """What is wrong with the probe, if anything shows it. `log` is that of the run that was killed."""
    if reason := kill.failures.rejection:
        return reason
    if kill.probe is None or kill.passed_for_long:
        return ""
    port = port_of(kill.probe, kill.member.container)
    if port is None:
        return ""
    if reason := _other_protocol(kill, kill.probe, port):
        return reason
    if kill.failures.usual in (Outcome.CLOSED, None) and not _is_controllers_check(kill):
        return _other_port(kill, kill.probe, port, log)
    return ""


def _other_protocol(kill: ProbeKill, probe: Probe, port: int | str) -> str:
    container, usual = kill.member.container, kill.failures.usual
    names = {each.container_port: each.name for each in container.ports}
    name = names.get(port, "") if isinstance(port, int) else ""
    ready = container.readiness_probe
    same_port = ready if ready and port_of(ready, container) == port else None
    if probe.grpc and usual in (Outcome.CLOSED, Outcome.DROPPED):
        for_grpc = [number for number, each in names.items() if _GRPC_NAME.search(each)]
        if for_grpc and port not in for_grpc and _HTTP_NAME.match(name):
            return f"it makes a gRPC call to port {port} ({name}), while the gRPC port is {for_grpc[0]}"
        if same_port and not same_port.grpc and kill.was_ready and kill.at_first_chance:
            return f"port {port} is open, but does not answer gRPC without TLS"
    dropped = kill.failures.once_listening is Outcome.DROPPED and kill.failures.often(Outcome.DROPPED)
    unanswered = dropped or (usual is Outcome.SLOW and kill.at_first_chance)
    if probe.http_get and unanswered and (_GRPC_NAME.match(name) or (same_port and same_port.grpc)):
        return f"it makes an HTTP call to port {port}, which serves gRPC"
    # A mesh's proxy also hangs up, for as long as the container behind it is starting.
    spec = kill.member.pod.spec
    alone = len(spec.containers) == 1 and not any(c.restart_policy for c in spec.init_containers)
    if dropped and kill.at_first_chance and (alone or kill.was_ready):
        return (
            f"port {port} hangs up on it without an answer, as one that expects TLS or another protocol does"
        )
    return ""


def _other_port(kill: ProbeKill, probe: Probe, port: int | str, log: Sequence[str]) -> str:
    container = kill.member.container
    declared = [each.container_port for each in container.ports]
    if kill.was_ready and container.readiness_probe:
        answering = port_of(container.readiness_probe, container)
        if answering == port:
            return ""
        if answering and (port not in declared or kill.at_first_chance):
            return f"it calls port {port}, while the readiness probe passes on port {answering}"
    if declared and port not in declared:
        return f"it calls port {port}, while the container declares {', '.join(map(str, declared))}"
    if other := listens_elsewhere(log, probe, port, declared):
        return f"it calls port {port}, while the container's log says that it listens on {other}"
    return ""


def _is_controllers_check(kill: ProbeKill) -> bool:
    """Ports need not be declared, and a controller's health port seldom is."""
    container = kill.member.container
    calls = [
        (each.http_get.path, each.http_get.port)
        for each in (container.liveness_probe, container.readiness_probe)
        if each and each.http_get
    ]
    return any(calls == [("/healthz", port), ("/readyz", port)] for port in _CONTROLLER_HEALTH_PORTS)
