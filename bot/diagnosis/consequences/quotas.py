"""Whether a quota has room at every stage of replacing a workload's pods."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Struct

from bot.diagnosis.consequences.demand import Demand, amounts, demand_of
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.specs import Spec
from bot.model.objects.limits import QuotaSpec, QuotaStatus, Scope
from bot.model.objects.meta import Requirement
from bot.model.quantities import amount_of, in_thousandths

_COMPUTE = ("requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
_REPLICA_SETS = "count/replicasets.apps"


class Quota(Struct, frozen=True):
    name: str  # with its kind
    spec: QuotaSpec
    status: QuotaStatus

    @property
    def hard(self) -> dict[str, str | int | float]:
        return self.spec.hard or self.status.hard

    @property
    def counted(self) -> bool:
        """Until its controller has added up what is in use, it refuses every pod."""
        return self.hard.keys() <= self.status.used.keys()

    def covers(self, spec: Spec) -> bool:
        scopes = (*map(Scope, self.spec.scopes), *self.spec.scope_selector.match_expressions)
        return all(_in_scope(scope, spec) for scope in scopes)


def shortfalls(quota: Quota, replacement: Replacement, new: Spec, total: Demand) -> Iterator[str]:
    old = replacement.old_demands if quota.covers(replacement.old_spec) else []
    for name, hard in quota.hard.items():
        key = name if name.startswith(("requests.", "limits.")) else f"requests.{name}"
        if key in _COMPUTE and not amounts(new.resources):
            for container in new.every_container:
                if key not in amounts(container.resources):
                    yield f"{quota.name} would refuse the new pods, as container {container.name} sets no {key}"
        counts_pods = name in ("pods", "count/pods")
        each = 1000 if counts_pods else total[key]
        held = sorted(1000 if counts_pods else demand[key] for demand in old)
        used = in_thousandths(quota.status.used[name]) if name in quota.status.used else sum(held)
        peak = used + _most_added(replacement, each, held)
        if each and peak > in_thousandths(hard):
            beside = "" if replacement.stopped_first else ", as a new pod starts before an old one stops"
            yield (
                f"{quota.name} would refuse the new pods: {name} would reach "
                f"{amount_of(name, peak)} of {hard}{beside}"
            )


def lack_of_replica_sets(quota: Quota, replacement: Replacement) -> Iterator[str]:
    """Recreate stops the old pods before it asks for the new ReplicaSet."""
    hard, used = quota.hard.get(_REPLICA_SETS), quota.status.used.get(_REPLICA_SETS)
    if replacement.new_revision and hard is not None and in_thousandths(used) >= in_thousandths(hard):
        yield f"{quota.name} would refuse the new ReplicaSet: {_REPLICA_SETS} has reached {hard}"


def _most_added(replacement: Replacement, each: int, held: Sequence[int]) -> int:
    """A controller tries a refused pod again, so it is enough that each fits once all that may stop has."""
    freed = [0, *accumulate(held)]
    return max(
        (started + 1) * each - freed[min(len(held), replacement.stopped_first + started)]
        for started in range(replacement.wanted)
    )


def _in_scope(scope: Scope, spec: Spec) -> bool:
    if scope.scope_name == "PriorityClass":
        labels = {"class": spec.priority_class_name} if spec.priority_class_name else {}
        return Requirement("class", scope.operator, scope.values).matches(labels)
    demand = demand_of(spec)
    best_effort = not any(demand[key] for key in _COMPUTE)
    neighbours = (spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity)
    return {
        "Terminating": spec.active_deadline_seconds is not None,
        "NotTerminating": spec.active_deadline_seconds is None,
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "CrossNamespacePodAffinity": any(each.crosses_namespaces for each in neighbours),
    }.get(scope.scope_name, False)
