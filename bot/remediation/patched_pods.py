"""Judges a patch to a pod template on the pods that carry it, and on the containers that it concerns."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.cluster.view import View
from bot.model.kinds import EVENT, POD, REPLICA_SET
from bot.model.objects.core import Event
from bot.model.objects.meta import Object, earliest, latest
from bot.model.objects.pods import ContainerStatus, Pod, Probe
from bot.model.objects.workloads import Workload
from bot.remediation.template_patches import TemplatePatch
from bot.remediation.verdicts import Observation

_STOPPED = (0, 137, 143)  # how a run ends when the kubelet stops it
_KILL_TO_STATUS = 15  # seconds
_QUIET = timedelta(minutes=2)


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
        held_by_others = bool(pods) and ready == pods
        return Observation(
            "unknown" if held_by_others else "failing", f"The rollout has {counts}", len(ready)
        )
    if not ready:
        return Observation("other-fault", f"No pod of {target} is ready.")
    if patch.probes_of and not view.sees(EVENT, workload.namespace):
        return Observation("unknown", "The bot cannot see events, which show whether the probe passes.")
    return _calm(view, patch, pods, ready)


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


def _owns(owner: Object, owned: Object) -> bool:
    return any(each.uid == owner.metadata.uid for each in owned.metadata.owner_references)


def _revision(replica_set: Workload) -> int:
    number = replica_set.metadata.annotations.get("deployment.kubernetes.io/revision", "")
    return int(number) if number.isdecimal() else 0


def _failed_again(view: View, patch: TemplatePatch, pod: Pod, status: ContainerStatus) -> str:
    """How the container has ended in the very way that the patch was to prevent. Other ends prove nothing."""
    last = status.state.terminated or status.last_state.terminated
    for_memory = last is not None and (last.reason == "OOMKilled" or "OOM-killed" in last.message)
    if status.name in patch.memory_of and for_memory:
        return f"{status.name} ran out of memory"
    if status.name not in patch.probes_of:
        return ""
    # The kill's event comes a whole grace period before the status, but the kubelet drops events when there are many.
    killed = any(event.reason == "Killing" for event in _events_of(view, pod, status))
    stopped = last is not None and last.exit_code in _STOPPED and not for_memory
    return (
        f"its probe killed {status.name}"
        if killed or (stopped and _failures(view, pod, status, "Liveness", "Startup"))
        else ""
    )


def _calm(view: View, patch: TemplatePatch, pods: Sequence[Pod], ready: Sequence[Pod]) -> Observation:
    """The pod that has run longest vouches for the patch, and trouble in any pod counts against it."""
    concerned = [(pod, status) for pod in pods for status in pod.statuses if patch.concerns(status.name)]
    restarts = [
        status.last_state.terminated.finished_at for _, status in concerned if status.last_state.terminated
    ]
    oldest_run = earliest(
        latest(_started(s) for s in pod.statuses if patch.concerns(s.name)) for pod in ready
    )

    first_chances, failures = [], []
    for pod, status in concerned:
        container = pod.spec.container(status.name)
        probe = container.liveness_probe if container and status.name in patch.probes_of else None
        if probe is None:
            continue
        to_kill = _time_to_kill(probe)
        if pod.ready and (started := _started(status)):
            delay = timedelta(seconds=probe.initial_delay_seconds)
            first_chances.append(started + view.tuning.overridden(delay + to_kill))
        if failed := latest(event.last_seen for event in _failures(view, pod, status, "Liveness")):
            failures.append(failed + max(to_kill, view.tuning.overridden(_QUIET)))
    proven_at = latest([earliest(first_chances), *failures])
    if proven_at in failures:
        doubt = "The probe has failed on a new pod too, though it has not killed it."
    else:
        doubt = "A probe that never passes would not have killed the new pods yet." if proven_at else ""
    return Observation("calm", doubt, since=latest([oldest_run, *restarts]), proven_at=proven_at)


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
