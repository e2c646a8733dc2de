"""What a pod's spec asks of a node. The cache does not keep it, so it is read for a pod that fits none."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from bot.playbook import Node, Pod, Unknown, View

Json = dict[str, Any]
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Demand(Struct, frozen=True):
    """One line of a nodeSelector, or one expression of a node affinity."""

    source: str
    key: str
    operator: str
    values: tuple[str, ...]

    def met_by(self, node: Node) -> bool:
        value = node.name if self.key == "metadata.name" else node.metadata.labels.get(self.key)
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (self.operator == "Exists")
        if self.operator in ("Gt", "Lt"):
            if not (value and value.isdecimal() and self.values and self.values[0].isdecimal()):
                return False
            return (
                int(value) > int(self.values[0])
                if self.operator == "Gt"
                else int(value) < int(self.values[0])
            )
        return (value in self.values) == (self.operator == "In")

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.source} {self.key}={self.values[0]}"
        return f"{self.source} {self.key} {self.operator} {', '.join(self.values)}".rstrip()


class Placement(Struct, frozen=True):
    choices: list[list[Demand]]  # a node must meet every demand of one of these
    tolerations: list[Json]

    def selects(self, node: Node) -> bool:
        return any(all(demand.met_by(node) for demand in choice) for choice in self.choices)

    def untolerated(self, node: Node) -> Iterator[str]:
        for taint in node.spec.taints:
            if taint.effect != "PreferNoSchedule" and not any(
                each.get("effect", "") in ("", taint.effect)
                and each.get("key", "") in ("", taint.key)
                and (each.get("operator") == "Exists" or each.get("value", "") == taint.value)
                for each in self.tolerations
            ):
                yield f"{taint.key}={taint.value}" if taint.value else taint.key


def placement_of(view: View, pod: Pod) -> Placement | None:
    whole = view.whole(pod)
    if isinstance(whole, Unknown):
        return None
    spec = whole.get("spec", {})
    selector = [
        Demand("nodeSelector", key, "In", (str(v),)) for key, v in spec.get("nodeSelector", {}).items()
    ]
    terms = spec.get("affinity", {}).get("nodeAffinity", {}).get(_REQUIRED, {}).get("nodeSelectorTerms", ())
    return Placement(
        [[*selector, *_demands(term)] for term in terms] or [selector], spec.get("tolerations", [])
    )


def _demands(term: Json) -> Iterator[Demand]:
    for each in (*term.get("matchExpressions", ()), *term.get("matchFields", ())):
        values = tuple(map(str, each.get("values", ())))
        yield Demand("node affinity", each.get("key", ""), each.get("operator", ""), values)
