"""Finds an operator's own Deployment, and the workloads that it runs."""

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    POD,
    STATEFUL_SET,
    ClusterOperator,
    Ref,
    View,
    Workload,
    pods_of,
    workload_of,
)
from playbooks.operators.catalogue import CATALOGUE

_SHARED_NAMESPACES = {"default", "kube-system", "openshift", "openshift-config", "openshift-config-managed"}
_LONG_RUNNING = (DEPLOYMENT, DAEMON_SET, STATEFUL_SET)
_CATALOGUED_PLACES = {place for entry in CATALOGUE.values() for place in entry.places}
_CATALOGUED_NAMESPACES = {namespace for namespace, _ in _CATALOGUED_PLACES}


def namespaces_of(operator: ClusterOperator) -> list[str]:
    """Related does not mean owned: operators also list shared namespaces and each other's."""
    entry = CATALOGUE.get(operator.name)
    related = {each.name for each in operator.status.related_objects if each.resource == "namespaces"}
    home = f"openshift-{operator.name.removeprefix('openshift-')}"
    own = {namespace for namespace, _ in entry.places} if entry else {home, f"{home}-operator"}
    if not entry:
        own -= _CATALOGUED_NAMESPACES
    return sorted((own | (related - _CATALOGUED_NAMESPACES)) - _SHARED_NAMESPACES - {""})


def own_deployment(view: View, operator: ClusterOperator) -> Ref | None:
    """None unless exactly one fits: a guess could restart an operand, or another operator."""
    entry = CATALOGUE.get(operator.name)
    if entry and (view.resolve(entry.deployment) or pods_of(view, entry.deployment)):
        return entry.deployment
    short = operator.name.removeprefix("openshift-").removesuffix("-operator")
    names = {f"{prefix}{short}-operator" for prefix in ("", "cluster-", "openshift-", "openshift-cluster-")}
    candidates = [
        workload.ref
        for namespace in namespaces_of(operator)
        for workload in view.list(DEPLOYMENT, namespace)
        if "operator" in workload.name and not belongs_to_another(workload.ref, operator)
    ]
    fitting = [ref for ref in candidates if ref.name in names] or [
        ref for ref in candidates if ref.namespace in names and ref.name.endswith("operator")
    ]
    return fitting[0] if len(fitting) == 1 else None


def operands_of(view: View, operator: ClusterOperator) -> list[Ref]:
    """Its workloads and static pods, also those known only by their pods. Jobs come and go, so not those."""
    found: set[Ref] = set()
    for namespace in namespaces_of(operator):
        found.update(workload.ref for kind in _LONG_RUNNING for workload in view.list(kind, namespace))
        found.update(workload_of(view, pod) for pod in view.list(POD, namespace) if not pod.finished)
    own = own_deployment(view, operator)
    return sorted(
        ref for ref in found if ref != own and ref.group != "batch" and not belongs_to_another(ref, operator)
    )


def main_operand(view: View, operator: ClusterOperator) -> Ref | None:
    """The workload that a message means when it names none."""
    operands = operands_of(view, operator)
    if entry := CATALOGUE.get(operator.name):
        operands = [ref for ref in operands if (ref.namespace, ref.name) in entry.operand_places[:1]]
    return operands[0] if len(operands) == 1 else None


def find_workload(view: View, operator: ClusterOperator, name: str, namespace: str = "") -> Ref | None:
    """By name alone, since operands change kind between releases."""
    if namespace:
        for kind in _LONG_RUNNING:
            if view.get(kind, name, namespace) or pods_of(view, kind.ref(name, namespace)):
                return kind.ref(name, namespace)
        return None
    named = [ref for ref in operands_of(view, operator) if ref.name == name]
    return named[0] if len(named) == 1 else None


def workload_at(view: View, ref: Ref) -> Workload | None:
    found = view.resolve(ref)
    return found if isinstance(found, Workload) else None


def belongs_to_another(ref: Ref, operator: ClusterOperator) -> bool:
    entry, place = CATALOGUE.get(operator.name), (ref.namespace, ref.name)
    return place in _CATALOGUED_PLACES and not (entry and place in entry.places)
