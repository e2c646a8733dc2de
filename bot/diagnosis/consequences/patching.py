"""Which pods a patch replaces."""

import copy
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from bot.diagnosis.consequences.reading import Reader, decoded
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.specs import Template
from bot.diagnosis.consequences.strategy import Rollout
from bot.model.kinds import DEPLOYMENT, REPLICA_SET, Index
from bot.model.objects.pods import Pod, PodTemplate
from bot.model.objects.workloads import Workload
from bot.model.plans import Step
from bot.model.pointers import key_in, segments, value_at
from bot.model.refs import Ref

_TEMPLATES = ("/spec/template", "/spec/jobTemplate/spec/template")
_NEVER_ROLL = ("Job", "CronJob", "ReplicaSet", "ReplicationController")
_REPLICA_SETS = Index(REPLICA_SET, lambda each: [owner] if (owner := each.controller) else [])


def reaches_template(path: str) -> bool:
    """For a change's path, or for a declared one with wildcards."""
    return any(
        all(have in ("*", want) for have, want in zip(segments(path), segments(template), strict=False))
        for template in _TEMPLATES
    )


def after_patch(reader: Reader, step: Step, evicted: Collection[Ref]) -> Replacement | None:
    """`evicted` are the pods that the same plan evicts."""
    document = reader.target(step) if any(reaches_template(each.path) for each in step.changes) else None
    place = next((each for each in _TEMPLATES if value_at(document, f"{each}/spec/containers")), None)
    if document is None or place is None:
        return None
    patched = copy.deepcopy(document)
    for change in step.changes:
        _set(patched, segments(change.path), msgspec.json.decode(msgspec.json.encode(change.after)))
    before, after = (decoded(value_at(each, place), Template) for each in (document, patched))
    rollout, kind = decoded(patched["spec"], Rollout), step.target.kind
    if kind in _NEVER_ROLL:
        return Replacement(step.target, before, after, (), wanted=1, stopped_first=0, stops_pods=False)

    cached = reader.view.resolve(step.target)
    workload = cached if isinstance(cached, Workload) else None
    replicas = workload.desired if workload and kind == "DaemonSet" else rollout.replicas
    kept, old, is_new = (
        _sorted_out(reader, workload, value_at(patched, place)) if workload else (0, [], False)
    )
    if replicas <= kept:
        return Replacement(step.target, before, after, old, wanted=0, stopped_first=0, stops_pods=bool(old))
    existing = max(workload.existing if workload else replicas, kept + len(old))
    unavailable = rollout.unavailable(kind, replicas)
    return Replacement(
        step.target,
        before,
        after,
        old,
        wanted=replicas - kept,
        stopped_first=unavailable + max(0, existing - replicas),
        unseen=existing - kept - len(old),
        interrupts=unavailable >= replicas and not kept and not rollout.on_delete,
        replicas=replicas,
        stops_pods=not rollout.on_delete,
        new_revision=is_new,
        last_working=_last_working(old, evicted, unavailable)
        if rollout.pod_management_policy == "Parallel"
        else (),
    )


def _last_working(pods: Sequence[Pod], failing: Collection[Ref], at_once: int) -> list[str]:
    """A parallel StatefulSet stops its last pods without waiting for failing ones. It may need a majority."""
    last_first = sorted(pods, key=lambda pod: (len(pod.name), pod.name), reverse=True)
    left = sum(pod.ref not in failing for pod in last_first[at_once:])
    if left == len(last_first[at_once:]) or 2 * left > len(pods):
        return []
    return [pod.name for pod in last_first[:at_once] if pod.ref not in failing]


def _sorted_out(reader: Reader, workload: Workload, template: dict[str, Any]) -> tuple[int, list[Pod], bool]:
    """How many pods have that template already, the pods that do not, and whether it needs a ReplicaSet."""
    if workload.ref.kind_id != DEPLOYMENT.id:
        return 0, reader.pods_of(workload.ref), False
    kept, old, is_new = 0, [], True
    containers = decoded(template, PodTemplate).spec.containers
    for replica_set in reader.view.lookup(_REPLICA_SETS, workload.ref, workload.namespace):
        pods = reader.pods_of(replica_set.ref)
        count = max(replica_set.existing, sum(not pod.deleting for pod in pods))
        alike = replica_set.template.spec.containers == containers
        if alike and count:  # an empty one is not worth a read
            alike = _essence(value_at(reader.whole(replica_set), _TEMPLATES[0])) == _essence(template)
        if alike:
            kept, is_new = kept + count, False
        else:
            old += pods
    return kept, old, is_new


def _essence(template: dict[str, Any] | None) -> tuple[Any, ...]:
    labels = {**(value_at(template, "/metadata/labels") or {}), "pod-template-hash": ""}
    return value_at(template, "/spec"), labels, value_at(template, "/metadata/annotations") or {}


def _set(holder: Any, path: tuple[str, ...], value: Any) -> None:
    """A path that leads nowhere is left for the dry run to refuse."""
    key, rest = key_in(holder, path[0]), path[1:]
    if key is not None and rest:
        _set(holder[key], rest, value)
    elif key is not None and value is None:
        del holder[key]
    elif key is not None:
        holder[key] = value
    elif isinstance(holder, list) and value is not None and not rest:
        holder.append(value)
    elif isinstance(holder, dict) and value is not None:
        holder[path[0]] = ([] if rest[0].startswith("[") else {}) if rest else value
        if rest:
            _set(holder[path[0]], rest, value)
