"""What an autoscaler would make of a number of replicas that a person sets."""

from dataclasses import replace
from typing import Any

from bot.playbook import ManagedObject, NoFix, View, Workload
from playbooks.common import scalers

AUTOSCALER = replace(scalers.AUTOSCALER, fields=scalers.AUTOSCALER.fields | {("spec", "maxReplicas")})
SCALED_OBJECT = replace(
    scalers.SCALED_OBJECT,
    fields=scalers.SCALED_OBJECT.fields
    | {("spec", name) for name in ("minReplicaCount", "maxReplicaCount", "idleReplicaCount")},
)
_KEDA_PAUSED = "autoscaling.keda.sh/paused"
_KEDA_MOST = 100  # its default


def autoscaler_warnings(view: View, workload: Workload, wanted: int) -> list[str]:
    """Raises `NoFix` where one would certainly set another number at once."""
    if by_keda := scalers.aimed_at(view, SCALED_OBJECT, workload):
        return [_keda(each, wanted) for each in by_keda]  # its own autoscaler only does as it says
    warnings = [_autoscaler(each, wanted) for each in scalers.aimed_at(view, AUTOSCALER, workload)]
    if not warnings and scalers.wakes_on_demand(view, workload):
        warnings.append("Temporary: it is marked as scaled on demand, so its scaler may set another number.")
    if view.fails_to_see(AUTOSCALER, workload.namespace):
        warnings.append("The bot cannot see autoscalers. If one has this workload, it will undo this.")
    return warnings


def is_autoscaled(view: View, workload: Workload) -> bool:
    scaled = any(scalers.aimed_at(view, kind, workload) for kind in (SCALED_OBJECT, AUTOSCALER))
    return scaled or bool(scalers.wakes_on_demand(view, workload))


def _autoscaler(autoscaler: ManagedObject, wanted: int) -> str:
    name, spec = str(autoscaler.ref), _spec(autoscaler)
    least, most = spec.get("minReplicas", 1), spec.get("maxReplicas", wanted)
    if wanted == 0 and least > 0:
        return f"At zero {name} stops acting, and does not bring the pods back."
    return _within(name, wanted, least, most, ("minReplicas", "maxReplicas"))


def _keda(scaled: ManagedObject, wanted: int) -> str:
    name, spec, annotations = f"the KEDA {scaled.ref}", _spec(scaled), scaled.metadata.annotations
    if (held := annotations.get(f"{_KEDA_PAUSED}-replicas", str(wanted))) != str(wanted):
        raise NoFix(f"It is held at {held} by {name}. Change its annotation {_KEDA_PAUSED}-replicas instead.")
    if annotations.get(_KEDA_PAUSED, "").lower() == "true" or f"{_KEDA_PAUSED}-replicas" in annotations:
        return f"Temporary: {name} is paused, and sets its own number once it resumes."
    idles = wanted == spec.get("idleReplicaCount")
    least = wanted if idles else spec.get("minReplicaCount", 0)
    most = spec.get("maxReplicaCount", _KEDA_MOST)
    return _within(name, wanted, least, most, ("minReplicaCount", "maxReplicaCount"))


def _within(name: str, wanted: int, least: int, most: int, fields: tuple[str, str]) -> str:
    if not least <= wanted <= most:
        raise NoFix(
            f"{wanted} would be undone at once: {name} keeps it between {least} and {most} replicas. "
            f"Change its {fields[wanted > most]} instead."
        )
    return (
        f"Temporary: {name} sets the replicas by load, from {least} to {most}, and may undo this within "
        f"seconds. To make it last, change its {fields[0]} or {fields[1]}."
    )


def _spec(scaler: ManagedObject) -> dict[str, Any]:
    spec: dict[str, Any] = (scaler.fields or {}).get("spec", {})
    return spec
