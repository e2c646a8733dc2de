"""Whether what a person asked for is so. It is read from the plan's steps, as for every other fix."""

from collections.abc import Sequence
from typing import Any

from bot.cluster.view import View
from bot.diagnosis.workloads import pods_of
from bot.model.kinds import DAEMON_SET, DEPLOYMENT, NODE, POD, REPLICA_SET, STATEFUL_SET, Kind
from bot.model.objects.pods import Pod
from bot.model.objects.workloads import Workload
from bot.model.plans import Plan, Step
from bot.model.words import count
from bot.remediation.patched_pods import calm_of, current_pods, judge
from bot.remediation.template_patches import patched_templates
from bot.remediation.verdicts import Observation

_READ: dict[str, tuple[Kind[Any], ...]] = {
    NODE.id: (NODE,),
    DEPLOYMENT.id: (DEPLOYMENT, REPLICA_SET, POD),
    **{kind.id: (kind, POD) for kind in (REPLICA_SET, STATEFUL_SET, DAEMON_SET)},
}
_LOOP_RESTARTS = 3


def unseen_kinds(view: View, plan: Plan) -> list[str]:
    namespace = plan.target.namespace or None
    return [kind.id for kind in _READ[plan.target.kind_id] if not view.sees(kind, namespace)]


def judge_request(view: View, plan: Plan, generation: int, worked: bool) -> Observation:
    """`generation` is the one that the plan's patch gave its target."""
    step = plan.steps[0]
    if plan.target.kind_id == NODE.id:
        return _judge_node(view, step, worked)
    workload = view.resolve(plan.target)
    if not isinstance(workload, Workload) or workload.deleting:
        return Observation("void", f"{plan.target} has been removed.")
    if templates := patched_templates(plan):
        seen = judge(view, templates[0], generation, worked)
        if seen.state == "void":
            return seen
        return _looping(current_pods(view, workload)) or seen
    pods = [pod for pod in pods_of(view, plan.target) if not pod.finished]
    if step.verb == "evict":
        return _judge_restart(view, plan, workload, pods)
    return _judge_scaling(view, step, workload, pods, generation)


def _judge_node(view: View, step: Step, worked: bool) -> Observation:
    node, cordons = view.get(NODE, step.target.name), bool(step.changes[0].after)
    if node is None or node.metadata.uid != step.uid:
        return Observation("void", f"{step.target} has been removed or replaced.")
    if node.spec.unschedulable != cordons:
        # Until the change has been seen once, the cache may only be behind.
        again = "uncordoned" if cordons else "cordoned"
        return Observation("void" if worked else "unknown", f"Something has {again} {step.target} again.")
    if not cordons and not node.ready:
        return Observation("failing", f"{step.target} is not ready, so it takes no pods.")
    return Observation("calm")


def _judge_restart(view: View, plan: Plan, workload: Workload, pods: Sequence[Pod]) -> Observation:
    if not workload.desired:
        return Observation("void", f"{workload.ref} has been scaled to zero since.")
    evicted = {step.uid for step in plan.steps}
    if old := next((pod for pod in pods if pod.metadata.uid in evicted), None):
        return Observation("unknown", f"The evicted pod {old.name} is still there.")
    return _judge_new(view, pods, min(len(evicted), workload.desired), workload.desired)


def _judge_scaling(
    view: View, step: Step, workload: Workload, pods: Sequence[Pod], generation: int
) -> Observation:
    before, wanted = step.changes[0].before, step.changes[0].after
    if workload.metadata.uid != step.uid:
        return Observation("void", f"{step.target} has been replaced.")
    if workload.metadata.generation >= generation and workload.desired != wanted:
        now = count(workload.desired, "replica")
        return Observation("void", f"Something has since set {step.target} to {now}.")
    if workload.status.observed_generation < generation:
        return Observation("unknown", f"The controller of {step.target} has not acted on the patch.")
    if wanted > before:
        return _judge_new(view, pods, wanted - before, wanted)
    if len(pods) > wanted:
        return Observation("unknown", f"{step.target} still has {count(len(pods), 'pod')}.")
    return Observation("calm")


def _judge_new(view: View, pods: Sequence[Pod], wanted: int, total: int) -> Observation:
    """The new pods are those beyond the oldest that stay, which takes no agreement between two clocks."""
    staying = (pod for pod in pods if not pod.deleting)
    new = sorted(staying, key=lambda pod: str(pod.metadata.creation_timestamp))[total - wanted :]
    if looping := _looping(new):
        return looping
    ready = [pod for pod in new if pod.ready]
    if len(ready) < wanted:
        return Observation("failing", f"Ready: {len(ready)} of {count(wanted, 'new pod')}.", len(ready))
    return calm_of(view, ready)


def _looping(pods: Sequence[Pod]) -> Observation | None:
    """A pod that is ready between two crashes proves nothing. One that waited for something and now runs does."""
    for pod in pods:
        if not pod.ready and pod.restarts >= _LOOP_RESTARTS:
            return Observation("failing", f"The new pod {pod.name} keeps restarting.")
    return None
