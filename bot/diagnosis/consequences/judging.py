"""The guard itself, and what it needs to read."""

from msgspec.structs import replace

from bot.cluster.view import View
from bot.diagnosis.consequences import losses
from bot.diagnosis.consequences.admission import obstacles
from bot.diagnosis.consequences.evicting import after_evictions
from bot.diagnosis.consequences.patching import after_patch, reaches_template
from bot.diagnosis.consequences.reading import Reader
from bot.diagnosis.consequences.scaling import after_scaling, may_scale
from bot.diagnosis.interface import Fix
from bot.diagnosis.refusal import Refusal
from bot.model import kinds
from bot.model.plans import Plan

WATCHED = (kinds.POD, kinds.REPLICA_SET, kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.NODE)
QUERIED = (kinds.LIMIT_RANGE, kinds.RESOURCE_QUOTA, kinds.SHARED_QUOTA)
_NODES_UNCHECKED = "The bot does not read nodes, so it has not checked that they still take new pods."


def may_replace_pods(fix: Fix) -> bool:
    return any(
        write.verb == "evict" or any(map(reaches_template, write.paths)) or may_scale(write)
        for write in fix.writes
    )


def with_consequences(plan: Plan, view: View) -> Plan:
    """Raises `Refusal` unless the new pods are known to be admissible. A dump leaves that owed."""
    reader = Reader(view)
    patches = [step for step in plan.steps if step.verb == "patch"]
    evictions = [step for step in plan.steps if step.verb == "evict"]
    pods = {step.target for step in evictions}
    rolled = [each for step in patches if (each := after_patch(reader, step, pods))]
    evicted = after_evictions(reader, evictions)
    # A pod that is evicted after its workload's patch comes back with the new template.
    replacements = [*rolled, *(each for each in evicted if all(each.workload != r.workload for r in rolled))]
    # A rollout is judged at the size that the same patch gives it.
    unrolled = [step for step in patches if all(step.target != each.workload for each in rolled)]
    replacements += [each for step in unrolled if (each := after_scaling(reader, step))]
    for replacement in replacements:
        if obstacle := next(obstacles(reader, replacement), None):
            raise Refusal(obstacle)
    if view.can_check_now and reader.unread:
        what, why = next(iter(reader.unread.items()))
        raise Refusal(
            f"the bot cannot tell that new pods would start without reading {what}: {why.rstrip('.')}"
        )

    # A cluster operator's own pod serves nobody, and what it manages keeps running.
    serves = plan.target.kind_id != kinds.CLUSTER_OPERATOR.id
    found = [
        *(loss for each in replacements for loss in losses.of_replacement(each, serves)),
        *(loss for step in patches for loss in losses.of_scaling(step)),
    ]
    unchecked = (
        [_NODES_UNCHECKED] if replacements and not view.tuning.reach.places(kinds.NODE.resource) else []
    )
    return replace(
        plan,
        risk="high" if found else plan.risk,
        notes=tuple(dict.fromkeys([*found, *plan.notes, *unchecked])),
        losses=tuple(dict.fromkeys([*plan.losses, *found])),
        owed=(*plan.owed, *(f"a look at {what}" for what in reader.unread)),
    )
