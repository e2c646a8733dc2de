"""Decides whether a fix helped: the symptom must leave its target, and stay away."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from bot.diagnosis.fresh import FreshState, rediagnose
from bot.diagnosis.interface import Fix, View
from bot.diagnosis.monitor import Monitor
from bot.model.findings import Finding
from bot.model.kinds import POD
from bot.model.objects.workloads import Workload
from bot.model.offers import Proposal
from bot.model.plans import Plan, Step
from bot.model.tuning import Tuning
from bot.model.words import span

Result = Literal["fixed", "ineffective", "unverified"]

# A shortened hold still leaves a restarted pod, or the namespace controller, the time to react.
_LEAST_PATIENCE = timedelta(seconds=20)
_ROLLOUT_STEP = timedelta(minutes=10)
_MOST_CONTRADICTIONS = 5


@dataclass(frozen=True)
class Observation:
    state: Literal["present", "absent", "unknown", "relapsed"]
    detail: str = ""
    progress: int = 0  # pods updated so far; while it grows, so does the patience


class Verdict:
    def __init__(self, plan: Plan, fix: Fix, tuning: Tuning, started: datetime) -> None:
        patience = fix.patience + (_ROLLOUT_STEP if _rollouts(plan) else timedelta(0))
        self._patience = max(tuning.overridden(patience), _LEAST_PATIENCE)
        self._settle = tuning.overridden(max(plan.settle or fix.settle, fix.settle))
        self._deadline = started + self._patience
        self._clear_since: datetime | None = None
        self._progress = 0
        self._contradictions = 0

    def observe(self, seen: Observation, now: datetime) -> tuple[Result, str] | None:
        if seen.state == "relapsed":
            return "ineffective", seen.detail
        if seen.state == "absent":
            if self._clear_since is None:
                self._clear_since = now
            return ("fixed", "") if now - self._clear_since >= self._settle else None
        if seen.progress > self._progress or (seen.state == "unknown" and self._clear_since):
            self._progress = max(self._progress, seen.progress)
            self._deadline = max(self._deadline, now + self._patience)
        self._clear_since = None
        if now < self._deadline:
            return None
        if seen.state == "unknown":
            return "unverified", f"The bot lost sight of {seen.detail}."
        return "ineffective", f"{seen.detail} after {span(self._patience)}."

    def contradict(self, seen: Observation) -> tuple[Result, str] | None:
        """Live reads do not bear out the cache. The wait starts again, but not for ever."""
        self._clear_since = None
        self._contradictions += 1
        if self._contradictions < _MOST_CONTRADICTIONS:
            return None
        if seen.state == "unknown":
            return "unverified", f"The bot lost sight of {seen.detail}."
        return "ineffective", f"{seen.detail}."


def observe(
    monitor: Monitor, proposal: Proposal, approved_at: datetime, generation: int
) -> Observation | None:
    """From the cache; None while the diagnosis is waiting for an answer."""
    engine, origin = monitor.engine, proposal.origin
    lost = engine.blind_spots(origin) - proposal.blind
    if engine.stale(origin) or lost or not monitor.diagnosed:
        return Observation("unknown", ", ".join(sorted(lost)) or "the cluster")
    for step in _rollouts(proposal.plan):
        if unfinished := _rollout(monitor.view(), step, approved_at, generation):
            return unfinished
    found = (engine.found((code, proposal.subject)) for code in monitor.library.codes)
    seen = _symptom(proposal, (each[0] for each in found if each))
    return None if seen.state == "absent" and engine.undecided(origin) else seen


async def confirm(monitor: Monitor, proposal: Proposal, now: datetime) -> Observation:
    """A silent watch looks just like a calm cluster, so "fixed" takes one more look, from live reads."""
    state = FreshState(monitor.client, monitor.library)
    findings, blind = await rediagnose(state, monitor.library, monitor.tuning, [proposal.origin], now)
    if lost := blind - proposal.blind:
        return Observation("unknown", ", ".join(sorted(lost)))
    return _symptom(proposal, (finding for finding in findings if finding.subject == proposal.subject))


def _symptom(proposal: Proposal, findings: Iterable[Finding]) -> Observation:
    for finding in findings:
        if finding.code == proposal.code and (finding.severity != "info" or finding.plans):
            return Observation("present", "The symptom is still there")
        if finding.severity != "info" and finding.code not in proposal.other_codes:
            return Observation("present", f"It has turned into another fault ({finding.title})")
    return Observation("absent")


def _rollouts(plan: Plan) -> list[Step]:
    return [
        step
        for step in plan.steps
        if step.target.group == "apps"
        and any(change.path.startswith("/spec/template") for change in step.changes)
    ]


def _rollout(view: View, step: Step, approved_at: datetime, generation: int) -> Observation | None:
    """New pods have no restarts by construction, so their mere presence proves nothing."""
    workload = view.resolve(step.target)
    if not isinstance(workload, Workload) or workload.metadata.uid != step.uid:
        return Observation("unknown", f"{step.target}, which has been removed or replaced")
    if workload.metadata.generation < generation:
        return Observation("present", "The rollout has not begun")
    for pod in view.list(POD, workload.namespace):
        created = pod.metadata.creation_timestamp
        is_new = created is not None and created >= approved_at.replace(microsecond=0)
        if (
            is_new
            and pod.restarts
            and not pod.deleting
            and workload.spec.selector.matches(pod.metadata.labels)
        ):
            return Observation("relapsed", f"The new pod {pod.name} has restarted too.")
    if not workload.rolled_out:
        detail = f"The rollout has {workload.updated} of {workload.desired} pods updated and {workload.ready} ready"
        return Observation("present", detail, workload.updated)
    return None
