"""The workload that a selector was probably meant for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from bot.playbook import CRON_JOB, JOB, POD, SERVICE, STATEFUL_SET, Pod, Ref, Service, View, workload_of
from playbooks.traffic.demand import is_auxiliary
from playbooks.traffic.names import is_near, is_slip, same_stem

# Controllers and elections move these between pods, so their absence is no mistake in the selector.
_MOVING_KEY = re.compile(r"role|leader|active|primary|master|standby|pod-name|pod-index|hash$", re.IGNORECASE)
_MOVING_VALUE = re.compile(r"primary|master|leader|active|replica|standby|secondary|slave|true|false", re.I)
_NAME_KEYS = ("app", "name", "k8s-app", "run", "service")
_SPARE = re.compile(r"(?:^|-)(?:canary|preview|standby|replicas?|repl|ro|read|blue|green)(?:-|$)")


class NearMiss(Struct, frozen=True):
    workload: Ref
    pod: Pod
    wanted: dict[str, str]  # the part of the selector that the pod does not meet
    slip: bool  # each of those is there, misspelt or under another key
    namesake: bool
    served: bool  # another Service does this one's job

    @property
    def moving(self) -> bool:
        """The label is one that a pod gets while it runs."""
        return not self.slip and all(
            _MOVING_KEY.search(key) and (key != "role" or _MOVING_VALUE.fullmatch(value))
            for key, value in self.wanted.items()
        )

    @property
    def differences(self) -> list[str]:
        labels = self.pod.metadata.labels
        return [
            f"the selector asks for {key}={value}, but the pods have "
            + (
                f"{other}={labels[other]}"
                if (other := _counterpart(key, value, labels))
                else f"no label {key}"
            )
            for key, value in self.wanted.items()
        ]

    @property
    def renamed(self) -> list[str]:
        """The selector's keys whose values the pod has under another key."""
        labels = self.pod.metadata.labels
        return [
            key for key, value in self.wanted.items() if _counterpart(key, value, labels) not in ("", key)
        ]

    def is_plain(self, service: Service) -> bool:
        """So clearly a mistake that nothing need show that the Service is used."""
        spare = _SPARE.search(service.name) and not self.slip
        peers = self.workload.kind_id == STATEFUL_SET.id
        unused = is_auxiliary(service) and not (peers and service.spec.cluster_ip == "None")
        return (self.slip or self.namesake) and not (self.served or self.moving or spare or unused)


def nearest(view: View, service: Service) -> NearMiss | None:
    return min(
        _candidates(view, service),
        key=lambda each: (
            not each.slip,
            not each.namesake,
            each.served,
            len(each.wanted),
            not each.pod.ready,
        ),
        default=None,
    )


def _candidates(view: View, service: Service) -> Iterator[NearMiss]:
    selector = service.spec.selector
    for pod in view.list(POD, service.namespace):
        workload, labels = workload_of(view, pod), pod.metadata.labels
        if pod.finished or pod.deleting or workload.kind_id in (JOB.id, CRON_JOB.id):
            continue
        wanted = {key: value for key, value in sorted(selector.items()) if labels.get(key) != value}
        slip = all(_is_misspelt(key, value, labels) for key, value in wanted.items())
        # Components of one product share all labels but one, which says which component it is.
        sibling = any(key in labels and _names_component(key) for key in wanted)
        namesake = _is_namesake(service, workload, wanted, sibling)
        one_of_several = len(wanted) == 1 < len(selector)
        if not (slip or namesake or one_of_several):
            continue
        found = NearMiss(workload, pod, wanted, slip, namesake, _is_served(view, service, pod))
        if slip or namesake or found.moving or not (sibling and _has_own_service(view, pod)):
            yield found


def _is_namesake(service: Service, workload: Ref, wanted: dict[str, str], sibling: bool) -> bool:
    names = {key: value for key, value in service.spec.selector.items() if _last_part(key) in _NAME_KEYS}
    # The selector asks for the workload by its name, or the pods carry the Service's.
    asked = wanted.keys() <= names.keys() and workload.name in wanted.values()
    carried = not sibling and any(same_stem(service.name, names[key]) for key in names.keys() - wanted.keys())
    return same_stem(service.name, workload.name) or asked or carried


def unselected(view: View, namespace: str) -> list[Ref]:
    """The workloads with ready pods that no Service selects."""
    pods = (pod for pod in view.list(POD, namespace) if pod.ready and not _has_own_service(view, pod))
    return sorted({workload_of(view, pod) for pod in pods})


def _names_component(key: str) -> bool:
    return _last_part(key) in (*_NAME_KEYS, "component", "tier", "instance", "release")


def _last_part(key: str) -> str:
    return key.rpartition("/")[2]


def _counterpart(key: str, value: str, labels: dict[str, str]) -> str:
    """The pod's label that stands where the selector's should."""
    if key in labels:
        return key
    for other, its_value in labels.items():
        names = _last_part(key), _last_part(other)
        if its_value == value and (is_slip(*names) or set(names) <= set(_NAME_KEYS)):
            return other
    return ""


def _is_misspelt(key: str, value: str, labels: dict[str, str]) -> bool:
    other = _counterpart(key, value, labels)
    return bool(other) and (labels[other] == value or is_near(value, labels[other]))


def _services_of(view: View, pod: Pod) -> Iterator[Service]:
    for service in view.list(SERVICE, pod.namespace):
        if service.spec.selector and service.spec.selector.items() <= pod.metadata.labels.items():
            yield service


def _has_own_service(view: View, pod: Pod) -> bool:
    return any(_services_of(view, pod))


def _is_served(view: View, service: Service, pod: Pod) -> bool:
    def ports(each: Service) -> set[int | str]:
        return {number for port in each.spec.ports for number in (port.port, port.target_port) if number}

    return any(
        ports(other) & ports(service)
        and (other.spec.cluster_ip == "None") <= (service.spec.cluster_ip == "None")
        for other in _services_of(view, pod)
    )
