"""Sets the replicas of a Deployment or StatefulSet."""

from collections.abc import Iterator
from datetime import timedelta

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
from playbooks.requests.autoscalers import autoscaler_warnings

_ID = "request-scale"
_REPLICAS = "/spec/replicas"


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
    whole = view.whole(workload)
    if isinstance(whole, Unknown):
        raise NoFix(f"The bot cannot read what becomes of the volumes of {workload.ref}: {whole.reason}")
    spec = whole["spec"]
    first = (spec.get("ordinals") or {}).get("start", 0)
    pods = [f"{workload.name}-{first + number}" for number in range(wanted, workload.desired)]
    majority = " Those left are no majority of today's members." if 0 < 2 * wanted <= workload.desired else ""
    yield f"Removes {listing(pods, 4)}, without handing over data or membership.{majority}"
    templates = [each["metadata"]["name"] for each in spec.get("volumeClaimTemplates") or ()]
    if claims := listing((f"{template}-{pod}" for pod in pods for template in templates), 4):
        if (spec.get("persistentVolumeClaimRetentionPolicy") or {}).get("whenScaled") == "Delete":
            yield f"The data in {claims} is deleted for good (whenScaled: Delete). Undo cannot bring it back."
        else:
            yield f"The data in {claims} is kept, but out of use."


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
)
