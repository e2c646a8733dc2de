"""Sets the replicas of a Deployment or StatefulSet."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from bot.playbook import (
    DEPLOYMENT,
    STATEFUL_SET,
    Change,
    Fix,
    NoFix,
    Plan,
    Ref,
    Unknown,
    View,
    Workload,
    Write,
    count,
    listing,
    patch,
    pods_of,
)
from playbooks.common.drains import BUDGET
from playbooks.common.requests import existing_workload
from playbooks.requests.autoscalers import autoscaler_warnings, is_autoscaled

_ID = "request-scale"
_REPLICAS = "/spec/replicas"
_SCALER_WATCH = timedelta(minutes=6)  # by default an autoscaler, and KEDA, wait five before scaling down


def scale(view: View, subject: Ref, wanted: int) -> Plan:
    workload = existing_workload(view, subject)
    if wanted == workload.desired:
        raise NoFix(f"{subject} is already set to {count(wanted, 'replica')}, so this would change nothing.")
    warnings = autoscaler_warnings(view, workload, wanted)
    losses = tuple(_losses(view, workload, wanted)) if wanted < workload.desired else ()
    return Plan(
        _ID,
        f"Scale {subject} from {workload.desired} to {wanted}",
        subject,
        (patch(workload, Change(_REPLICAS, workload.desired, wanted)),),
        risk="high" if losses else "low",
        notes=(*losses, *warnings),
        losses=losses,
        settle=_SCALER_WATCH if is_autoscaled(view, workload) else None,
        if_ineffective=f"/svcat explain {subject.slashed} says why the new pods fail.",
    )


def _losses(view: View, workload: Workload, wanted: int) -> Iterator[str]:
    if wanted == 0:
        yield "This is an outage: nothing serves until it is scaled up again."
    if workload.ref.kind_id == STATEFUL_SET.id:
        yield from _members_lost(view, workload, wanted)
    if wanted:
        yield from _budgets_broken(view, workload, wanted)


def _members_lost(view: View, workload: Workload, wanted: int) -> Iterator[str]:
    spec = _whole_spec(view, workload)
    first = (spec.get("ordinals") or {}).get("start", 0)
    pods = [f"{workload.name}-{first + number}" for number in range(wanted, workload.desired)]
    majority = " Those left are no majority of today's members." if 0 < 2 * wanted <= workload.desired else ""
    yield f"Removes {listing(pods, 4)}, without handing over data or membership.{majority}"
    templates = [each["metadata"]["name"] for each in spec.get("volumeClaimTemplates") or ()]
    if claims := listing((f"{template}-{pod}" for pod in pods for template in templates), 4):
        if _deletes_claims(spec):
            yield f"The data in {claims} is deleted for good (whenScaled: Delete). Undo cannot bring it back."
        else:
            yield f"The data in {claims} is kept, but out of use."


def _whole_spec(view: View, workload: Workload) -> dict[str, Any]:
    whole = view.whole(workload)
    if isinstance(whole, Unknown):
        raise NoFix(f"The bot cannot read what becomes of the volumes of {workload.ref}: {whole.reason}")
    return dict(whole["spec"])


def _deletes_claims(spec: dict[str, Any]) -> bool:
    policy = spec.get("persistentVolumeClaimRetentionPolicy") or {}
    return bool(spec.get("volumeClaimTemplates")) and policy.get("whenScaled") == "Delete"


def _keep_new_data(view: View, undo: Plan) -> None:
    """The added pods may hold data by now, and an Undo's dialog names no losses."""
    (change,) = undo.steps[0].changes
    shrinks = undo.target.kind_id == STATEFUL_SET.id and change.after < change.before
    if shrinks and _deletes_claims(_whole_spec(view, existing_workload(view, undo.target))):
        raise NoFix(
            "It would delete the added pods' volumes (whenScaled: Delete). "
            f"Ask with /svcat scale {undo.target.slashed} {change.after}, whose card names what is lost."
        )


def _budgets_broken(view: View, workload: Workload, wanted: int) -> Iterator[str]:
    """Scaling is no eviction, so no budget stops it."""
    pods = pods_of(view, workload.ref)
    for budget in view.list(BUDGET, workload.namespace):
        least, own = budget.spec.min_available, sum(map(budget.covers, pods))
        others = max(0, budget.status.expected_pods - max(own, workload.desired))
        if own and isinstance(least, int) and wanted + others < least:
            yield f"Leaves fewer than the {least} pods that {budget.ref} asks for, which also blocks drains."


SCALE = Fix(
    _ID,
    about="`/svcat scale`: sets the replicas of a Deployment or StatefulSet.",
    writes=tuple(Write("patch", kind, (_REPLICAS,)) for kind in (DEPLOYMENT, STATEFUL_SET)),
    settle=timedelta(minutes=1),  # an autoscaler looks every 15 s
    on_request=scale,
    before_undo=_keep_new_data,
)
