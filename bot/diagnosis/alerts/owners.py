"""From the object that an alert names to those in whose incidents it belongs."""

import re

from msgspec.structs import replace

from bot.cluster.state import ClusterState
from bot.diagnosis.relatives import cached, with_owners
from bot.diagnosis.workloads import WORKLOAD_KINDS, parent_of
from bot.model.alerts import Alert
from bot.model.kinds import CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, POD, REPLICA_SET, SERVICE, STATEFUL_SET
from bot.model.objects.apis import Service
from bot.model.objects.meta import Selector
from bot.model.objects.pods import Pod
from bot.model.objects.workloads import Workload
from bot.model.refs import Ref

FRONTS = (SERVICE.resource.kind, "HorizontalPodAutoscaler", "PodDisruptionBudget")  # each names a workload
CLAIM = "PersistentVolumeClaim"
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"
# How controllers name what they make. Group 1 is the maker's name.
_MAKERS = {
    POD.id: (
        (REPLICA_SET, re.compile(rf"(.+)-{_RANDOM}{{5}}")),
        (DEPLOYMENT, re.compile(r"(.+)-[a-z\d]{5,10}-[a-z\d]{5}")),
        (DAEMON_SET, re.compile(rf"(.+)-{_RANDOM}{{5}}")),
        (JOB, re.compile(rf"(.+)-{_RANDOM}{{5}}")),
        (CRON_JOB, re.compile(rf"(.+)-\d{{8,}}-{_RANDOM}{{5}}")),
        (STATEFUL_SET, re.compile(r"(.+)-\d+")),
    ),
    REPLICA_SET.id: ((DEPLOYMENT, re.compile(rf"(.+)-{_RANDOM}{{5,10}}")),),
    JOB.id: ((CRON_JOB, re.compile(r"(.+)-\d{8,}")),),
}
_WORKLOADS = frozenset(kind.id for kind in WORKLOAD_KINDS)


def on_its_node(state: ClusterState, alert: Alert) -> Alert:
    pod = cached(state, alert.exporter) if alert.exporter else None
    node = pod.spec.node_name if isinstance(pod, Pod) else ""
    return replace(alert, about=Ref("Node", "", node)) if node else alert


def owners_of(state: ClusterState, ref: Ref) -> tuple[Ref, ...]:
    """The nearest first. What has gone is told by its name, if a workload that names things so exists."""
    obj = cached(state, ref)
    if obj is None:
        named = (
            kind.ref(found[1], ref.namespace)
            for kind, pattern in _MAKERS.get(ref.kind_id, ())
            if (found := pattern.fullmatch(ref.name))
        )
        maker = next(filter(None, (cached(state, each) for each in named)), None)
        return tuple(each.ref for each in with_owners(state, maker)) if maker else ()
    chain = with_owners(state, obj)
    top = parent_of(obj) if isinstance(obj, Pod) else None
    if top and top != ref and cached(state, top) is None:
        return top, *owners_of(state, top)
    return tuple(each.ref for each in chain[1:] if each.ref.kind != "Node")  # a static pod's "owner"


def workload_among(owners: tuple[Ref, ...]) -> Ref | None:
    """The one that holds the pod template, as with the subjects of findings."""
    return next((each for each in reversed(owners) if each.kind_id in _WORKLOADS), None)


def serves(state: ClusterState, front: Ref, workload: Ref) -> bool:
    """Whether a Service or a budget selects the workload's pods, an autoscaler scales it, or it mounts a claim."""
    obj, behind = cached(state, front), cached(state, workload)
    if not isinstance(behind, Workload):
        return False
    if front.kind == CLAIM:
        # A StatefulSet's claim ends in the ordinal of its pod.
        pod = cached(state, POD.ref(f"{workload.name}-{front.name.rpartition('-')[2]}", workload.namespace))
        spec = pod.spec if isinstance(pod, Pod) and pod.controller == workload else behind.template.spec
        return front.name in spec.claims
    if isinstance(selector := getattr(getattr(obj, "spec", None), "selector", None), Selector):
        return selector.matches(behind.template.metadata.labels)
    if isinstance(obj, Service):
        wanted = obj.spec.selector.items()
        return bool(wanted) and wanted <= behind.template.metadata.labels.items()
    target = (getattr(obj, "fields", None) or {}).get("spec", {}).get("scaleTargetRef", {})
    return (target.get("kind"), target.get("name")) == (workload.kind, workload.name)
