"""A YAML playbook at work: which objects deserve a look, and the finding for one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from bot.diagnosis import commands
from bot.diagnosis.declarative import fixes
from bot.diagnosis.declarative.expressions import MISSING, Failure, Scope, Template
from bot.diagnosis.declarative.form import PlaybookForm, expressions_in
from bot.diagnosis.declarative.links import Linker
from bot.diagnosis.declarative.lookups import look_up
from bot.diagnosis.failures import failure
from bot.diagnosis.interface import View
from bot.diagnosis.remedies import NoFix
from bot.diagnosis.workloads import top_owner
from bot.model.findings import Finding
from bot.model.kinds import POD, Kind
from bot.model.objects.meta import Object
from bot.model.plans import Plan
from bot.model.refs import Ref
from bot.model.words import shorten

V = TypeVar("V")

_NOW_RESOLUTION = timedelta(seconds=30)
_ODD_FIELD = "No fix is offered, since the playbook cannot read one of the fields that it needs."


class Rule:
    def __init__(self, form: PlaybookForm, kind: Kind[Any], related: Mapping[str, Kind[Any]]) -> None:
        self._form = form
        self._kind = kind
        self._lookups = {name: (lookup, related[name]) for name, lookup in form.related.items()}
        self._tells_time = any(expression.uses_now for expression in expressions_in(form))

    def select(self, obj: Object) -> Ref | None:
        when, scope = self._form.when, {"object": obj.fields, "related": {}}
        if when.uses_now:
            return obj.ref
        if when.related_paths:
            # What is false with nothing looked up is false whatever the lookups find.
            return None if when.value(scope) is False else obj.ref
        return obj.ref if when.holds(scope) else None

    def diagnose(self, view: View, ref: Ref) -> Iterator[Finding]:
        form, obj = self._form, view.get(self._kind, ref.name, ref.namespace)
        if obj is None:
            return
        scope: dict[str, Any] = {"object": obj.fields, "related": {}}
        if self._tells_time:
            scope["now"] = view.now(view.tuning.overridden(_NOW_RESOLUTION) or _NOW_RESOLUTION)
        found = look_up(view, obj, self._lookups, scope)
        if not form.when.holds(scope):
            return

        failures: list[Failure] = []

        def text(template: Template | None, unknown: str | None = "(unknown)") -> str:
            return template.text(scope, unknown, failures.append) if template else ""

        def part(read: Callable[[], Sequence[V]]) -> tuple[V, ...]:
            """The outage is reported even where an odd field spoils a part of its finding."""
            try:
                return tuple(read())
            except Failure as error:
                failures.append(error)
                return ()

        linker, subject, since = Linker(view, scope, found), form.subject, form.since
        subjects = part(lambda: linker.refs(subject) if subject else [])
        lacks, blames = part(lambda: linker.links(form.lacks)), part(lambda: linker.blames(form.blame))
        denies, shares = part(lambda: linker.links(form.denies)), part(lambda: linker.links(form.shares))
        # Without its links it may be another fault's effect, which a fix would not mend.
        plans, refusals = ((), [_ODD_FIELD]) if failures and form.fixes else self._plans(view, obj, scope)
        began = part(lambda: [_moment(since.value(scope))] if since else [])
        finding = Finding(
            code=form.code,
            subject=next(iter(subjects), top_owner(view, ref) if self._kind.id == POD.id else ref),
            severity=form.severity,
            title=shorten(text(form.title or form.summary), 120),
            summary=text(form.summary),
            since=next(iter(began), None),
            evidence=tuple(filter(None, (text(line, None) for line in form.evidence))),
            commands=(commands.get(view, ref), commands.describe(view, ref)),
            advice=text(form.advice),
            no_fix="" if plans else " ".join(refusals) or text(form.no_fix),
            lacks=lacks,
            blames=blames,
            denies=denies,
            shares=shares,
            shared_title=shorten(text(form.shared_title), 120),
            stage=form.stage,
            sudden=form.sudden,
            plans=plans,
            hold=form.hold,
        )
        if failures:
            view.gap(f"a part of {ref}", failure(form.code, ref, failures[0]))
        yield finding

    def _plans(self, view: View, obj: Object, scope: Scope) -> tuple[tuple[Plan, ...], list[str]]:
        plans, refusals = [], []
        for fix in self._form.fixes:
            try:
                if not obj.deleting and (fix.when is None or fix.when.holds(scope)):
                    plans.append(fixes.plan(fix, view, obj, scope))
            except NoFix as refusal:
                refusals.append(str(refusal))
            except Failure as error:
                view.gap(f"a part of {obj.ref}", failure(self._form.code, obj.ref, error))
                refusals.append(_ODD_FIELD)
        return tuple(plans), list(dict.fromkeys(refusals))


def _moment(value: Any) -> datetime | None:
    if value is MISSING or value is None:
        return None
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise Failure(f"`since` gives {value!r}, which is no time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
