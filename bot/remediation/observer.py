"""Looks at what one plan was meant to cure: in the cache, and once more from live reads before any good news."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from bot.cluster.live.client import ApiError
from bot.cluster.view import Reading, View
from bot.diagnosis.fresh import FreshState, rediagnose
from bot.diagnosis.monitor import Monitor
from bot.model.findings import Finding, Origin
from bot.model.kinds import POD
from bot.model.objects.meta import latest
from bot.model.objects.workloads import Workload
from bot.model.offers import Proposal
from bot.model.pointers import value_at
from bot.remediation.patched_pods import current_pods, judge
from bot.remediation.patches import holds
from bot.remediation.requested_results import judge_request, unseen_kinds
from bot.remediation.template_patches import TemplatePatch, concerns_whole_pods, patched_templates
from bot.remediation.verdicts import Observation
from bot.store.offers import StepRecord

_SHORT_OF_PODS = "workload-unavailable"


class Observer:
    def __init__(
        self, monitor: Monitor, proposal: Proposal, records: Sequence[StepRecord], approved_at: datetime
    ) -> None:
        self._monitor = monitor
        self._proposal = proposal
        self._approved_at = approved_at
        self._templates = patched_templates(proposal.plan)
        self._saved = {record.step: record.saved or {} for record in records}
        self._intact_at = {step: saved.get("generation", 0) for step, saved in self._saved.items()}

    async def look(self, worked: bool) -> Observation | None:
        """None while the diagnosis is waiting for an answer."""
        monitor, proposal = self._monitor, self._proposal
        engine = monitor.engine
        if not monitor.diagnosed:
            return None
        if proposal.request:
            return await self._look_at_request(monitor.view(), worked)
        lost = engine.blind_spots(proposal.origin) - proposal.blind
        if lost or engine.stale(proposal.origin):
            return _out_of_sight(lost)
        view = monitor.view()
        findings = monitor.findings_on(proposal.subject)
        seen = _combined([*self._judge_pods(view, worked), self._judge_findings(findings)])
        undecided = engine.undecided(proposal.origin)
        for patch in self._templates:
            if overwritten := await self._overwritten(view, patch):
                return overwritten
        return None if seen.state == "calm" and undecided else seen

    async def look_live(self, now: datetime) -> Observation:
        """A silent watch looks just like a calm cluster."""
        monitor, proposal = self._monitor, self._proposal
        state = FreshState(monitor.client, monitor.library, monitor.state)
        view = View(state, frozenset(monitor.library.kinds), monitor.tuning, now, Reading())
        if proposal.request:
            await state.settle(lambda: self._judge_request(view, worked=True))
            return await self._look_at_request(view, worked=True)
        pods, origins = await state.settle(lambda: (self._judge_pods(view, worked=True), self._origins(view)))
        findings, blind = await rediagnose(state, monitor.library, monitor.tuning, origins, now)
        if lost := blind - proposal.blind:
            return _out_of_sight(lost)
        for patch in self._templates:
            if overwritten := await self._overwritten(view, patch):
                return overwritten
        return _combined([*pods, self._judge_findings(f for f in findings if f.subject == proposal.subject)])

    async def _look_at_request(self, view: View, worked: bool) -> Observation:
        """No symptom is to leave: what was asked for must be so, and stay so."""
        for patch in self._templates:
            if overwritten := await self._overwritten(view, patch):
                return overwritten
        return self._judge_request(view, worked)

    def _judge_request(self, view: View, worked: bool) -> Observation:
        plan = self._proposal.plan
        if lost := unseen_kinds(view, plan):
            return _out_of_sight(lost)
        generation = self._saved.get(0, {}).get("generation", 0)
        return judge_request(view, plan, generation, worked)

    def _judge_pods(self, view: View, worked: bool) -> list[Observation]:
        if self._templates:
            generations = (
                self._saved.get(patch.position, {}).get("generation", 0) for patch in self._templates
            )
            return [
                judge(view, patch, n, worked) for patch, n in zip(self._templates, generations, strict=True)
            ]
        subject = self._proposal.subject
        workload = view.resolve(subject)
        if not isinstance(workload, Workload):
            return []
        written = any(step.target == subject for step in self._proposal.plan.steps)
        if written and (workload.deleting or not workload.desired):
            return []  # stopping it was the fix
        if not workload.ready:
            return [Observation("unknown", f"{subject} has no ready pod to show whether it helped.")]
        if written and not worked and not workload.rolled_out:
            return [
                Observation("unknown", f"{subject} has {workload.ready} of {workload.desired} pods ready.")
            ]
        return []

    def _judge_findings(self, findings: Iterable[Finding]) -> Observation:
        proposal, seen = self._proposal, Observation("calm")
        for finding in findings:
            if finding.code == proposal.code and (finding.severity != "info" or finding.plans):
                return Observation("failing", "The symptom is still there.")
            if finding.code == _SHORT_OF_PODS:
                continue  # it names no fault, and the pods themselves are judged
            if finding.severity == "info" or (finding.since and finding.since < self._approved_at):
                continue
            if finding.code in proposal.other_codes:
                if finding.since and concerns_whole_pods(proposal.plan):
                    return Observation("failing", f"The pods fail as before ({finding.title}).")
            else:
                seen = Observation("other-fault", f"It has turned into another fault ({finding.title}).")
        return seen

    def _origins(self, view: View) -> list[Origin]:
        """The symptom was found by way of the old pods' owner. The new pods have another."""
        origin = self._proposal.origin
        playbook = self._monitor.library.playbooks.get(origin.playbook)
        triggers = [trigger for trigger in playbook.triggers if trigger.kind.id == POD.id] if playbook else []
        workloads = [view.resolve(patch.step.target) for patch in self._templates]
        pods = [pod for each in workloads if isinstance(each, Workload) for pod in current_pods(view, each)]
        selected = {ref for pod in pods for trigger in triggers if (ref := trigger.select(pod))}
        return [origin, *(Origin(origin.playbook, ref) for ref in sorted(selected - {origin.ref}))]

    async def _overwritten(self, view: View, patch: TemplatePatch) -> Observation | None:
        """Whatever follows a change to the patched fields, good or bad, is not this fix's doing."""
        step, workload = patch.step, view.resolve(patch.step.target)
        if (
            not isinstance(workload, Workload)
            or workload.metadata.generation <= self._intact_at[patch.position]
        ):
            return None
        try:
            live = await self._monitor.client.get(step.resource.path(step.target.namespace, step.target.name))
        except ApiError:
            return _out_of_sight([str(step.target)])
        written = zip(step.changes, self._saved[patch.position]["after"], strict=True)
        if not all(holds(value_at(live, change.path), after) for change, after in written):
            return Observation("void", f"What the fix wrote to {step.target} has been overwritten since.")
        self._intact_at[patch.position] = live["metadata"]["generation"]
        return None


def _out_of_sight(lost: Iterable[str]) -> Observation:
    return Observation("unknown", f"The bot lost sight of {', '.join(sorted(lost)) or 'the cluster'}.")


def _combined(observations: Sequence[Observation]) -> Observation:
    """The pods come first, as they tell more than a finding that may still be about the old ones."""
    troubled = [seen for seen in observations if seen.state != "calm"]
    if troubled:
        decisive = [seen for seen in troubled if seen.state in ("void", "relapsed")]
        returned = [
            seen for seen in troubled if seen.state == "failing" and troubled[0].state == "other-fault"
        ]
        return (decisive or returned or troubled)[0]
    proven_at = latest(seen.proven_at for seen in observations)
    doubt = next(seen.detail for seen in observations if seen.proven_at == proven_at)
    return Observation("calm", doubt, since=latest(seen.since for seen in observations), proven_at=proven_at)
