"""A ResourceQuota that refuses something other than a workload's pods. A quota that is merely full is fine."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from bot.playbook import (
    CRON_JOB,
    EVENT,
    JOBS_BY_OWNER,
    RESOURCE_QUOTA,
    WORKLOAD_KINDS,
    Code,
    Event,
    Finding,
    Index,
    Link,
    Need,
    Playbook,
    Ref,
    Trigger,
    Unknown,
    View,
    commands,
    earliest,
    in_bytes,
    latest,
    listing,
    top_owner,
)
from playbooks.workloads import reporting

QUOTA_EXCEEDED = Code(
    "quota-exceeded",
    about="A ResourceQuota refuses a Job, claim, Service or other object that a controller needs.",
    evidence="The controller's recent warnings, and the quota's present use where that can be read.",
    depth=11,
)

_REFUSAL = re.compile(r"exceeded quota: ([\w.-]+)(?:, requested: (\S+?), used:)?")
_REFUSED = re.compile(r'([\w.-]+) \\*"([^"\\]+)\\*" is forbidden: exceeded quota')
_POD_MAKERS = ("ReplicaSet", "StatefulSet", "DaemonSet", "Job", "ReplicationController")
_RECENT = timedelta(minutes=20)  # more than a controller's longest back-off
_REPEATED = 3


def same_quota(namespace: str, message: str, since: datetime | None) -> tuple[Link, ...]:
    """What one quota refuses is one incident."""
    found = _REFUSAL.search(message)
    if found is None:
        return ()
    reason = f"ResourceQuota {found[1]} refuses it too."
    return (Link(Need("quota", f"{namespace}/{found[1]}"), reason, since.timestamp() if since else 0),)


def requested_in(message: str) -> dict[str, str]:
    """Only the resources that are over the quota are named."""
    found = _REFUSAL.search(message)
    pairs = (each.partition("=") for each in (found[2] or "").split(",")) if found else ()
    return {name: amount for name, _, amount in pairs if name}


def _select(event: Event) -> Ref | None:
    about = event.involved_object
    if "exceeded quota: " not in event.message or (
        about.kind in _POD_MAKERS and event.reason == "FailedCreate"
    ):
        return None
    return Ref(about.kind, about.namespace, about.name, about.api_version.rpartition("/")[0])


_REFUSALS = Index(EVENT, lambda event: [ref] if (ref := _select(event)) else [])


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    events = [
        e for e in view.lookup(_REFUSALS, ref, ref.namespace or None) if view.within(e.last_seen, _RECENT)
    ]
    if not events or reporting.being_removed(view, ref.namespace):
        return
    last = max(events, key=lambda event: event.last_seen.timestamp() if event.last_seen else 0)
    quota, refused = _REFUSAL.search(last.message), _REFUSED.search(last.message)
    if quota is None or _has_moved_on(view, ref, last):
        return
    full = _still_full(view, ref.namespace, quota[1], requested_in(last.message))
    if not (sum(each.times for each in events) >= _REPEATED if full is None else full):
        return
    subject, since = top_owner(view, ref), earliest(each.first_seen for each in events)
    what, over = refused[1] if refused else "what it needs", listing(requested_in(last.message))
    yield Finding(
        code=QUOTA_EXCEEDED.name,
        subject=subject,
        severity="warning",
        title=f"Quota {quota[1]} holds up {subject.name}",
        summary=f"{subject} cannot create {what}: ResourceQuota {quota[1]} is used up{f' ({over})' if over else ''}.",
        since=since,
        evidence=(reporting.quoted(last.message),),
        commands=(commands.describe(view, RESOURCE_QUOTA.ref(quota[1], ref.namespace)),),
        advice="Raise the quota, or free some of it. Finished Jobs count too; a claim's data may go with the claim.",
        no_fix="The bot never loosens a quota, and cannot tell what may be deleted.",
        shares=same_quota(ref.namespace, last.message, since),
    )


def _has_moved_on(view: View, ref: Ref, refusal: Event) -> bool:
    cron_job = view.get(CRON_JOB, ref.name, ref.namespace) if ref.kind_id == CRON_JOB.id else None
    if cron_job is None:
        return any(
            ref.kind_id == kind.id and view.proves_missing(kind, ref.name, ref.namespace)
            for kind in WORKLOAD_KINDS
        )
    made = latest(job.metadata.creation_timestamp for job in view.lookup(JOBS_BY_OWNER, ref, ref.namespace))
    return cron_job.spec.suspend or bool(made and refusal.last_seen and made >= refusal.last_seen)


def _still_full(view: View, namespace: str, name: str, requested: dict[str, str]) -> bool | None:
    """None where the quota cannot be seen, or lies in another namespace than the controller's object."""
    quotas = view.query(RESOURCE_QUOTA, namespace)
    quota = (
        None if isinstance(quotas, Unknown) else next((each for each in quotas if each.name == name), None)
    )
    if quota is None or not requested or not quota.status.hard:
        return None
    hard, used = quota.status.hard, quota.status.used
    return any(
        (in_bytes(used.get(key)) or 0) + (in_bytes(amount) or 0) > (in_bytes(hard[key]) or 0)
        for key, amount in requested.items()
        if key in hard
    )


QUOTAS = Playbook(
    "quotas",
    codes=(QUOTA_EXCEEDED,),
    triggers=(Trigger(EVENT, _select),),
    diagnose=_diagnose,
    reads=WORKLOAD_KINDS,
    queries=(RESOURCE_QUOTA,),
)
