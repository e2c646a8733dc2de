"""What a pod asks for, added up as the quota and the scheduler do it."""

from collections import Counter

from bot.diagnosis.consequences.specs import Resources, Spec
from bot.model.objects import pods
from bot.model.quantities import in_thousandths

Demand = Counter[str]
"""Thousandths, under keys such as `requests.cpu` and `limits.memory`."""


def demand_of(spec: Spec | pods.PodSpec) -> Demand:
    running: Demand = Counter()
    peak: Demand = Counter()
    for init in spec.init_containers:
        if init.restart_policy == "Always":
            running += amounts(init.resources)
        else:
            peak |= running + amounts(init.resources)
    for container in spec.containers:
        running += amounts(container.resources)
    total = running | peak
    for key, amount in amounts(spec.resources).items():
        total[key] = amount
    for name, amount in _named(spec.overhead).items():
        total[f"requests.{name}"] += amount
        if total[f"limits.{name}"]:
            total[f"limits.{name}"] += amount
    return total


def amounts(resources: Resources | pods.Resources | None) -> Demand:
    found: Demand = Counter()
    if resources:
        for side, given in (("requests", resources.requests), ("limits", resources.limits)):
            for name, amount in _named(given).items():
                found[f"{side}.{name}"] = amount
    return found


def _named(given: dict[str, str | int | float] | pods.Quantities | None) -> dict[str, int]:
    if isinstance(given, pods.Quantities):
        both = (("cpu", given.cpu), ("memory", given.memory))
        return {name: in_thousandths(value) for name, value in both if value is not None}
    return {name: in_thousandths(value) for name, value in (given or {}).items()}
