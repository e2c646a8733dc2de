"""Finds a YAML playbook's related objects. One that cannot be seen is left out, so that it matches nothing."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any

import msgspec

from bot.diagnosis.declarative.expressions import MISSING, Failure, Scope, Template
from bot.diagnosis.declarative.form import Lookup
from bot.diagnosis.interface import View
from bot.diagnosis.workloads import WORKLOAD_KINDS, pods_of
from bot.model.kinds import CRON_JOB, DEPLOYMENT, POD, Index, Kind
from bot.model.objects.meta import Object, Selector

Found = dict[str, Sequence[Object]]  # by lookup, and the watched one under `object`

_ALL_NAMESPACES = "*"


def look_up(view: View, obj: Object, lookups: Mapping[str, tuple[Lookup, Kind[Any]]], scope: Scope) -> Found:
    """Fills the scope's `related` in the file's order, so that a lookup can use those above it."""
    found: Found = {"object": [obj]}
    for name, (form, kind) in lookups.items():
        objects = _find(view, form, kind, scope, found)
        if objects is None or not (objects or form.trust_dumps or view.omits_nothing):
            continue
        found[name] = objects
        fields = [each.fields for each in objects]
        scope["related"][name] = next(iter(fields), None) if form.name or form.owner_of else fields
    return found


def _find(view: View, form: Lookup, kind: Kind[Any], scope: Scope, found: Found) -> Sequence[Object] | None:
    if source := form.owned_by or form.owner_of:
        if not found.get(source):
            return None
        return _owned(view, kind, found[source]) if form.owned_by else _owner(view, kind, found[source][0])
    namespace = form.namespace.text(scope, None) if form.namespace else found["object"][0].ref.home
    if form.namespace and not namespace:
        return None
    if form.name:
        name = form.name.text(scope, None)
        return _named(view, kind, name, namespace) if name and namespace != _ALL_NAMESPACES else None
    within = namespace if kind.resource.namespaced and namespace not in ("", _ALL_NAMESPACES) else None
    selector = Selector() if form.selector is None else _selector(form.selector, scope)
    if selector is None or not view.sees(kind, within):
        return None
    objects = _selected(view, kind, selector, within)
    # A kind that is not declared as cluster-scoped may turn out to be.
    return objects or (_selected(view, kind, selector, "") if within and kind.guessed else [])


def _selected(view: View, kind: Kind[Any], selector: Selector, namespace: str | None) -> Sequence[Object]:
    label = min(selector.match_labels.items(), default=None)
    if label and namespace is not None:
        candidates = view.lookup(_by_label(kind), (namespace, *label), namespace)
    else:
        candidates = view.list(kind, namespace)
    return [each for each in candidates if selector.matches(each.metadata.labels)]


def _named(view: View, kind: Kind[Any], name: str, namespace: str) -> Sequence[Object] | None:
    namespace = namespace if kind.resource.namespaced else ""
    if obj := view.get(kind, name, namespace) or (view.get(kind, name) if kind.guessed else None):
        return None if view.fails_to_see(kind, namespace) else [obj]
    knows_where = bool(namespace) or not kind.resource.namespaced
    return [] if knows_where and view.sees(kind, namespace) else None


def _owner(view: View, kind: Kind[Any], obj: Object) -> Sequence[Object] | None:
    owners = (each.ref(obj.namespace) for each in obj.metadata.owner_references)
    owner = next((ref for ref in owners if ref.kind_id == kind.id), None)
    return _named(view, kind, owner.name, obj.namespace) if owner else None


def _owned(view: View, kind: Kind[Any], owners: Sequence[Object]) -> Sequence[Object] | None:
    owned: dict[Hashable, Object] = {}
    for owner in owners:
        within = owner.namespace or None
        if not view.sees(kind, within):
            return None
        if kind.id == POD.id and owner.ref.kind_id in (DEPLOYMENT.id, CRON_JOB.id):
            if any(view.fails_to_see(each, within) for each in WORKLOAD_KINDS):
                return None
            objects: Sequence[Object] = pods_of(view, owner.ref)
        else:
            objects = view.lookup(_by_owner(kind), (owner.ref.kind_id, owner.name), within)
        owned.update((each.ref, each) for each in objects)
    return list(owned.values())


def _selector(given: Any, scope: Scope) -> Selector | None:
    """An empty one means everything to some kinds and nothing to others, so it answers nothing."""
    if isinstance(given, Template):
        value = given.value(scope)
    else:
        value = {
            key: each.value(scope) if isinstance(each, Template) else each for key, each in given.items()
        }
    if value is MISSING or not value or (isinstance(value, dict) and MISSING in value.values()):
        return None
    try:
        if isinstance(value, dict) and not value.keys() & {"matchLabels", "matchExpressions"}:
            return Selector({key: _label(each) for key, each in value.items()})
        return msgspec.convert(value, Selector)
    except msgspec.ValidationError:
        raise Failure(f"`selector` gives {value!r}, which is no label selector") from None


def _label(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@cache
def _by_label(kind: Kind[Any]) -> Index[Any]:
    return Index(kind, lambda obj: [(obj.namespace, *label) for label in obj.metadata.labels.items()])


@cache
def _by_owner(kind: Kind[Any]) -> Index[Any]:
    return Index(kind, lambda obj: [(o.ref("").kind_id, o.name) for o in obj.metadata.owner_references])
