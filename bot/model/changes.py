"""A change that someone made to an object. It is a fact, and no proof of a cause."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from bot.model.objects.meta import Selector
from bot.model.refs import Ref

_WORKLOADS = ("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "CronJob.batch")
FOLLOWED = frozenset((*_WORKLOADS, "Service", "NetworkPolicy.networking.k8s.io", "Node"))
TELL_OF_CHANGES = FOLLOWED | {"ReplicaSet.apps"}

Aspect = Literal["template", "replicas", "spec", "schedulability", "data", "existence"]


def concerns_others(subject: Ref) -> bool:
    """A workload's change concerns only itself, and whatever names it as a cause."""
    return subject.kind_id not in _WORKLOADS


class Change(Struct, frozen=True, kw_only=True, omit_defaults=True):
    subject: Ref
    at: datetime
    summary: str  # a few words, such as "image cart:1.4 → cart:1.5"
    manager: str = ""  # the field manager that wrote it
    cause: str = ""  # its change-cause annotation
    diff: tuple[str, ...] = ()  # masked
    aspect: Aspect = "spec"
    revision: int = 0  # of a workload's template, where known
    selectors: tuple[Selector, ...] = ()  # of the pods that a Service or policy applied to, before or after
    later: bool = False  # on a finding: it came after the trouble had begun, as a fix does
    recovered: bool = False  # not seen as it happened, but read from what it left behind


def newest_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (change.at, change.subject), reverse=True)


def distinct(changes: Iterable[Change]) -> list[Change]:
    """Newest first. Copies of one change differ in what findings note on them; the first copy is kept."""
    firsts: dict[object, Change] = {}
    for each in changes:
        firsts.setdefault((each.subject, each.at, each.aspect, each.summary, each.diff), each)
    return newest_first(firsts.values())
