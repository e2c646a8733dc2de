"""Autoscalers that may take a workload to zero, and wake it again."""

import re
from typing import Any

from bot.playbook import Kind, ManagedObject, View, Workload, define

_TARGET = ("spec", "scaleTargetRef")
AUTOSCALER = define(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    ManagedObject,
    fields=frozenset({_TARGET, ("spec", "minReplicas")}),
)
SCALED_OBJECT = define(
    "keda.sh/v1alpha1", "ScaledObject", ManagedObject, fields=frozenset({_TARGET}), add_on=True
)
# In the key of a label or an annotation, or in a field manager's name.
_ON_DEMAND = re.compile(r"keda|serving\.knative|sablier|osiris|faas")


def wakes_on_demand(view: View, workload: Workload) -> bool:
    meta = workload.metadata
    marks = (*meta.labels, *meta.annotations, *(each.manager for each in meta.managed_fields))
    return bool(
        any(map(_ON_DEMAND.search, marks))
        or aimed_at(view, SCALED_OBJECT, workload)
        or any(map(_scales_to_zero, aimed_at(view, AUTOSCALER, workload)))
    )


def _spec(scaler: ManagedObject) -> dict[str, Any]:
    spec: dict[str, Any] = (scaler.fields or {}).get("spec", {})
    return spec


def aimed_at(view: View, kind: Kind[ManagedObject], workload: Workload) -> list[ManagedObject]:
    def aims(target: dict[str, Any]) -> bool:
        return (target.get("kind", "Deployment"), target.get("name")) == (workload.ref.kind, workload.name)

    return [
        each for each in view.list(kind, workload.namespace) if aims(_spec(each).get("scaleTargetRef", {}))
    ]


def _scales_to_zero(autoscaler: ManagedObject) -> bool:
    return _spec(autoscaler).get("minReplicas") == 0 or autoscaler.name.startswith("keda-hpa-")
