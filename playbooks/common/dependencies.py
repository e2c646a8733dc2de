"""From a host that a workload calls to what serves it in the cluster, and whether that works."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from bot.playbook import (
    DEPLOYMENT,
    POD,
    SERVICE,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Container,
    Index,
    Kind,
    Link,
    Pod,
    Ref,
    Service,
    View,
    earliest,
    pods_of,
    working,
    workload_of,
)
from playbooks.common.failed_calls import TELEMETRY, Address, failed_calls
from playbooks.common.workloads import pods_matching

DEPENDENCY_KINDS: tuple[Kind[Any], ...] = (
    replace(SERVICE, fields=frozenset({("spec", "clusterIPs"), ("spec", "clusterIP")})),
)
"""What a playbook declares under `reads`, with `WORKLOAD_KINDS`, to use this module."""
LACKED_KINDS: tuple[Kind[Any], ...] = (*WORKLOAD_KINDS, *DEPENDENCY_KINDS)
"""All that a playbook declares under `reads` to call `lacked`."""

_SERVICE_SUFFIX = re.compile(r"-(?:headless|hl|service|svc)$")
_IP = re.compile(r"[\d.]+|.*:.*")
_ADDRESS_SETTING = re.compile(
    r"host|addr|url|uri|dsn|endpoint|server|broker|conn|upstream|port", re.IGNORECASE
)
_IN_TEXT = re.compile(
    r"(?:://(?:[^\s/@]*@)?|(?i:host|server)=)([a-z0-9][a-z0-9.-]*)(?::(\d+))?"
    r"|(?<![\w.:/-])([a-z0-9][a-z0-9.-]*):(\d{2,5})\b(?!@)"
)
_LOOP_RESTARTS = 3
_LONGEST_BACK_OFF = timedelta(minutes=6)
_RECOVERED = timedelta(minutes=15)


def _cluster_ips(service: Service) -> list[str]:
    spec = (service.fields or {}).get("spec", {})
    return list({spec.get("clusterIP", ""), *spec.get("clusterIPs", ())})


_SERVICES_BY_IP = Index(SERVICE, _cluster_ips)


@dataclass(frozen=True)
class Dependency:
    ref: Ref  # a Service, or the workload that a host is named like
    down: bool
    workloads: tuple[Ref, ...]
    just_up: bool = False  # a caller that is backing off may not have tried since


def lacked(view: View, pod: Pod, container: Container | str, log_lines: Sequence[str]) -> tuple[Link, ...]:
    """What a failing container's log shows that it cannot get, the likeliest first: a finding's `lacks`."""
    down = dependencies_down(view, failed_calls(log_lines).addresses, workload_of(view, pod))
    return tuple(
        Link(working(ref), f"It cannot reach {each.ref}, which has no working pod")
        for each in down
        for ref in dict.fromkeys((*each.workloads, each.ref))
    )


def dependency_at(view: View, host: str, caller: Ref) -> Dependency | None:
    """None for an outside host, for the caller itself, and where the bot cannot tell."""
    found = next(_candidates(view, host, caller.namespace), None)
    return found if found and caller not in found.workloads else None


def dependencies_down(view: View, addresses: Iterable[Address], caller: Ref) -> list[Dependency]:
    found = (dependency_at(view, host, caller) for host in dict.fromkeys(each.host for each in addresses))
    return list(dict.fromkeys(each for each in found if each and each.down))


def blame_on(down: Sequence[Dependency]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(ref for each in down for ref in each.workloads or (each.ref,)))


def configured_addresses(pod_spec: dict[str, Any]) -> list[Address]:
    """The hosts and ports in a pod spec's environment and arguments. Not fit to print: some may be neither."""
    found: list[Address] = []
    for name, value in _settings(pod_spec):
        if TELEMETRY.search(f"{name} {value}"):
            continue
        found += [Address(m[1] or m[3], int(m[2] or m[4] or 0)) for m in _IN_TEXT.finditer(value)]
        if _ADDRESS_SETTING.search(name) and re.fullmatch(r"[a-z0-9][a-z0-9.-]*", value):
            found.append(Address("", int(value)) if value.isdecimal() else Address(value))
    return list(dict.fromkeys(found))


def _settings(pod_spec: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for container in (*pod_spec.get("initContainers", ()), *pod_spec.get("containers", ())):
        yield from ((each.get("name", ""), str(each.get("value", ""))) for each in container.get("env", ()))
        words = " ".join(map(str, (*container.get("command", ()), *container.get("args", ())))).split()
        for before, word in zip(("", *words), words, strict=False):
            flag, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
            yield flag if flag.startswith("-") else "", value


def _candidates(view: View, host: str, home: str) -> Iterator[Dependency]:
    if _IP.fullmatch(host):
        services = view.lookup(_SERVICES_BY_IP, host)
        yield from (found for service in services if (found := _behind(view, service)))
        return
    labels = host.split(".")
    labels = labels[: labels.index("svc")] if "svc" in labels else labels
    if len(labels) > 1 and re.search(r"-\d+$", labels[0]) and not _service(view, labels, home):
        # One pod of a StatefulSet, then its Service.
        namespace = labels[2] if labels[2:] else home
        if len(labels) <= 3 and (pod := view.get(POD, labels[0], namespace)):
            yield _served_by(view, workload_of(view, pod), [pod])
        labels = labels[1:]
    if service := _service(view, labels, home):
        yield from filter(None, [_behind(view, service)])
    elif len(labels) in (1, 2):
        yield from _namesakes(view, labels[0], labels[1] if labels[1:] else home)


def _service(view: View, labels: Sequence[str], home: str) -> Service | None:
    return view.get(SERVICE, labels[0], labels[1] if labels[1:] else home) if len(labels) in (1, 2) else None


def _behind(view: View, service: Service) -> Dependency | None:
    if not service.spec.selector or service.spec.external_name:
        return None  # it stands for something outside
    pods = pods_matching(view, service.namespace, service.spec.selector)
    if not pods and not view.sees(POD, service.namespace):
        return None
    return _served_by(view, service.ref, pods)


def _namesakes(view: View, name: str, namespace: str) -> Iterator[Dependency]:
    """Without the Service, as in a dump that lacks them, a workload's name is all there is to go by."""
    for spelling in dict.fromkeys((name, _SERVICE_SUFFIX.sub("", name))):
        for kind in (STATEFUL_SET, DEPLOYMENT):
            ref = kind.ref(spelling, namespace)
            if pods := [pod for pod in pods_of(view, ref) if not pod.finished]:
                yield _served_by(view, ref, pods)


def _served_by(view: View, ref: Ref, pods: Sequence[Pod]) -> Dependency:
    ready_since = [pod.status.condition("Ready").last_transition_time for pod in pods if _works(view, pod)]
    return Dependency(
        ref,
        down=not ready_since,
        workloads=tuple(sorted({workload_of(view, pod) for pod in pods})),
        just_up=view.within(earliest(ready_since), _LONGEST_BACK_OFF),
    )


def _works(view: View, pod: Pod) -> bool:
    """A pod that is ready between two crashes does not count."""
    runs = (each.state.running for each in pod.statuses if each.restart_count >= _LOOP_RESTARTS)
    return pod.ready and not any(run and view.within(run.started_at, _RECOVERED) for run in runs)
