"""From a playbook's file to a `Playbook`."""

import dataclasses
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.diagnosis import commands
from bot.diagnosis.declarative import fixes
from bot.diagnosis.declarative.expressions import MISSING, Failure, Mistake, Template
from bot.diagnosis.declarative.form import PlaybookForm, expressions_in, known_keys
from bot.diagnosis.interface import Code, Fix, Playbook, Trigger, View
from bot.diagnosis.managers import OWNERSHIP_KINDS
from bot.diagnosis.remedies import NoFix
from bot.diagnosis.workloads import WORKLOAD_KINDS, top_owner
from bot.errors import UserError
from bot.model.findings import Finding
from bot.model.kinds import KNOWN, POD, Kind, define
from bot.model.objects.meta import ManagedObject, Object
from bot.model.plans import Plan
from bot.model.refs import Ref, kind_id, split_api_version
from bot.model.words import shorten
from bot.yaml_files import Document, read_documents

_NOW_RESOLUTION = timedelta(seconds=30)


def compile_file(path: Path, *, built_in: bool = False) -> list[Playbook]:
    documents = read_documents(path)
    if not documents:
        raise UserError(f"{path} holds no playbook. Write one in it, or remove it.")
    return [_compile(document, "" if built_in else str(path)) for document in documents]


def _compile(document: Document, source: str) -> Playbook:
    try:
        form = PlaybookForm.model_validate(document.data)
    except ValidationError as error:
        raise document.invalid(error, known_keys()) from error
    kind = _watched_kind(form)
    if kind.id == "Secret":
        raise document.error(("watch", "kind"), "Secrets are never read")
    declared: list[Fix] = []
    for number, fix in enumerate(form.fixes):
        try:
            if any(expression.uses_now for expression in expressions_in(fix)):
                raise Mistake("a fix cannot use `now`: its plan must be the same at the click as on the card")
            declared.append(fixes.declare(fix, kind))
        except Mistake as mistake:
            raise document.error(("fixes", number, "steps"), str(mistake)) from mistake
    about = form.about or f"A {kind.resource.kind} for which `{' '.join(form.when.source.split())}`."
    rule = _Rule(form, kind)
    return Playbook(
        form.code,
        (
            Code(
                form.code, about, f"The {kind.resource.kind}'s own fields.", form.hold, form.clear, form.depth
            ),
        ),
        (Trigger(kind, rule.select),),
        rule.diagnose,
        reads=(*(WORKLOAD_KINDS if kind.id == POD.id else ()), *(OWNERSHIP_KINDS if declared else ())),
        fixes=tuple(declared),
        source=source,
    )


def _watched_kind(form: PlaybookForm) -> Kind[Any]:
    watch = form.watch
    paths = {("metadata", "name"), *(path for each in expressions_in(form) for path in each.paths)}
    paths = paths.union(*map(fixes.patched_paths, form.fixes))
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


class _Rule:
    def __init__(self, form: PlaybookForm, kind: Kind[Any]) -> None:
        self._form = form
        self._kind = kind
        self._tells_time = any(expression.uses_now for expression in expressions_in(form))

    def select(self, obj: Object) -> Ref | None:
        when = self._form.when
        return obj.ref if when.uses_now or when.holds(obj.fields) else None

    def diagnose(self, view: View, ref: Ref) -> Iterator[Finding]:
        form, obj = self._form, view.get(self._kind, ref.name, ref.namespace)
        now = (
            view.now(view.tuning.overridden(_NOW_RESOLUTION) or _NOW_RESOLUTION) if self._tells_time else None
        )
        if obj is None or not form.when.holds(obj.fields, now):
            return

        def text(template: Template | None, unknown: str | None = "(unknown)") -> str:
            return template.text(obj.fields, now, unknown) if template else ""

        blames = []
        for blame in form.blame:
            group, _ = split_api_version(blame.api_version)
            known = KNOWN.get(kind_id(group, blame.kind))
            namespaces = [text(blame.namespace, None)] if blame.namespace else [obj.namespace, ""]
            if name := text(blame.name, None):
                blames += [
                    known.ref(name, ns) if known else Ref(blame.kind, ns, name, group) for ns in namespaces
                ]
        plans, refusals = self._plans(view, obj)
        yield Finding(
            code=form.code,
            subject=top_owner(view, ref) if self._kind.id == POD.id else ref,
            severity=form.severity,
            title=shorten(text(form.title or form.summary), 120),
            summary=text(form.summary),
            since=_moment(form.since.value(obj.fields, now)) if form.since else None,
            evidence=tuple(filter(None, (text(line, None) for line in form.evidence))),
            commands=(commands.get(view, ref), commands.describe(view, ref)),
            advice=text(form.advice),
            no_fix="" if plans else " ".join(refusals) or text(form.no_fix),
            blames=tuple(dict.fromkeys(blames)),
            plans=plans,
            hold=form.hold,
        )

    def _plans(self, view: View, obj: Object) -> tuple[tuple[Plan, ...], list[str]]:
        plans, refusals = [], []
        for fix in self._form.fixes:
            try:
                if not obj.deleting and (fix.when is None or fix.when.holds(obj.fields)):
                    plans.append(fixes.plan(fix, view, obj))
            except NoFix as refusal:
                refusals.append(str(refusal))
        return tuple(plans), list(dict.fromkeys(refusals))


def _moment(value: Any) -> datetime | None:
    if value is MISSING or value is None:
        return None
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise Failure(f"`since` gives {value!r}, which is no time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
