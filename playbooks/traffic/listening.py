"""What shows that a pod listens on another port than a Service's target. Declaring a port is optional."""

import json
import re

from bot.playbook import Excerpt, ManagedObject, Pod, Unknown, View, workload_of

_LISTENS = re.compile(
    r"\b(?:listen(?:ing|s)?|serving|running|started|starting|bound)\b.{0,60}?"
    r"(?:(?:\s|\*|\]|::|0\.0\.0\.0|localhost|127\.0\.0\.1|\+|\"):|\bport(?:\(s\))?\W{1,3})(\d{2,5})\b(?![:.]\d)",
    re.IGNORECASE,
)
_SIDE_NAME = re.compile(
    r"metric|prom|health|admin|manage|mgmt|status|probe|debug|monitor|live|read|jmx", re.I
)
_SIDE_NUMBERS = {6060, 8081, 9090, 9091, 9100, 9102, 9113, 9404, 9440, 10254, 15020, 15021, 15090}


def is_side_port(name: str, number: int) -> bool:
    """One for health checks or metrics, which says nothing of where the program serves."""
    return bool(_SIDE_NAME.search(name)) if name else number in _SIDE_NUMBERS


def probed_ports(pod: Pod) -> set[int]:
    """The pod is ready, so something answers on these over TCP."""
    found = set()
    for container in pod.spec.containers if pod.ready else ():
        numbers: dict[int | str, int] = {port.name: port.container_port for port in container.ports}
        for probe in filter(None, (container.readiness_probe, container.liveness_probe)):
            if endpoint := probe.http_get or probe.tcp_socket or probe.grpc:
                found.add(numbers.get(endpoint.port, endpoint.port))
    return {each for each in found if isinstance(each, int)}


def announcements(view: View, pod: Pod, target: int) -> dict[int, Excerpt] | None:
    """The ports that its logs say it listens on. None if they mention the target at all."""
    found = {}
    for container in pod.spec.containers:
        log = view.logs(pod, container.name, background=True)
        for line in () if isinstance(log, Unknown) else log:
            if re.search(rf"(?:[:=]|port\W{{1,6}}){target}\b", line.text, re.IGNORECASE):
                return None
            said = _LISTENS.search(line.text)
            if said and not _SIDE_NAME.search(line.text[said.start() :].replace("ready", "")):
                found[int(said[1])] = Excerpt(pod.namespace, f"{pod.name}/{container.name}", (line.text,))
    return found


def is_configured(view: View, pod: Pod, number: int) -> bool:
    """The number is somewhere in the containers' settings, so the program may well listen on it."""
    workload = view.resolve(workload_of(view, pod))
    whole = view.whole(workload) if isinstance(workload, ManagedObject) else None
    if not isinstance(whole, dict):
        return False
    containers = whole.get("spec", {}).get("template", {}).get("spec", {}).get("containers", ())
    settings = [[each.get(key) for key in ("env", "args", "command")] for each in containers]
    return bool(re.search(rf"(?<![\w.]){number}(?![\w.])", json.dumps(settings, default=str)))
