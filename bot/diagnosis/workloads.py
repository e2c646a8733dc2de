"""From a pod up to the workload that owns it, and back down."""

from collections.abc import Sequence
from typing import Any

from bot.diagnosis.interface import View
from bot.model.kinds import CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, POD, REPLICA_SET, STATEFUL_SET, Index, Kind
from bot.model.objects.meta import Object
from bot.model.objects.pods import Pod, troubled
from bot.model.refs import Ref

WORKLOAD_KINDS: tuple[Kind[Any], ...] = (
    POD,
    REPLICA_SET,
    DEPLOYMENT,
    STATEFUL_SET,
    DAEMON_SET,
    JOB,
    CRON_JOB,
)
"""What a playbook declares under `reads` to use this module."""


def parent_of(pod: Pod) -> Ref:
    """The pod's controller, or the pod itself if it is bare or static. Suits a trigger."""
    owner = pod.controller
    if owner is None:
        # Some dumps strip owners; the label and the name still tell a Deployment's pods.
        template_hash = pod.metadata.labels.get("pod-template-hash")
        deployment, found, _ = pod.name.rpartition(f"-{template_hash}-")
        return DEPLOYMENT.ref(deployment, pod.namespace) if template_hash and found else pod.ref
    return pod.ref if owner.kind == "Node" else owner


def _parent_keys(pod: Pod) -> list[Ref]:
    parent = parent_of(pod)
    deployment, found, template_hash = parent.name.rpartition("-")
    if (
        parent.kind == "ReplicaSet"
        and found
        and template_hash == pod.metadata.labels.get("pod-template-hash")
    ):
        return [parent, DEPLOYMENT.ref(deployment, pod.namespace)]
    return [parent]


def _controller_key(obj: Object) -> list[Ref]:
    return [owner] if (owner := obj.controller) else []


_PODS = Index(POD, _parent_keys)
REPLICA_SETS_BY_OWNER = Index(REPLICA_SET, _controller_key)
JOBS_BY_OWNER = Index(JOB, _controller_key)
PODS_BY_NODE = Index(POD, lambda pod: [pod.spec.node_name])
# What the first failing pod needs. The last has no keys: it finds the troubled pods for all indexes of those.
ALWAYS_NEEDED: tuple[Index[Any], ...] = (
    _PODS,
    REPLICA_SETS_BY_OWNER,
    Index(POD, lambda pod: (), only=troubled),
)


def top_owner(view: View, ref: Ref) -> Ref:
    """The subject for findings about a pod, ReplicaSet or Job: its Deployment, CronJob and the like.

    It stops at the workload that holds the pod template, not at an operator's resource above that.
    """
    if ref.kind_id == POD.id and (pod := view.get(POD, ref.name, ref.namespace)):
        ref = parent_of(pod)
    if ref.kind_id not in (REPLICA_SET.id, JOB.id):
        return ref
    if middle := view.resolve(ref):
        owner = middle.controller
        return owner if owner and (ref.kind_id == REPLICA_SET.id or owner.kind_id == CRON_JOB.id) else ref
    pods = view.lookup(_PODS, ref, ref.namespace)
    return _parent_keys(pods[0])[-1] if pods else ref


def workload_of(view: View, pod: Pod) -> Ref:
    return top_owner(view, parent_of(pod))


def pods_of(view: View, workload: Ref) -> Sequence[Pod]:
    """Every pod of the workload, of any revision, finished and terminating ones too."""
    if workload.kind_id == POD.id:
        pod = view.get(POD, workload.name, workload.namespace)
        return [pod] if pod else []
    between: Index[Any] = JOBS_BY_OWNER if workload.kind_id == CRON_JOB.id else REPLICA_SETS_BY_OWNER
    middles: Sequence[Object] = view.lookup(between, workload, workload.namespace)
    parents = [workload, *(middle.ref for middle in middles)]
    pods = {pod.name: pod for parent in parents for pod in view.lookup(_PODS, parent, workload.namespace)}
    return [
        pods[name]
        for name in sorted(pods)
        if workload in (parent_of(pods[name]), workload_of(view, pods[name]))
    ]


def replaceable(pod: Pod) -> bool:
    """Whether a controller makes a new pod when this one is evicted."""
    owner = pod.controller
    makers = (REPLICA_SET.id, STATEFUL_SET.id, DAEMON_SET.id, "ReplicationController")
    return owner is not None and owner.kind_id in makers and not pod.deleting and not pod.finished
