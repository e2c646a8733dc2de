"""`diagnose --wait`: follows a scope until it is well, or says what is still wrong at the end."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.view import View
from bot.diagnosis.engine import Engine
from bot.diagnosis.readiness import SERVING_KINDS, Unwell, awaited, has_completed, unwell
from bot.diagnosis.report import Report, report, report_of, symptom_at
from bot.diagnosis.scope import Scope, pods_behind, subjects_for, whole_view
from bot.errors import UserError
from bot.model.findings import SEVERITY_ORDER, Finding, Origin, Severity
from bot.model.incidents import Symptom
from bot.model.kinds import POD
from bot.model.masking import mask
from bot.model.objects.meta import Object, earliest, latest
from bot.model.refs import Ref
from bot.model.words import listing, shorten

STEADY = timedelta(seconds=10)  # without a readiness probe, a pod is ready until its first crash
_GATHER = timedelta(seconds=0.5)  # a burst of changes is judged once


@dataclass(frozen=True)
class _Look:
    report: Report  # whatever the holds
    wrong: list[str]
    unseen: list[str]
    changes_at: datetime | None
    final: bool


class Waiting:
    def __init__(self, engine: Engine, scope: Scope, clock: Clock, fail_on: Severity) -> None:
        self._engine = engine
        self._scope = scope
        self._clock = clock
        self._fail_on = fail_on
        self._changed = asyncio.Event()
        self._cleaned_up: set[Ref] = set()  # named Jobs that completed and were then deleted
        engine.state.changes.add(self._on_change)

    def _on_change(self, _kind_id: str, old: Object | None, new: Object | None, _keys: object) -> None:
        if new:
            self._cleaned_up.discard(new.ref)
        elif old and has_completed(old) and old.ref in self._scope.objects:
            self._cleaned_up.add(old.ref)
        self._changed.set()

    async def until_well(self, deadline: datetime, tell: Callable[[str], None]) -> Report:
        """Something else keeps the engine's state current. `tell` hears whenever what is awaited changes."""
        well_since, told = None, ""
        while True:
            self._changed.clear()
            now = self._clock.now()
            look = self._look(now)
            well_since = None if look.wrong or look.unseen else well_since or now
            steady_at = self._steady_at(well_since) if well_since else None
            if steady_at and (now >= deadline or (now >= steady_at and self._engine.settled)):
                return report(self._engine, now, scope=self._scope)
            if now >= deadline or (look.final and self._engine.settled):
                if look.unseen and not look.report.reaches(self._fail_on):
                    raise UserError(f"Cannot tell whether all is well: {'; '.join(look.unseen)}.")
                return look.report
            if (text := listing(look.unseen or look.wrong, 3) or "all is ready, and has to stay so") != told:
                tell(told := text)
            moments = (deadline, steady_at, look.changes_at, self._engine.next_timer)
            await self._clock.wait(self._changed, earliest(each for each in moments if each and each > now))
            await self._clock.wait(asyncio.Event(), min(now + _GATHER, deadline))

    def _look(self, now: datetime) -> _Look:
        engine, scope = self._engine, self._scope
        engine.run(now)
        view = whole_view(engine, now)
        symptoms = [self._past_hold(symptom_at(engine, *found, now)) for found in engine.findings()]
        refs = (ref for ref in awaited(view, scope) if ref not in self._cleaned_up)
        lagging = [each for ref in refs if (each := unwell(view, ref))]
        result = report_of(self._with_lagging(symptoms, lagging, view, now), engine, now, (), scope)
        wrong = [f"{each.ref} ({each.reason})" for each in lagging]
        wrong += [
            f"{tree.root.subject} ({tree.root.code})"
            for tree in result.incidents
            if any(map(self._counts, tree.symptoms))
            and all(each.ref != tree.root.subject for each in lagging)
        ]
        changes_at, final = earliest(each.until for each in lagging), any(each.final for each in lagging)
        return _Look(result, wrong, unseen(engine, scope), changes_at, final)

    def _with_lagging(
        self, symptoms: list[Symptom], lagging: list[Unwell], view: View, now: datetime
    ) -> list[Symptom]:
        """What is not well gets an alert if it has none, and what is down fails the run whatever its finding."""
        alerting = {symptom.finding.subject for symptom in symptoms if symptom.severity != "info"}
        down = {subject for each in lagging if each.down for subject in subjects_for(view, each.ref)}
        raised = [
            replace(s, finding=replace(s.finding, severity="critical"))
            if s.severity == "warning" and not self._counts(s) and s.finding.subject in down
            else s
            for s in symptoms
        ]
        unexplained = (each for each in lagging if alerting.isdisjoint(subjects_for(view, each.ref)))
        return [*raised, *(_symptom(view, each, now) for each in unexplained)]

    def _counts(self, symptom: Symptom) -> bool:
        return SEVERITY_ORDER[symptom.severity] <= SEVERITY_ORDER[self._fail_on]

    def _past_hold(self, symptom: Symptom) -> Symptom:
        """A short absence still proves nothing, so a fix that rests on one keeps to its hold."""
        if symptom.served:
            return symptom
        fixes = self._engine.library.fixes
        plans = tuple(plan for plan in symptom.finding.plans if not fixes[plan.fix].rests_on_absence)
        return replace(symptom, served=True, finding=replace(symptom.finding, plans=plans))

    def _steady_at(self, well_since: datetime) -> datetime:
        """Pods that have long been ready need no watching. A node's clock that runs ahead adds nothing."""
        view = whole_view(self._engine, well_since)
        pods = (pod for ref in awaited(view, self._scope) for pod in pods_behind(view, ref) if pod.ready)
        newest = latest(pod.status.condition("Ready").last_transition_time for pod in pods)
        return min(newest, well_since) + STEADY if newest else well_since


def unseen(engine: Engine, scope: Scope) -> list[str]:
    """What must be seen to call the scope well, and is not. A cache that has lost its watch proves nothing."""
    tables = engine.state.tables
    wide = [*scope.namespaces] if scope.is_narrow else [None]
    needed = [(kind.id, namespace) for namespace in wide for kind in (POD, *SERVING_KINDS)]
    needed += [(ref.kind_id, ref.namespace or None) for ref in scope.objects]
    needed += [(POD.id, ref.namespace) for ref in scope.objects if ref.namespace]
    return [
        f"{tables[kind_id].kind.resource.plural}{f' in {namespace}' if namespace else ''} cannot be seen: "
        f"{tables[kind_id].sight.reason}"
        for kind_id, namespace in dict.fromkeys(needed)
        if not tables[kind_id].sight.covers(namespace)
    ]


def _symptom(view: View, lagging: Unwell, now: datetime) -> Symptom:
    ref = lagging.ref
    pods = [pod for pod in pods_behind(view, ref) if not pod.ready and not pod.deleting][:3]
    states = [
        f"Container {status.name} of pod {pod.name} is waiting: {status.state.waiting.reason}"
        for pod in pods
        for status in pod.statuses
        if status.state.waiting
    ]
    events = (event for obj in (view.resolve(ref), *pods) if obj for event in view.events(obj))
    warnings = dict.fromkeys(shorten(mask(f"{event.reason}: {event.message}"), 300) for event in events)
    finding = Finding(
        code="not-ready",
        subject=ref,
        severity="critical" if lagging.down else "warning",
        title=f"{ref.name} is not ready",
        summary=f"{ref} was not well when the wait ended: {lagging.reason}.",
        evidence=(*states, *list(warnings)[:3]),
        advice="" if lagging.final else "If it is only slow, wait longer.",
    )
    return Symptom(finding, Origin("wait", ref), now, served=True)
