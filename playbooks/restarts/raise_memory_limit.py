"""Doubles the memory limit of the containers that run out, within the cap."""

from bot.playbook import (
    LIMIT_RANGE,
    MEBIBYTE,
    Change,
    Container,
    Fix,
    NoFix,
    Plan,
    Pod,
    Unknown,
    View,
    as_quantity,
    in_bytes,
    listing,
)
from playbooks.restarts.loop import Loop
from playbooks.restarts.restarting import Restarting
from playbooks.restarts.template import (
    ALREADY_CHANGED,
    Template,
    change,
    container_writes,
    template_of,
)

RAISE_MEMORY_LIMIT = Fix(
    "raise-memory-limit",
    about="Doubles a container's memory limit, up to the cap in the settings and the namespace's LimitRange.",
    writes=container_writes("resources/limits/memory"),
)


def memory_limit(container: Container) -> str | int | float | None:
    return container.resources.limits.memory if container.resources.limits else None


def pod_memory_limit(pod: Pod) -> str | int | float | None:
    resources = pod.spec.resources
    return resources.limits.memory if resources and resources.limits else None


def raise_memory_limit(loop: Loop) -> Plan:
    template = template_of(loop)
    changes = [_raised(template, member) for member in loop.one_per_container]
    requests = template.container(loop.lead).resources.requests
    follows = "No memory request is set, so the request rises too, and the pods need that room on a node."
    return template.plan(
        RAISE_MEMORY_LIMIT,
        f"Raise the memory limit to {listing(each.after for each in changes)}",
        changes,
        *([] if requests and requests.memory else [follows]),
        if_ineffective="Memory use that outgrows any limit is a leak or an unbounded cache. Profile the program.",
    )


def _raised(template: Template, member: Restarting) -> Change:
    declared = memory_limit(template.container(member))
    limit, in_force = in_bytes(declared), in_bytes(memory_limit(member.container))
    if shared := pod_memory_limit(member.pod):
        raise NoFix(f"The pod's containers share a limit of {shared}, which may be the one that is reached.")
    if not in_force:
        raise NoFix(f"There is no memory limit on {member.name} to raise.")
    if not limit:
        raise NoFix("The limit is not in the pod template. A LimitRange or an admission webhook sets it.")
    if limit != in_force:
        raise NoFix(ALREADY_CHANGED)
    if limit < MEBIBYTE:
        raise NoFix(
            f"A limit of {declared} is a mistake in the unit, and only its author knows what was meant."
        )
    ceiling, source = min(_ceilings(template.loop.view, template.workload.namespace))
    raised = as_quantity(min(2 * limit, ceiling))
    if (in_bytes(raised) or 0) <= limit:
        raise NoFix(f"The limit of {declared} already reaches {source}.")
    return change(member, "resources/limits/memory", declared, raised)


def _ceilings(view: View, namespace: str) -> list[tuple[float, str]]:
    cap = view.tuning.memory_limit_cap
    ceilings = [(in_bytes(cap) or 0, f"the cap of {cap} (memory_limit_cap)")]
    # The guards withhold the plan if these cannot be read.
    ranges = view.query(LIMIT_RANGE, namespace)
    for each in () if isinstance(ranges, Unknown) else ranges:
        for limit in each.spec.limits:
            if most := in_bytes(limit.max.get("memory")):
                ceilings.append((most, f"the maximum of {limit.max['memory']} in LimitRange {each.name}"))
    return ceilings
