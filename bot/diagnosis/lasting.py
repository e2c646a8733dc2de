"""Whether a plan's patches would last: refused where they are reverted at once, else perhaps temporary."""

import re

from msgspec.structs import replace

from bot.cluster.view import View
from bot.diagnosis.interface import Fix
from bot.diagnosis.managers import Manager, manager_of
from bot.diagnosis.refusal import WouldBeReverted
from bot.model.diffs import step_details
from bot.model.kinds import NODE
from bot.model.managers import GitSource
from bot.model.masking import mask
from bot.model.objects.meta import ManagedObject
from bot.model.plans import Plan, Step
from bot.model.words import listing, shorten

# People's own tools, and Kubernetes itself. Neither keeps a copy of the object to put back.
_ONE_OFF = re.compile(
    r"(?i)(kubectl|svcat-bot)(-.*)?|(oc|k9s|curl)(\.exe)?|kubectl\.exe|mozilla|dashboard|headlamp.*"
)
_BOOKKEEPERS = ("before-first-apply", "kube-apiserver", "kube-controller-manager", "kubelet", "k3s")
_MANAGED_BY = re.compile(r"(?i)(.*/)?managed[-_]?by")
# `kubectl get` leaves field managers out of a dump, and these tools set no managed-by label.
_DEPLOYERS = {
    "kapp.k14s.io/app": "kapp",
    "objectset.rio.cattle.io/hash": "Rancher or k3s",
    "eks.amazonaws.com/component": "EKS",
    "config.k8s.io/owning-inventory": "kpt",
}


def with_managers_heeded(plan: Plan, fix: Fix, view: View) -> Plan:
    """Raises `WouldBeReverted`, with the change to make at the owner's."""
    notes = list(plan.notes)
    for step in plan.steps:
        manager = _manager(step, fix, view)
        if manager is None:
            continue
        if manager.reverts:
            change = listing((shorten(line, 160) for line in step_details(step)), 4)
            raise WouldBeReverted(
                f"{step.target} is managed by {manager.name}, which would revert a patch. "
                f"Make the change in {manager.where}: {change}",
                manager,
            )
        if not any(f"by {manager.name}" in note for note in notes):
            notes.append(manager.caveat)
    return replace(plan, notes=tuple(notes))


def source_of(plan: Plan, fix: Fix, view: View) -> GitSource | None:
    """Where the plan can be made to last, if it is all patches to objects of one confirmed source."""
    managers = [_manager(step, fix, view) for step in plan.steps]
    sources = {manager.source if manager else None for manager in managers}
    return sources.pop() if len(sources) == 1 else None


def without_caveats(plan: Plan, fix: Fix, view: View) -> Plan:
    managers = filter(None, (_manager(step, fix, view) for step in plan.steps))
    caveats = {form for manager in managers for form in (manager.caveat, mask(manager.caveat))}
    return replace(plan, notes=tuple(note for note in plan.notes if note not in caveats))


def _manager(step: Step, fix: Fix, view: View) -> Manager | None:
    obj = view.resolve(step.target) if step.verb == "patch" else None
    if not isinstance(obj, ManagedObject) or all(c.path.endswith("/finalizers") for c in step.changes):
        return None  # nobody puts a finalizer back on what is being deleted
    if step.target.kind_id == NODE.id and all(c.path == "/spec/unschedulable" for c in step.changes):
        return None  # a node's many owners and writers keep no copy of this field
    if fix.rests_on_absence:
        return manager_of(view, _without_operators_marks(obj))
    return manager_of(view, obj) or _unknown_manager(obj)


def _without_operators_marks(obj: ManagedObject) -> ManagedObject:
    """They outlive an operator, and the playbook has shown this one to be gone."""
    meta = obj.metadata
    labels = {
        key: value
        for key, value in meta.labels.items()
        if key != "olm.owner" and not (key.endswith("/managed-by") and "operator" in value.lower())
    }
    entries = tuple(
        entry
        for entry in meta.managed_fields
        if "operator" not in entry.manager.lower() or entry.manager == "cluster-version-operator"
    )
    return replace(obj, metadata=replace(meta, labels=labels, managed_fields=entries))


def _unknown_manager(obj: ManagedObject) -> Manager | None:
    meta = obj.metadata
    marks = meta.annotations | meta.labels
    labelled = [value for key, value in sorted(marks.items()) if _MANAGED_BY.fullmatch(key)]
    deployers = [name for mark, name in _DEPLOYERS.items() if mark in marks]
    entries = sorted(meta.managed_fields, key=lambda entry: (entry.operation != "Apply", entry.manager))
    writers = [entry.manager for entry in entries if not entry.subresource]
    name = next(
        (name for name in (*labelled, *writers, *deployers) if name and not _keeps_no_copy(name)), None
    )
    return Manager(name, "whatever that takes its settings from", False, known=False) if name else None


def _keeps_no_copy(name: str) -> bool:
    return name in _BOOKKEEPERS or bool(_ONE_OFF.fullmatch(name))
