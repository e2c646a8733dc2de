"""Judges a patch to a pod template on the pods that carry it, and on the containers that it concerns."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.cluster.view import View
from bot.model.kinds import EVENT, POD, REPLICA_SET
from bot.model.objects.core import Event
from bot.model.objects.meta import Object, earliest, latest
from bot.model.objects.pods import ContainerStatus, Pod, Probe, Terminated
from bot.model.objects.workloads import Strategy, Workload
from bot.remediation.template_patches import TemplatePatch
from bot.remediation.verdicts import Observation

_STOPPED = (0, 137, 143)  # how a run ends when the kubelet stops it
_KILL_TO_STATUS = 15  # seconds
_QUIET = timedelta(minutes=2)
_RUNS_TO_OUTLAST = 3
_RESTARTED = "A container has restarted, and may do so again."
_LONGEST_DOUBT = timedelta(minutes=30)  # after a restart that the patch does not explain


def judge(view: View, patch: TemplatePatch, generation: int, worked: bool) -> Observation:
    """Once it has `worked`, the rollout counts as finished: pods may then come and go, as in a drain."""
    target, workload = patch.step.target, view.resolve(patch.step.target)
    if not isinstance(workload, Workload) or workload.metadata.uid != patch.step.uid or workload.deleting:
        return Observation("void", f"{target} has been removed or replaced.")
    if workload.status.observed_generation < generation:
        return Observation("unknown", f"The controller of {target} has not acted on the patch.")
    if not workload.desired:
        return Observation("void", f"{target} has been scaled to zero, so no pod can show whether it helped.")

    pods = current_pods(view, workload)
    for pod in pods:
        for status in pod.statuses:
            if cause := _failed_again(view, patch, pod, status):
                return Observation("relapsed", f"The new pod {pod.name} has restarted too: {cause}.")
    ready = [pod for pod in pods if pod.ready]
    if not worked and not (workload.rolled_out and ready):
        counts = f"{len(pods)} of {workload.desired} pods updated, and {len(ready)} of those ready."
        if ready == pods and (why := _why_not_rolling(workload)):
            return Observation("unknown", f"{why} The rollout has {counts}", len(ready))
        held_by_others = bool(pods) and ready == pods
        return Observation(
            "unknown" if held_by_others else "failing", f"The rollout has {counts}", len(ready)
        )
    if not ready:
        return Observation("other-fault", f"No pod of {target} is ready.")
    if lapsed := next((pod for pod in pods if _turned_unready(patch, pod)), None):
        return Observation("other-fault", f"The new pod {lapsed.name} was ready, and no longer is.")
    if patch.probes_of and not view.sees(EVENT, workload.namespace):
        return Observation("unknown", "The bot cannot see events, which show whether the probe passes.")
    return _calm(view, patch, pods, ready)


def calm_of(view: View, pods: Sequence[Pod]) -> Observation:
    """For ready pods that no patch concerns: calm since the last of them started or restarted."""
    statuses = [status for pod in pods for status in pod.statuses]
    ended = [run for status in statuses if (run := status.last_state.terminated)]
    proven_at = latest(_outlasted_at(view, run) for run in ended)
    doubt = _RESTARTED if proven_at else ""
    return Observation("calm", doubt, since=latest(map(_started, statuses)), proven_at=proven_at)


def current_pods(view: View, workload: Workload) -> list[Pod]:
    """Its own pods of the current template. Labels alone would take in a Job's, and the old revision's."""
    kind, owner, label = workload.resource.kind, workload, {}
    if kind == "Deployment":
        owned = [each for each in view.list(REPLICA_SET, workload.namespace) if _owns(workload, each)]
        alike = [each for each in owned if each.template.spec == workload.template.spec]
        if not alike:
            return []
        owner = max(alike, key=_revision)
    elif kind == "StatefulSet":
        label = {"controller-revision-hash": workload.status.update_revision}
    elif kind == "DaemonSet":
        generation = workload.metadata.annotations.get("deprecated.daemonset.template.generation", "")
        label = {"pod-template-generation": generation}
    return [
        pod
        for pod in view.list(POD, workload.namespace)
        if _owns(owner, pod)
        and label.items() <= pod.metadata.labels.items()
        and not (pod.deleting or pod.finished)
    ]


def _why_not_rolling(workload: Workload) -> str:
    strategy = workload.spec.update_strategy or Strategy()
    if workload.spec.paused:
        return f"{workload.ref} is paused."
    if strategy.type == "OnDelete":
        return f"{workload.ref} updates a pod only when that is deleted."
    if strategy.rolling_update and strategy.rolling_update.partition:
        return f"{workload.ref} has a partition, which holds pods back."
    return ""


def _turned_unready(patch: TemplatePatch, pod: Pod) -> bool:
    """A pod that is still starting has not, and on a lost node its containers keep their last state."""
    changed = pod.status.condition("Ready").last_transition_time
    unready = (s for s in pod.statuses if patch.concerns(s.name) and not s.ready)
    starts = [started for status in unready if (started := _started(status))]
    return not pod.ready and changed is not None and any(started < changed for started in starts)


def _owns(owner: Object, owned: Object) -> bool:
    return any(each.uid == owner.metadata.uid for each in owned.metadata.owner_references)


def _revision(replica_set: Workload) -> int:
    number = replica_set.metadata.annotations.get("deployment.kubernetes.io/revision", "")
    return int(number) if number.isdecimal() else 0


def _failed_again(view: View, patch: TemplatePatch, pod: Pod, status: ContainerStatus) -> str:
    """How the container has ended in the very way that the patch was to prevent. Other ends prove nothing."""
    last = status.state.terminated or status.last_state.terminated
    for_memory = last is not None and (last.reason == "OOMKilled" or "OOM-killed" in last.message)
    if patch.changes_memory_of(status.name) and for_memory:
        return f"{status.name} ran out of memory"
    if not patch.changes_probes_of(status.name):
        return ""
    # The kill's event comes a whole grace period before the status, but the kubelet drops events when there are many.
    killed = any(event.reason == "Killing" for event in _events_of(view, pod, status))
    if killed or (last and not for_memory and _ended_like_a_kill(view, pod, status, last)):
        return f"its probe killed {status.name}"
    return ""


def _ended_like_a_kill(view: View, pod: Pod, status: ContainerStatus, last: Terminated) -> bool:
    """When a probe that never passed would have killed it, or just after a failure."""
    container = pod.spec.container(status.name)
    probes = (
        [each for each in (container.startup_probe, container.liveness_probe) if each] if container else []
    )
    failed = latest(event.last_seen for event in _failures(view, pod, status, "Liveness", "Startup"))
    if not (probes and failed and last.exit_code in _STOPPED and last.started_at and last.finished_at):
        return False
    lasted = last.finished_at - last.started_at
    grace = timedelta(seconds=pod.spec.termination_grace_period_seconds)
    soonest = timedelta(seconds=min((each.failure_threshold - 1) * each.period_seconds for each in probes))
    first_chance = sum(map(_first_chance, probes), grace)
    just_failed = last.finished_at - failed <= max(map(_time_to_kill, probes)) + grace
    return lasted >= soonest and (lasted <= first_chance or just_failed)


def _calm(view: View, patch: TemplatePatch, pods: Sequence[Pod], ready: Sequence[Pod]) -> Observation:
    """The pod that has run longest vouches for the patch, and trouble in any pod counts against it."""
    concerned = [(pod, status) for pod in pods for status in pod.statuses if patch.concerns(status.name)]
    ended = [status.last_state.terminated for _, status in concerned if status.last_state.terminated]
    oldest_run = earliest(
        latest(_started(s) for s in pod.statuses if patch.concerns(s.name)) for pod in ready
    )
    since = latest([oldest_run, *(run.finished_at for run in ended)])

    probed = [(pod, status) for pod, status in concerned if patch.changes_probes_of(status.name)]
    doubts = {
        "The probe has failed on a new pod too, though it has not killed it.": latest(
            _quiet_from(view, pod, status) for pod, status in probed
        ),
        "A probe that never passes would not have killed the new pods yet.": earliest(
            _would_have_killed_by(view, pod, status) for pod, status in probed if pod.ready
        ),
        _RESTARTED: latest(_outlasted_at(view, run) for run in ended),
    }
    proven_at = latest(doubts.values())
    doubt = next(doubt for doubt, until in doubts.items() if until == proven_at) if proven_at else ""
    return Observation("calm", doubt, since=since, proven_at=proven_at)


def _quiet_from(view: View, pod: Pod, status: ContainerStatus) -> datetime | None:
    failed = latest(event.last_seen for event in _failures(view, pod, status, "Liveness", "Readiness"))
    probe = _liveness_probe(pod, status)
    to_kill = _time_to_kill(probe) if probe else timedelta(0)
    return failed and failed + max(to_kill, view.tuning.overridden(_QUIET))


def _would_have_killed_by(view: View, pod: Pod, status: ContainerStatus) -> datetime | None:
    probe, started = _liveness_probe(pod, status), _started(status)
    return started + view.tuning.overridden(_first_chance(probe)) if probe and started else None


def _outlasted_at(view: View, run: Terminated) -> datetime | None:
    if not run.started_at or not run.finished_at:
        return None
    doubt = min(_RUNS_TO_OUTLAST * (run.finished_at - run.started_at), _LONGEST_DOUBT)
    return run.finished_at + view.tuning.overridden(doubt)


def _liveness_probe(pod: Pod, status: ContainerStatus) -> Probe | None:
    container = pod.spec.container(status.name)
    return container.liveness_probe if container else None


def _first_chance(probe: Probe) -> timedelta:
    """How long after its start a container can last if the probe never passes."""
    return timedelta(seconds=probe.initial_delay_seconds) + _time_to_kill(probe)


def _time_to_kill(probe: Probe) -> timedelta:
    """The longest that an unbroken run of failures takes to show as a kill."""
    attempts = probe.failure_threshold * max(probe.period_seconds, probe.timeout_seconds)
    return timedelta(seconds=attempts + probe.timeout_seconds + _KILL_TO_STATUS)


def _started(status: ContainerStatus) -> datetime | None:
    return status.state.running.started_at if status.state.running else None


def _events_of(view: View, pod: Pod, status: ContainerStatus) -> list[Event]:
    about_probes = [event for event in view.events(pod) if "probe" in event.message]
    return [
        event
        for event in about_probes
        if not (path := event.involved_object.field_path) or path.endswith(f"{{{status.name}}}")
    ]


def _failures(view: View, pod: Pod, status: ContainerStatus, *probes: str) -> list[Event]:
    events = _events_of(view, pod, status)
    return [event for event in events if event.reason == "Unhealthy" and event.message.startswith(probes)]
