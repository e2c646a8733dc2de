"""A pod that has a node, but cannot start because a volume does not attach or mount."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    EVENT,
    NODE,
    POD,
    WORKLOAD_KINDS,
    Code,
    Event,
    Finding,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    latest,
    not_all_running,
    workload_of,
)
from playbooks.common.nodes import is_down
from playbooks.common.quoting import one_line
from playbooks.common.volume_failures import VOLUME_FAILURES
from playbooks.volumes.claims import CLAIM, PODS_BY_CLAIM
from playbooks.volumes.drivers import failing_node_plugins

MOUNT_FAILED = Code(
    "volume-mount-failed",
    about="A workload's pod cannot start because a volume does not attach to its node, or does not mount.",
    evidence="The pod's attach and mount events, and any pod that holds the same claim on another node.",
    hold=timedelta(minutes=10),  # a volume is taken from a lost node only after six minutes
    depth=16,
)

_CONFIGURATION = re.compile(
    r'(?:configmap|secret)s? "[^"]*" not found|references non-existent|failed to sync \w+ cache'
    r'|object "[^"]*"/"[^"]*" not registered|for volume "(?:kube-api-access|[\w-]+-token)-',
    re.IGNORECASE,
)
_VAGUE = re.compile(r"Unable to (?:attach or )?mount volumes")
_NO_DRIVER = re.compile(r"(?:driver name|does not contain driver) ([\w.-]+)")
_CURRENT_FOR = timedelta(hours=1)
_ON_OTHER_NODE = (
    "it is still attached to another node",
    "The pod or node that holds it must let go first; do not force that while it may still write. A Deployment "
    "with such a volume needs one replica and the Recreate strategy, which stops it at each rollout.",
)
_CAUSES = {
    r"Multi-Attach|already (?:exclusively )?attached|VolumeInUse": _ON_OTHER_NODE,
    _NO_DRIVER.pattern: (
        "its CSI driver is not running on the node",
        "Look at the driver's pod on that node.",
    ),
    r"fsck|bad superblock": (
        "its file system is damaged or of another type, or the node lacks a mount helper",
        "Check the node's packages and the volume's fsType. Take a snapshot before any repair.",
    ),
    r"hostPath type check failed": ("its host path is missing or of another type", "Check the path there."),
    r"access denied|permission denied|unauthorized": (
        "the storage refuses access",
        "Check the export's rules, or the driver's credentials.",
    ),
}
_OTHERWISE = ("it does not attach or mount", "Read the logs of the storage driver and of the node's kubelet.")


def _awaits_volumes(pod: Pod) -> bool:
    if pod.status.phase != "Pending" or not pod.spec.node_name or pod.deleting:
        return False
    waiting = (each.state.waiting for each in pod.statuses)
    return all(each and each.reason in ("ContainerCreating", "PodInitializing") for each in waiting)


def _select_event(event: Event) -> Ref | None:
    about = event.involved_object
    return (
        POD.ref(about.name, about.namespace)
        if event.reason in VOLUME_FAILURES and about.kind == "Pod"
        else None
    )


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    pod = view.get(POD, ref.name, ref.namespace)
    if pod is None or not _awaits_volumes(pod):
        return
    errors, holders = _errors(view, pod), _holders(view, pod)
    if not errors and not holders:
        return
    text, subject = "\n".join(errors), workload_of(view, pod)
    causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, text, re.IGNORECASE))
    why, advice = next(causes, _ON_OTHER_NODE if holders else _OTHERWISE)
    driver = _NO_DRIVER.search(text)
    plugins = failing_node_plugins(view, driver[1], pod.spec.node_name) if driver else []
    nodes = (view.get(NODE, each.spec.node_name) for each in (*holders.values(), pod))
    yield Finding(
        code=MOUNT_FAILED.name,
        subject=subject,
        severity="warning",
        title=f"{subject.name} cannot mount a volume",
        summary=f"{subject} cannot start a pod on node {pod.spec.node_name} for want of a volume: {why}.",
        since=pod.status.start_time or pod.metadata.creation_timestamp,
        evidence=(
            *errors[:3],
            *(f"Pod {p.name} holds claim {name} on node {p.spec.node_name}" for name, p in holders.items()),
            *(f"The driver's {each.ref} is not ready" for each in plugins),
            f"Pod {pod.name} has started no container",
        ),
        commands=(commands.describe(view, pod.ref), commands.command(view, "get", "volumeattachments")),
        advice=advice,
        no_fix="The mount is retried already, and forcing a volume off a node that still writes corrupts it.",
        stage="starting",
        blames=(
            *(node.ref for node in nodes if node and is_down(node)),
            *(workload_of(view, each) for each in plugins),
            *(CLAIM.ref(name, pod.namespace) for name in pod.spec.claims),
        ),
    )


def _errors(view: View, pod: Pod) -> list[str]:
    events = view.events(pod)
    # The sandbox is made after the mounts, so its failure shows that they succeeded.
    mounted = latest(e.last_seen for e in events if e.reason == "FailedCreatePodSandBox")
    failures = [
        event
        for event in events
        if event.reason in VOLUME_FAILURES
        and not view.older_than(event.last_seen, _CURRENT_FOR)
        and not (mounted and event.last_seen and event.last_seen < mounted)
    ]
    telling = [event for event in failures if not _VAGUE.search(event.message)]
    if telling:
        failures = [event for event in telling if not _CONFIGURATION.search(event.message)]
    elif not pod.spec.claims:
        return []
    return sorted({f"{event.reason}: {one_line(event.message)}" for event in failures})


def _holders(view: View, pod: Pod) -> dict[str, Pod]:
    """By claim. The event that tells of this is sent once and expires, and it omits the node."""
    claims = (view.get(CLAIM, name, pod.namespace) for name in pod.spec.claims)
    said = any("Multi-Attach" in event.message for event in view.events(pod))
    return {
        name: other
        for name, claim in zip(pod.spec.claims, claims, strict=True)
        if (claim.single_node if claim else said)
        for other in view.lookup(PODS_BY_CLAIM, (pod.namespace, name), pod.namespace)
        if other.status.phase != "Pending" and other.spec.node_name not in ("", pod.spec.node_name)
    }


PLAYBOOK = Playbook(
    "volume-mounts",
    (MOUNT_FAILED,),
    (
        Trigger(EVENT, _select_event),
        Trigger(
            POD,
            lambda pod: pod.ref if pod.spec.volumes and _awaits_volumes(pod) else None,
            only=not_all_running,
        ),
    ),
    _diagnose,
    reads=(CLAIM, NODE, *WORKLOAD_KINDS),
)
