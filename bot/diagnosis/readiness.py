"""Whether objects are well yet, by their own state and apart from any playbook."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.cluster.view import View
from bot.diagnosis.scope import Scope, pods_behind
from bot.diagnosis.workloads import parent_of, workload_of
from bot.model.kinds import DAEMON_SET, DEPLOYMENT, NAMESPACE, POD, SERVICE, STATEFUL_SET
from bot.model.objects.apis import Service
from bot.model.objects.meta import Object
from bot.model.objects.pods import Pod
from bot.model.objects.workloads import CronJob, Job, Workload
from bot.model.refs import Ref

SERVING_KINDS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
_SERVING = {kind.id for kind in SERVING_KINDS}
_PAST_LAST_RUN = timedelta(seconds=15)
_STABLE_RUN = timedelta(minutes=10)  # after this the kubelet, too, forgets a container's crashes


@dataclass(frozen=True)
class Unwell:
    ref: Ref
    reason: str
    down: bool = False  # nothing of it works
    until: datetime | None = None  # when time alone ends this
    final: bool = False  # waiting cannot help


def awaited(view: View, scope: Scope) -> list[Ref]:
    """The objects named, the workloads behind their Services, and whatever should serve in the namespaces."""
    refs = [*scope.objects]
    selected = (pod for ref in scope.objects if ref.kind_id == SERVICE.id for pod in pods_behind(view, ref))
    owners = dict.fromkeys(workload_of(view, pod) for pod in selected if not pod.deleting)
    refs += [owner for owner in owners if owner.kind_id in _SERVING]
    for namespace in sorted(scope.namespaces) if scope.is_narrow else [None]:
        refs += [obj.ref for kind in SERVING_KINDS for obj in view.list(kind, namespace) if not obj.deleting]
        refs += [pod.ref for pod in view.list(POD, namespace) if _is_awaited_singly(view, pod)]
        if namespace and view.get(NAMESPACE, namespace):
            refs.append(NAMESPACE.ref(namespace))
    return list(dict.fromkeys(refs))


def _is_awaited_singly(view: View, pod: Pod) -> bool:
    """A bare pod, or a long-running one whose owner has no rollout that can be read, such as an operator's."""
    if pod.finished or pod.deleting:
        return False
    if parent_of(pod) == pod.ref:
        return True
    return pod.spec.restart_policy == "Always" and workload_of(view, pod).kind_id not in _SERVING


def has_completed(obj: Object | None) -> bool:
    return isinstance(obj, Job) and obj.status.condition("Complete").true


def unwell(view: View, ref: Ref) -> Unwell | None:
    obj = view.resolve(ref)
    if has_completed(obj):
        return None
    if obj is None or obj.deleting:
        return Unwell(ref, "it is being deleted" if obj else "it no longer exists", down=True)
    if isinstance(obj, CronJob):
        return None
    if isinstance(obj, Job):
        failed = obj.status.condition("Failed").true
        return Unwell(ref, "it has failed" if failed else "it has not completed", down=failed, final=failed)
    pods = [pod for pod in pods_behind(view, ref) if not pod.finished and not pod.deleting]
    if reason := _not_ready(obj, pods):
        return Unwell(ref, reason, down=not any(pod.ready for pod in pods))
    return next((each for pod in pods for each in _unproven(view, ref, pod)), None)


def _not_ready(obj: Object, pods: list[Pod]) -> str:
    if isinstance(obj, Workload):
        # A workload's counts trail its pods.
        lagging = next((f"pod {pod.name} is not ready" for pod in pods if not pod.ready), "")
        return _not_rolled_out(obj) or lagging
    if isinstance(obj, Pod):
        well = obj.ready or obj.status.phase == "Succeeded"
        return "" if well else f"it is {obj.status.phase or 'Pending'} and not ready"
    if isinstance(obj, Service):
        served = not obj.spec.selector or obj.spec.external_name or any(pod.ready for pod in pods)
        return "" if served else "no ready pod is behind it"
    return _by_convention(obj)


def _not_rolled_out(workload: Workload) -> str:
    if workload.status.observed_generation < workload.metadata.generation:
        return "its controller has not seen the latest change yet"
    if workload.updated < (due := _due_for_update(workload)):
        paused = ", and the rollout is paused" if workload.spec.paused else ""
        return f"{workload.updated} of {due} pods are updated{paused}"
    if workload.ready < workload.desired:
        return f"{workload.ready} of {workload.desired} pods are ready"
    if workload.existing > workload.desired:
        return f"it has {workload.existing} pods, and should have {workload.desired}"
    if workload.ref.kind_id == DEPLOYMENT.id and workload.status.available_replicas < workload.desired:
        return f"{workload.status.available_replicas} of {workload.desired} pods have been ready for minReadySeconds"
    return ""


def _due_for_update(workload: Workload) -> int:
    strategy = workload.spec.update_strategy
    if strategy and strategy.type == "OnDelete":
        return 0
    return workload.desired - (
        strategy.rolling_update.partition if strategy and strategy.rolling_update else 0
    )


def _by_convention(obj: Object) -> str:
    """For any other kind, from the fields that `Selection.adapt` keeps."""
    fields = obj.fields or {}
    status, generation = fields.get("status"), fields.get("metadata", {}).get("generation", 0)
    status = status if isinstance(status, dict) else {}
    if isinstance(observed := status.get("observedGeneration"), int) and observed < generation:
        return "its controller has not seen the latest change yet"
    conditions = status.get("conditions")
    for condition in conditions if isinstance(conditions, list) else ():
        match condition:
            case {"type": "Ready" | "Available" as type, "status": value} if value not in ("True", True):
                return f"{type} is {value}"
            case {"type": "Ready", "observedGeneration": int(observed)} if observed < generation:
                return "its controller has not seen the latest change yet"
    return f"it is {status['phase']}" if status.get("phase") in ("Pending", "Failed", "Lost") else ""


def _unproven(view: View, ref: Ref, pod: Pod) -> Iterator[Unwell]:
    """A container that has been restarted must outlast its previous run, or it may just be between crashes."""
    for status in pod.statuses:
        last, started = status.last_state.terminated, status.state.running and status.state.running.started_at
        if not (status.restart_count and started):
            continue
        ran = last.finished_at - last.started_at if last and last.finished_at and last.started_at else None
        needed = _PAST_LAST_RUN + (ran if ran and ran < _STABLE_RUN else timedelta(0))
        if view.within(started, needed):
            reason = f"container {status.name} of pod {pod.name} has restarted, and has yet to stay up"
            yield Unwell(ref, reason, until=started + needed)
