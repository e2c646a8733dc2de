"""Decides whose logs are read: unhealthy pods, pods bound to a stale rule, and system namespaces."""

from collections.abc import Iterable, Iterator

from bot.playbook import (
    CLUSTER_ROLE,
    CRD,
    NAMESPACE,
    OWNERSHIP_KINDS,
    POD,
    ROLE,
    WORKLOAD_KINDS,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Role,
    Trigger,
    View,
    parent_of,
    pods_of,
    top_owner,
    troubled,
)
from playbooks.rbac.carry_over import CARRY_OVER_RULE
from playbooks.rbac.catalogue import HOME_GROUPS, is_built_in
from playbooks.rbac.denied import RBAC_DENIED, denied_findings
from playbooks.rbac.grants import RBAC_KINDS
from playbooks.rbac.sightings import is_troubled_now, is_unhealthy
from playbooks.rbac.stale import RBAC_STALE_RULE, stale_finding, stale_role

_USUALLY_SYSTEM = ("kube-", "openshift")
_MOST_WORKLOADS_OF_A_ROLE = 20
_UNHEALTHY = Index(POD, lambda pod: [parent_of(pod)] if is_unhealthy(pod) else [], only=troubled)
_BY_ACCOUNT = Index(POD, lambda pod: [(pod.namespace, pod.spec.service_account_name)])


def _select_pod(pod: Pod) -> Ref:
    """Other pods share one evaluation per namespace, which reads nothing unless it is a system one or a dump."""
    if pod.metadata.namespace.startswith(_USUALLY_SYSTEM) or is_unhealthy(pod):
        return parent_of(pod)
    return Ref("Namespace", "", pod.metadata.namespace)


def _diagnose_pods(view: View, ref: Ref) -> Iterator[Finding]:
    in_round = not view.can_look_again or view.tuning.is_system(ref.home)
    if ref.kind_id == NAMESPACE.id:
        subjects = _workloads(view, view.list(POD, ref.name)) if in_round else []
    elif in_round or any(is_troubled_now(view, pod) for pod in view.lookup(_UNHEALTHY, ref, ref.namespace)):
        subjects = [top_owner(view, ref)]
    else:
        return
    for subject in subjects:
        yield from denied_findings(view, subject, pods_of(view, subject), slow_round=True)


def _select_role(role: Role) -> Ref | None:
    for rule in role.rules:
        if not all(map(is_built_in, rule.api_groups)):
            return role.ref
        for resource in rule.resources:
            if HOME_GROUPS.get(resource.partition("/")[0]) not in rule.api_groups:
                return role.ref
    return None


def _diagnose_role(view: View, ref: Ref) -> Iterator[Finding]:
    role = view.resolve(ref)
    stale = stale_role(view, role) if isinstance(role, Role) else None
    if stale is None:
        return
    yield stale_finding(view, stale)
    accounts = {
        (subject.namespace or binding.namespace, subject.name)
        for binding in stale.bindings
        for subject in binding.subjects
        if subject.kind == "ServiceAccount"
    }
    pods = [pod for account in sorted(accounts) for pod in view.lookup(_BY_ACCOUNT, account, account[0])]
    for workload in _workloads(view, pods)[:_MOST_WORKLOADS_OF_A_ROLE]:
        yield from denied_findings(view, workload, pods_of(view, workload), slow_round=False)


def _workloads(view: View, pods: Iterable[Pod]) -> list[Ref]:
    return sorted(
        {top_owner(view, parent) for parent in {parent_of(pod) for pod in pods if not pod.finished}}
    )


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    return (
        _diagnose_role(view, ref) if ref.kind_id in (ROLE.id, CLUSTER_ROLE.id) else _diagnose_pods(view, ref)
    )


RBAC = Playbook(
    "rbac",
    codes=(RBAC_DENIED, RBAC_STALE_RULE),
    triggers=(Trigger(POD, _select_pod), Trigger(ROLE, _select_role), Trigger(CLUSTER_ROLE, _select_role)),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, *OWNERSHIP_KINDS, *RBAC_KINDS, CRD),
    checks=("logs", "access-review", "discovery"),
    fixes=(CARRY_OVER_RULE,),
)
