"""An object's state, warnings and recent changes as plain data, whether or not anything is wrong with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from bot.cluster.state import ClusterState
from bot.cluster.view import View
from bot.diagnosis.event_summaries import EventSummary, summarize, tidied
from bot.diagnosis.recent_changes import changes_around
from bot.diagnosis.relatives import Family, in_namespace, pods_behind, with_owners
from bot.diagnosis.reported_status import condition_lines, counts_and_phases, status_of
from bot.model.changes import Change, distinct
from bot.model.kinds import DAEMON_SET, DEPLOYMENT, EVENT, POD, STATEFUL_SET
from bot.model.objects.apis import Service
from bot.model.objects.core import Event, Namespace, Node
from bot.model.objects.meta import Object
from bot.model.objects.pods import ContainerStatus, Pod, Terminated
from bot.model.objects.workloads import CronJob, Job, Workload
from bot.model.refs import Ref
from bot.model.words import count, listing

_MOST_WARNINGS = 4
_MOST_CONTAINERS = 4


class ObjectState(Struct, frozen=True, kw_only=True):
    """All its text is masked."""

    ref: Ref
    created: datetime | None
    deleted: datetime | None
    facts: tuple[str, ...]
    warnings: tuple[EventSummary, ...]  # its own and those of what is behind it
    warning_count: int | None  # None when events cannot be seen
    changes: tuple[Change, ...]  # to it, its owners, and what they use


def state_of(state: ClusterState, view: View, obj: Object, now: datetime) -> ObjectState:
    events = _cached_events(state, obj.ref)
    warnings, total = summarize(events or (), _MOST_WARNINGS)
    owned = [f"Controlled by {obj.controller}"] if obj.controller else []
    facts = (*_own_facts(state, obj), *_pod_facts(state, obj), *condition_lines(status_of(obj)), *owned)
    return ObjectState(
        ref=obj.ref,
        created=obj.metadata.creation_timestamp,
        deleted=obj.metadata.deletion_timestamp,
        facts=tuple(tidied(fact, 220) for fact in (*_deletion(obj), *facts)),
        warnings=tuple(warnings),
        warning_count=None if events is None else total,
        changes=tuple(_changes(state, view, obj, now)),
    )


def container_state(status: ContainerStatus) -> str:
    if status.state.terminated:
        return f"ended with {ending_of(status.state.terminated)}"
    if status.state.running:
        return "ready" if status.ready else "running, not ready"
    return (status.state.waiting and status.state.waiting.reason) or "waiting"


def ending_of(ending: Terminated) -> str:
    telling = ending.reason not in ("", "Error", "Completed")
    return f"exit code {ending.exit_code}" + (f" ({ending.reason})" if telling else "")


def pod_state(pod: Pod) -> str:
    """One word, as `kubectl get pods` has it."""
    if pod.deleting or pod.ready or pod.finished:
        return (
            "Terminating" if pod.deleting else "Ready" if pod.ready else pod.status.reason or pod.status.phase
        )
    reasons = (status.state.waiting.reason for status in pod.statuses if status.state.waiting)
    return next(filter(None, reasons), "not ready" if pod.status.phase == "Running" else "Pending")


def _cached_events(state: ClusterState, ref: Ref) -> list[Event] | None:
    table = state.tables.get(EVENT.id)
    if table is None or not table.sight.covers(ref.home or None):
        return None
    family = Family(state, ref)
    # Events of a cluster-scoped object are kept in whichever namespace its reporter chose.
    events = in_namespace(state, EVENT.id, ref.namespace) if ref.namespace else table
    return [event for event in events if family.is_subject_of(event)]


def _changes(state: ClusterState, view: View, obj: Object, now: datetime) -> list[Change]:
    refs = [each.ref for each in with_owners(state, obj)]
    found = (change for ref in refs for change in (*view.changes(ref), *changes_around(ref, state, now)))
    return distinct(found)


def _deletion(obj: Object) -> Iterator[str]:
    if obj.deleting and obj.metadata.finalizers:
        yield f"Its deletion waits for {listing(obj.metadata.finalizers, 3)}"


def _own_facts(state: ClusterState, obj: Object) -> Iterator[str]:
    match obj:
        case Workload():
            paused = " · its rollout is paused" if obj.spec.paused else ""
            updated = "" if obj.resource.kind == "ReplicaSet" else f", {obj.updated} up to date"
            yield f"{obj.ready} of {obj.desired} ready{updated}{paused}"
        case Pod():
            yield pod_state(obj) + (
                f" on node {obj.spec.node_name}" if obj.spec.node_name else ", on no node"
            )
            yield from map(_container, sorted(obj.statuses, key=lambda s: s.ready)[:_MOST_CONTAINERS])
        case Job():
            yield f"{obj.status.active} active, {obj.status.succeeded} succeeded, {obj.status.failed} failed"
        case CronJob():
            success = obj.status.last_successful_time
            yield f"Schedule {obj.spec.schedule}" + (" · suspended" if obj.spec.suspend else "")
            yield f"Last succeeded on {success:%Y-%m-%d %H:%M} UTC" if success else "No success on record"
        case Service():
            ports = listing(f"{port.port} → {port.target_port or port.port}" for port in obj.spec.ports)
            yield " · ".join(filter(None, (obj.spec.type, obj.spec.external_name, ports and f"port {ports}")))
            labels = ",".join(f"{key}={value}" for key, value in obj.spec.selector.items())
            yield f"Selects {labels}" if labels else "It has no selector"
        case Node():
            yield "Cordoned" if obj.spec.unschedulable else "Not cordoned"
            if obj.spec.taints:
                yield f"Tainted {listing((f'{t.key}:{t.effect}' for t in obj.spec.taints), 3)}"
        case Namespace():
            yield from _namespace(state, obj)
        case _:
            yield from counts_and_phases(status_of(obj))
    if isinstance(obj, Workload | Job | CronJob) and obj.template.spec.containers:
        yield f"Runs {listing((each.image for each in obj.template.spec.containers), 3)}"


def _container(status: ContainerStatus) -> str:
    last = status.last_state.terminated
    restarts = f", {count(status.restart_count, 'restart')}" if status.restart_count else ""
    before = f", last ended with {ending_of(last)}" if last else ""
    return f"Container {status.name}: {container_state(status)}{restarts}{before}"


def _namespace(state: ClusterState, namespace: Namespace) -> Iterator[str]:
    kinds = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)
    workloads = [each for kind in kinds for each in in_namespace(state, kind.id, namespace.name)]
    yield f"{namespace.status.phase or 'Active'} · {count(len(workloads), 'workload')}"
    if short := [f"{w.name} ({w.ready} of {w.desired})" for w in workloads if w.ready < w.desired]:
        yield f"Not all ready: {listing(short, 4)}"


def _pod_facts(state: ClusterState, obj: Object) -> Iterator[str]:
    pods: Sequence[Pod]
    if isinstance(obj, Node):
        pods = [pod for pod in state.tables[POD.id] if pod.spec.node_name == obj.name]
    else:
        pods = [] if isinstance(obj, Pod) else pods_behind(state, obj.ref)
    if pods:
        states = listing(f"{number} {word}" for word, number in Counter(map(pod_state, pods)).most_common())
        restarts = sum(pod.restarts for pod in pods)
        yield f"Pods: {states}" + (f" · {count(restarts, 'restart')}" if restarts else "")
    elif isinstance(obj, Workload | Job) or (isinstance(obj, Service) and obj.spec.selector):
        seen = state.tables[POD.id].sight.covers(obj.namespace)
        yield "No pods" if seen else "The bot cannot see its pods"
