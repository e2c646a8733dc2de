"""Claims that get no volume. Those of one class that fail alike are one incident."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from bot.playbook import (
    EVENT,
    NODE,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Index,
    Link,
    Need,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    earliest,
    latest,
    listing,
)
from playbooks.common.quoting import one_line
from playbooks.common.workloads import blame_for
from playbooks.volumes.claims import CLAIM, PODS_BY_CLAIM, STORAGE_CLASS, Claim
from playbooks.volumes.drivers import failing_provisioners
from playbooks.volumes.fitting import VOLUME, nearest_misses

CLAIM_PENDING = Code(
    "volume-claim-pending",
    about="A PersistentVolumeClaim gets no volume. One that waits for its first consumer is healthy.",
    evidence="Its class, its provisioner's errors and pods, and the pods that wait for it.",
    hold=timedelta(minutes=10),
    depth=12,
)

_PENDING = Index(CLAIM, lambda claim: [claim.class_name] if claim.pending else [])
_FAILURES = ("ProvisioningFailed", "FailedBinding", "VolumeMismatch", "ClaimMisbound")
_UNBOUND = re.compile(r"unbound (?:immediate )?PersistentVolumeClaims|PersistentVolumeClaim is not bound")
_NO_PROVISIONER = "kubernetes.io/no-provisioner"
_MAKE_ONE = "Create a volume for it. One that another claim had still holds that claim's data."
_IDENTIFIERS = re.compile(r"[\w-]*\d[\w-]*")


class PendingReason(NamedTuple):
    why: str
    advice: str
    harmless: bool = False
    by_hand: bool = False  # only an existing volume can help


def _diagnose(view: View, storage_class: Ref) -> Iterator[Finding]:
    for claim in view.lookup(_PENDING, storage_class.name):
        users = view.lookup(PODS_BY_CLAIM, (claim.namespace, claim.name), claim.namespace)
        error = _last_error(view, claim)
        if cause := _cause(view, claim, users, error):
            yield _finding(view, claim, users, error, cause)


def _age(claim: Claim) -> float:
    return created.timestamp() if (created := claim.metadata.creation_timestamp) else 0


def _last_error(view: View, claim: Claim) -> str:
    events = [event for event in view.events(claim) if event.reason in _FAILURES]
    last = max(events, key=lambda event: event.last_seen.timestamp() if event.last_seen else 0, default=None)
    return f"{last.reason}: {one_line(last.message)}" if last else ""


def _cause(view: View, claim: Claim, users: Sequence[Pod], error: str) -> PendingReason | None:
    name = claim.class_name
    found = view.get(STORAGE_CLASS, name)
    unused = not users and not error
    if claim.spec.volume_name:
        return PendingReason(
            f"it names the volume {claim.spec.volume_name}, which is missing, taken or does not fit",
            "Compare the volume's claimRef, class, size and access modes with the claim's. A volume that another "
            "claim had still holds that claim's data, and deleting the volume may delete the disk.",
            unused,
            by_hand=True,
        )
    if not name:
        return PendingReason(
            "it has no storage class, and no existing volume fits it",
            "Give the claim a class, or create a volume for it. A default StorageClass would also apply to every "
            "other claim that names none.",
            unused,
            by_hand=True,
        )
    if not found and (view.sees(STORAGE_CLASS) or f'"{name}" not found' in error):
        return PendingReason(
            f"its StorageClass {name} does not exist, and no existing volume fits it",
            "Create the class or a volume, or recreate the claim with a class that exists.",
            by_hand=True,
        )
    # Where the class is out of sight, it may be one that waits for a consumer.
    due = found.volume_binding_mode == "Immediate" if found else any(map(_waits_for_binding, users))
    static = _provisioner(view, claim) == _NO_PROVISIONER
    if static and not due and any(map(_finds_no_volume, users)):
        due = bool(nearest_misses(view, claim))
    if not (
        due or claim.selected_node or (claim.provisioner and not found) or (error and (users or not found))
    ):
        return None
    provisioner = _provisioner(view, claim) or f"the provisioner of class {name}"
    if static:
        return PendingReason(f"no existing volume of class {name} fits it", _MAKE_ONE, unused, by_hand=True)
    if error:
        return PendingReason(
            f"{provisioner} fails to make its volume", "Mend what the error names; it is retried."
        )
    if source := claim.spec.data_source_ref or claim.spec.data_source:
        return PendingReason(
            f"it is being filled from {source.kind} {source.name}", "A copy can take hours.", True
        )
    return PendingReason(
        f"{provisioner} has not made its volume",
        "Check that the provisioner is installed and running, and read its log.",
    )


def _waits_for_binding(pod: Pod) -> bool:
    return bool(_UNBOUND.search(pod.status.condition("PodScheduled").message))


def _finds_no_volume(pod: Pod) -> bool:
    return "persistent volumes to bind" in pod.status.condition("PodScheduled").message


def _provisioner(view: View, claim: Claim) -> str:
    found = view.get(STORAGE_CLASS, claim.class_name)
    return claim.provisioner or (found.provisioner if found else "")


def _finding(view: View, claim: Claim, users: Sequence[Pod], error: str, cause: PendingReason) -> Finding:
    provisioners = failing_provisioners(view, _provisioner(view, claim))
    node = claim.selected_node
    misses = nearest_misses(view, claim) if cause.by_hand else []
    evidence = [
        error,
        *misses,
        *(f"The provisioner's {pod.ref} is not ready" for pod in provisioners[:2]),
        f"It is tied to node {node}, which no longer exists" if node and view.missing(NODE, node) else "",
        f"Pending, with storage class {claim.class_name or '(none)'}",
        f"Waiting for it: {listing(pod.name for pod in users)}" if users else "",
    ]
    alike = Need("storage", f"{claim.class_name} {cause.why} {_IDENTIFIERS.sub('', error)}")
    wanted = earliest(pod.metadata.creation_timestamp for pod in users) if node else None
    return Finding(
        code=CLAIM_PENDING.name,
        subject=claim.ref,
        severity="info" if cause.harmless else "warning",
        title=f"Claim {claim.name} gets no volume",
        summary=f"{claim.ref} is Pending: {cause.why}." + "".join(f" {each}." for each in misses[:1]),
        since=latest((claim.metadata.creation_timestamp, wanted)),
        evidence=tuple(filter(None, evidence)),
        commands=(commands.describe(view, claim.ref), commands.command(view, "get", "storageclasses")),
        advice=cause.advice,
        no_fix="A claim's class cannot be changed, and where its data is to live is for its owner to choose.",
        blames=blame_for(view, provisioners),
        shares=()
        if cause.harmless
        else (Link(alike, "It is of the same class, and fails alike.", _age(claim)),),
    )


PLAYBOOK = Playbook(
    "volume-claims",
    (CLAIM_PENDING,),
    (Trigger(CLAIM, lambda claim: STORAGE_CLASS.ref(claim.class_name) if claim.pending else None),),
    _diagnose,
    reads=(STORAGE_CLASS, EVENT, NODE, *WORKLOAD_KINDS),
    queries=(VOLUME,),
)


# For playbooks of earlier releases.
Cause = PendingReason
