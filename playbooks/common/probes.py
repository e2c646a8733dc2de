"""Reading a probe: what it calls, and how long it tolerates failure."""

import re

from bot.playbook import Container, Probe, Tuning, matches_any

# By the last part of the image's name.
_READINESS_PATHS = {
    "*service-catalog": "/healthz/ready",
    "kube-apiserver": "/readyz",
    "metrics-server": "/readyz",
    "prometheus": "/-/ready",
    "alertmanager": "/-/ready",
    "pushgateway": "/-/ready",
    "thanos": "/-/ready",
}
_SHELL = re.compile(r"^\S*sh(?: -\w+)+ (?:exec )?")


def tolerance(probe: Probe) -> int:
    """Seconds of failure before the kubelet acts."""
    return probe.failure_threshold * probe.period_seconds


def port_of(probe: Probe, container: Container) -> int | str | None:
    endpoint = probe.http_get or probe.tcp_socket or probe.grpc
    if endpoint is None:
        return None
    return next((p.container_port for p in container.ports if p.name == endpoint.port), endpoint.port)


def target(probe: Probe) -> str:
    if probe.http_get:
        return f"{probe.http_get.path.partition('?')[0] or '/'} on port {probe.http_get.port}"
    endpoint = probe.tcp_socket or probe.grpc
    return f"port {endpoint.port}" if endpoint else "a command"


def described(probe: Probe) -> str:
    return (
        f"{target(probe)}, initialDelaySeconds {probe.initial_delay_seconds}, "
        f"timeoutSeconds {probe.timeout_seconds}, periodSeconds {probe.period_seconds}, "
        f"failureThreshold {probe.failure_threshold}"
    )


def shares_probes(container: Container) -> bool:
    """An open port says nothing of dependencies, so two TCP probes do not count."""
    live, ready = container.liveness_probe, container.readiness_probe
    return bool(live and ready and not live.tcp_socket and same_check(live, ready, container))


def same_check(one: Probe, other: Probe, container: Container) -> bool:
    return _check(one, container) == _check(other, container)


def _check(probe: Probe, container: Container) -> tuple[str, int | str | None, str]:
    port = port_of(probe, container)
    if probe.http_get:
        return "http", port, probe.http_get.path.strip("/")
    if probe.grpc:
        return "grpc", port, probe.grpc.service or ""
    if probe.exec:
        return "exec", None, _SHELL.sub("", " ".join(" ".join(probe.exec.command).split()))
    return "tcp", port, ""


def readiness_path(container: Container, tuning: Tuning) -> str | None:
    """The path that this image serves for readiness, if it is known and not the one in use."""
    probe = container.readiness_probe
    if probe is None or probe.http_get is None:
        return None
    folder, slash, tagged = container.image.partition("@")[0].rpartition("/")
    name = tagged.partition(":")[0]
    spellings = (container.image, folder + slash + name, name)
    known = [
        *(
            p
            for pattern, p in tuning.readiness_paths.items()
            if any(matches_any(s, [pattern]) for s in spellings)
        ),
        *(p for pattern, p in _READINESS_PATHS.items() if matches_any(name, [pattern])),
    ]
    return known[0] if known and not probe.http_get.path.endswith(known[0]) else None
