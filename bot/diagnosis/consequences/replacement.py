"""A workload's pods giving way to new ones, after a patch or an eviction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
from msgspec.structs import replace

from bot.cluster.decoding import without_nulls
from bot.diagnosis.consequences.demand import Demand, demand_of
from bot.diagnosis.consequences.specs import Spec, Template
from bot.model.objects.pods import Pod
from bot.model.refs import Ref


@dataclass(frozen=True)
class Replacement:
    workload: Ref
    before: Template
    after: Template
    old: Sequence[Pod]  # those that go
    wanted: int  # how many new pods start
    stopped_first: int  # how many old ones may stop before the first of them does
    unseen: int = 0  # old pods that are counted but not in sight
    replicas: int = 1
    interrupts: bool = False  # for a while, no pod runs
    stops_pods: bool = True  # False where the template is only for pods that are made later
    new_revision: bool = False  # a Deployment needs another ReplicaSet
    last_working: Sequence[str] = ()  # pods that stop while too few of the others work
    adds: bool = False  # no pod goes, so none leaves its place to a new one
    beside: Sequence[Pod] = ()  # those that the new ones are added to

    @property
    def has_claims(self) -> bool:
        return any(pod.spec.claims for pod in self.old)

    @cached_property
    def old_refs(self) -> set[Ref]:
        return {pod.ref for pod in self.old}

    @cached_property
    def old_spec(self) -> Spec:
        return self._with_priority(self.before.spec)

    @cached_property
    def new_spec(self) -> Spec:
        return self._with_priority(self.after.spec)

    @cached_property
    def old_demands(self) -> list[Demand]:
        """The cache keeps only a pod's CPU and memory; the rest is its template's."""
        declared = demand_of(self.before.spec)
        other = {key: amount for key, amount in declared.items() if not key.endswith((".cpu", ".memory"))}
        return [Counter(other) + demand_of(pod.spec) for pod in self.old] + [declared] * self.unseen

    def with_injected(self, spec: Spec) -> Spec:
        """With the sidecars and the overhead that admission added to the last pod, and will add again."""
        if self._newest is None:
            return spec
        seen = msgspec.convert(
            without_nulls(msgspec.json.decode(msgspec.json.encode(self._newest.spec))), Spec
        )
        declared = {each.name for each in (*self.before.spec.every_container, *spec.every_container)}
        return replace(
            spec,
            containers=(*spec.containers, *(c for c in seen.containers if c.name not in declared)),
            init_containers=(
                *(c for c in seen.init_containers if c.name not in declared),
                *spec.init_containers,
            ),
            overhead=spec.overhead or seen.overhead,
        )

    @property
    def _newest(self) -> Pod | None:
        pods = self.old or self.beside
        return max(pods, key=lambda pod: str(pod.metadata.creation_timestamp or ""), default=None)

    def _with_priority(self, spec: Spec) -> Spec:
        """Only a pod shows the cluster's default class."""
        if spec.priority_class_name or self.before.spec.priority_class_name or self._newest is None:
            return spec
        return replace(spec, priority_class_name=self._newest.spec.priority_class_name)
