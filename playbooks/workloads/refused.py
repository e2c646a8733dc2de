"""Pods that never come to exist, because the API server refuses their controller."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    EVENT,
    JOB,
    REPLICA_SET,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Code,
    Event,
    Finding,
    Index,
    Job,
    Object,
    Playbook,
    Ref,
    Trigger,
    View,
    Workload,
    commands,
    earliest,
    latest,
    listing,
    pods_of,
    top_owner,
)
from playbooks.common.backends_calls import WEBHOOK_KINDS, failed_webhooks, webhook_owners
from playbooks.workloads import reporting
from playbooks.workloads.quotas import requested_in, same_quota
from playbooks.workloads.refusal_causes import explain, gist

PODS_REFUSED = Code(
    "pods-refused",
    about="A workload's pods are refused: by a quota, an SCC, Pod Security, a webhook or another admission check.",
    evidence="The ReplicaFailure condition, or recent FailedCreate events of a workload that is short of pods.",
    depth=50,  # past webhook-unreachable, which stays the root when a webhook blocks its own pods
)

_RECENT = timedelta(minutes=20)  # more than a controller's longest back-off
_MAKERS = {kind.resource.kind: kind for kind in (REPLICA_SET, STATEFUL_SET, DAEMON_SET, JOB)}


def _refused_maker(event: Event) -> Ref | None:
    about = event.involved_object
    if event.reason != "FailedCreate":
        return None
    if about.kind == "ReplicationController":
        return Ref(about.kind, about.namespace, about.name)
    return _MAKERS[about.kind].ref(about.name, about.namespace) if about.kind in _MAKERS else None


def _reports_failure(workload: Workload) -> Ref | None:
    failure = workload.status.condition("ReplicaFailure")
    return workload.ref if failure.true and failure.reason != "FailedDelete" else None


_REFUSALS = Index(EVENT, lambda event: [maker] if (maker := _refused_maker(event)) else [])


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    maker = view.resolve(ref)
    if not _wants_pods(view, ref, maker) or reporting.being_removed(view, ref.namespace):
        return
    message, since = _refusal(view, ref, maker)
    if not message or "because it is being terminated" in message:
        return
    subject = top_owner(view, ref)
    words, advice = explain(message)
    if over := listing(requested_in(message)):
        words += f" ({over})"
    counts = [f"{ref} has {maker.existing} of {maker.desired} pods"] if isinstance(maker, Workload) else []
    yield Finding(
        code=PODS_REFUSED.name,
        subject=subject,
        severity=reporting.severity_of(view, subject),
        title=f"Pods of {subject.name} are refused",
        summary=f"{subject} cannot create pods: {words}.",
        since=since,
        hold=reporting.hold_for(view, subject),
        evidence=(reporting.quoted(gist(message)), *(counts if ref.kind_id != DEPLOYMENT.id else ())),
        commands=(commands.describe(view, ref),),
        advice=advice,
        no_fix="The bot never loosens a quota or a security policy, and never guesses at a pod's spec.",
        shares=same_quota(ref.namespace, message, since),
        blames=tuple(owner.ref for name in failed_webhooks(message) for owner in webhook_owners(view, name)),
    )


def _wants_pods(view: View, ref: Ref, maker: Object | None) -> bool:
    if isinstance(maker, Workload):
        made = maker.updated if ref.kind_id == DEPLOYMENT.id else maker.existing
        return not maker.deleting and made < maker.desired
    if isinstance(maker, Job):
        ended = maker.status.condition("Complete").true or maker.status.condition("Failed").true
        return not (ended or maker.deleting or maker.spec.suspend or maker.status.active)
    return ref.kind not in _MAKERS or not view.sees(_MAKERS[ref.kind], ref.namespace)


def _refusal(view: View, ref: Ref, maker: Object | None) -> tuple[str, datetime | None]:
    """The latest refusal that still stands, and when refusals began."""
    events = [
        event
        for event in view.lookup(_REFUSALS, ref, ref.namespace)
        if view.within(event.last_seen, _RECENT)
        and (maker is None or event.involved_object.uid in ("", maker.metadata.uid) or not maker.metadata.uid)
    ]
    last_seen = latest(event.last_seen for event in events)
    newest = next((event.message for event in events if event.last_seen == last_seen), "")
    if isinstance(maker, Workload) and _reports_failure(maker):
        # The condition keeps the first refusal's message, even after the reason has changed.
        failure = maker.status.condition("ReplicaFailure")
        return newest or failure.message or failure.reason, failure.last_transition_time
    if last_seen is None:
        return "", None
    last_pod = latest(pod.metadata.creation_timestamp for pod in pods_of(view, ref))
    if last_pod and (last_pod > last_seen or (maker is None and last_pod == last_seen)):
        return "", None
    return newest, earliest(event.first_seen for event in events)


REFUSED = Playbook(
    "pods-refused",
    codes=(PODS_REFUSED,),
    triggers=(
        Trigger(REPLICA_SET, _reports_failure),
        Trigger(DEPLOYMENT, _reports_failure),
        Trigger(EVENT, _refused_maker),
    ),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, *WEBHOOK_KINDS),
)
