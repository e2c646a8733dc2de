"""Whether a leftover would stay removed: refused where its manager puts it back at once."""

from msgspec.structs import replace

from bot.cluster.view import View
from bot.diagnosis.interface import Fix
from bot.diagnosis.managers import OWNERSHIP_KINDS, Manager, manager_of
from bot.diagnosis.refusal import WouldBeRestored
from bot.model.kinds import DEPLOYMENT, STATEFUL_SET, Index
from bot.model.objects.meta import ManagedObject
from bot.model.objects.workloads import Workload
from bot.model.plans import Plan

LEFTOVER_KINDS = (*OWNERSHIP_KINDS, DEPLOYMENT, STATEFUL_SET)

_MANAGED_BY = "app.kubernetes.io/managed-by"
_OPERATORS: tuple[Index[Workload], ...] = tuple(
    Index(kind, lambda workload: ["operator"] if "operator" in workload.name else [])
    for kind in (DEPLOYMENT, STATEFUL_SET)
)


def with_restorer_heeded(plan: Plan, fix: Fix, view: View) -> Plan:
    """Raises `WouldBeRestored`, with the place to remove it in."""
    leftover = view.resolve(plan.target) if fix.manager_would else None
    manager = restorer_of(view, leftover) if isinstance(leftover, ManagedObject) else None
    if manager is None:
        return plan
    if manager.reverts:
        why = (
            f"It is managed by {manager.name}, which would {fix.manager_would}. Remove it in {manager.where}."
        )
        raise WouldBeRestored(why, manager)
    verb, _, rest = fix.manager_would.partition(" ")
    note = f"The next deploy by {manager.name}, if there is one, {verb}s {rest}."
    return replace(plan, notes=(*plan.notes, note))


def restorer_of(view: View, leftover: ManagedObject) -> Manager | None:
    """Who would put a leftover back. An operator's marks outlive the operator, so they count only if it exists."""
    meta = leftover.metadata
    operators = [each.name for index in _OPERATORS for each in view.lookup(index, "operator")]

    def departed(name: str) -> bool:
        gone = "operator" in name and not any(name in each or each in name for each in operators)
        return gone and name != "cluster-version-operator"

    # A backend counts as gone only once OLM no longer wants it, so OLM's label on a leftover is stale.
    stale = {"olm.owner", *([_MANAGED_BY] if departed(meta.labels.get(_MANAGED_BY, "")) else [])}
    current = replace(
        meta,
        labels={key: value for key, value in meta.labels.items() if key not in stale},
        managed_fields=tuple(entry for entry in meta.managed_fields if not departed(entry.manager)),
    )
    return manager_of(view, replace(leftover, metadata=current))
