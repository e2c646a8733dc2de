"""A declared fix: what it may write, and its plan for one object."""

from typing import Any

from bot.diagnosis.declarative.expressions import MISSING, Mistake, Scope, Template
from bot.diagnosis.declarative.form import FixForm, StepForm
from bot.diagnosis.interface import Fix, View, Write
from bot.diagnosis.managers import manager_of
from bot.diagnosis.remedies import NoFix
from bot.diagnosis.workloads import replaceable
from bot.model import plans
from bot.model.kinds import KNOWN, POD, Kind, define
from bot.model.objects.meta import ManagedObject, Object
from bot.model.objects.pods import Pod
from bot.model.plans import Change, Plan, Step
from bot.model.pointers import segments, value_at

# Writing these safely takes evidence that a condition on one object cannot give.
_OUT_OF_BOUNDS_GROUPS = (
    "rbac.authorization.k8s.io",
    "authorization.openshift.io",
    "security.openshift.io",
    "apiregistration.k8s.io",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
)
_NEVER_DELETED = {"Pod": "use `evict`, which respects disruption budgets", "Node": "", "Namespace": ""}
_NEVER_DELETED |= dict.fromkeys(
    ("PersistentVolume", "PersistentVolumeClaim"), "its data could not be restored"
)
_PATCHABLE_METADATA = ("labels", "annotations")


def declare(form: FixForm, watched: Kind[Any]) -> Fix:
    return Fix(
        form.id,
        form.about or "A fix from a YAML playbook.",
        tuple(_write(step, watched) for step in form.steps),
    )


def patched_paths(form: FixForm) -> set[tuple[str, ...]]:
    """Up to the first list, since the cache keeps a list whole or not at all."""
    paths = set()
    for pointer in (pointer for step in form.steps for pointer in step.patch or ()):
        path = segments(pointer)
        paths.add(
            path[: next((n for n, part in enumerate(path) if part.startswith("[") or part.isdecimal()), None)]
        )
    return paths


def plan(form: FixForm, view: View, obj: Object, scope: Scope) -> Plan:
    """Raises `NoFix` with the reason. `now` is not bound, since a plan must be the same at the click."""
    steps = tuple(_step(step, obj, scope) for step in form.steps)
    notes = [note.text(scope) for note in form.notes]
    deletes = any(step.verb == "delete" for step in steps)
    if deletes:
        if isinstance(obj, ManagedObject) and (manager := manager_of(view, obj)):
            notes.append(f"It is managed by {manager.name}, which may create it again.")
        notes.append("Undo recreates the object, but not what was deleted along with it.")
    next_step = form.if_ineffective.text(scope) if form.if_ineffective else ""
    risk = "high" if deletes else form.risk
    return Plan(form.id, form.title.text(scope), obj.ref, steps, risk, tuple(notes), next_step)


def _write(step: StepForm, watched: Kind[Any]) -> Write:
    kind = _created_kind(step.create) if step.create else watched
    if kind.resource.group in _OUT_OF_BOUNDS_GROUPS or kind.id == "Secret":
        raise Mistake(f"a YAML playbook may not write a {kind.resource.kind}")
    if step.verb == "evict" and kind.id != POD.id:
        raise Mistake("only a pod can be evicted; watch Pod to use `evict`")
    if step.verb == "delete" and kind.id in _NEVER_DELETED:
        raise Mistake(f"a {kind.id} is never deleted; {_NEVER_DELETED[kind.id] or 'give advice instead'}")
    if step.create and kind.id in _NEVER_DELETED:
        raise Mistake(f"a {kind.id} is never created, since Undo would have to delete it")
    for pointer in step.patch or ():
        first, second, *_ = (*segments(pointer), "")
        if first in ("status", "kind", "apiVersion") or "finalizers" in (first, second):
            raise Mistake(f"{pointer} cannot be patched")
        if first == "metadata" and second not in _PATCHABLE_METADATA:
            raise Mistake(f"{pointer} cannot be patched; of the metadata, only labels and annotations can")
    return Write(step.verb or ("create" if step.create else "patch"), kind, tuple(step.patch or ()))


def _created_kind(body: dict[str, Any]) -> Kind[Any]:
    api_version, kind, metadata = body.get("apiVersion"), body.get("kind"), body.get("metadata")
    if not (
        isinstance(api_version, str)
        and isinstance(kind, str)
        and isinstance(metadata, dict)
        and metadata.get("name")
    ):
        raise Mistake("`create` needs a plain apiVersion and kind, and a metadata.name")
    if "namespace" in metadata:
        raise Mistake("`create` takes no namespace: the object is made beside the watched one")
    defined = define(api_version, kind, ManagedObject)
    return KNOWN.get(defined.id, defined)


def _step(step: StepForm, obj: Object, scope: Scope) -> Step:
    if step.verb == "delete":
        return plans.delete(obj)
    if step.verb == "evict":
        if not (isinstance(obj, Pod) and replaceable(obj)):
            raise NoFix("No controller would replace this pod.")
        return plans.evict(obj)
    if step.create:
        resource, body = _created_kind(step.create).resource, _filled(step.create, scope)
        if not obj.namespace or not resource.namespaced:
            raise NoFix("A playbook creates objects only in the namespace of the one it watches.")
        return plans.create(resource, {**body, "metadata": {**body["metadata"], "namespace": obj.namespace}})
    wanted = (
        (path, value_at(obj.fields, path), _filled(value, scope))
        for path, value in (step.patch or {}).items()
    )
    changes = [Change(path, before, after) for path, before, after in wanted if before != after]
    if not changes:
        raise NoFix("The object already has the values that the fix would set.")
    return plans.patch(obj, *changes)


def _filled(value: Any, scope: Scope) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, scope) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, scope) for item in value]
    if isinstance(value, Template) and (value := value.value(scope)) is MISSING:
        raise NoFix("The object lacks a field that the fix needs.")
    return value
