"""The kinds that a YAML playbook reads, each with the fields that its expressions name."""

import dataclasses
from typing import Any

from bot.diagnosis.declarative import fixes
from bot.diagnosis.declarative.form import PlaybookForm, Watch, expressions_in
from bot.diagnosis.declarative.paths import FieldPath, item_paths
from bot.model.kinds import KNOWN, Kind, define
from bot.model.objects.meta import ManagedObject

_NAME = ("metadata", "name")


def watched_kind(form: PlaybookForm) -> Kind[Any]:
    paths = {_NAME, *(path for each in expressions_in(form) for path in each.paths)}
    return _kind(form.watch, paths.union(*map(fixes.patched_paths, form.fixes)))


def related_kind(form: PlaybookForm, name: str) -> Kind[Any]:
    paths: set[FieldPath] = set()
    for expression in expressions_in(form):
        for path in expression.related_paths:
            if path[0] == name:
                paths |= {path[1:]} if path[1:] else item_paths(expression.source)
    return _kind(form.related[name], paths | {_NAME})


def _kind(watch: Watch, paths: set[FieldPath]) -> Kind[Any]:
    kind = define(
        watch.api_version,
        watch.kind,
        ManagedObject,
        namespaced=watch.namespaced,
        plural=watch.resource,
        guessed=True,
    )
    known = KNOWN.get(kind.id)
    same_version = known and known.resource.version == kind.resource.version
    return dataclasses.replace(known if known and same_version else kind, fields=frozenset(paths))
