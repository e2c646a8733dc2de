"""Which pods a plan's evictions replace, and which may not be evicted at all."""

import re
from collections.abc import Iterator, Sequence

from bot.diagnosis.consequences.reading import Reader, decoded
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.specs import Marks, Template
from bot.diagnosis.refusal import Refusal
from bot.model.kinds import DEPLOYMENT, POD
from bot.model.objects.pods import Pod
from bot.model.objects.workloads import Workload
from bot.model.plans import Step
from bot.model.pointers import value_at
from bot.model.refs import Ref

# Each autoscaler and descheduler has its own prefix, and much the same words after it.
_ALLOWS = re.compile(r"safe-to-evict|evictable")
_FORBIDS = re.compile(
    r".*\b(not?-(evict|eviction|disrupt|drain)|(eviction|removal)-disabled|restrict-scale-down)"
)


def protection(marks: Marks) -> str | None:
    """The label or annotation that asks for a pod to be left where it is."""
    for key, value in (marks.labels | marks.annotations).items():
        name, answer = key.rpartition("/")[2], str(value).lower()
        if (_ALLOWS if answer in ("false", "on-completion") else _FORBIDS).fullmatch(name):
            return key
    return None


def after_evictions(reader: Reader, steps: Sequence[Step]) -> Iterator[Replacement]:
    """One for each controller. Raises `Refusal` for a pod that is marked to stay."""
    by_controller: dict[Ref, list[tuple[Pod, Template]]] = {}
    for step in steps:
        whole = decoded(reader.target(step) or {}, Template)
        if mark := protection(whole.metadata):
            raise Refusal(f"{step.target} is marked as not safe to evict ({mark})")
        pod = reader.view.get(POD, step.target.name, step.target.namespace)
        if pod is None or pod.controller is None:
            raise Refusal(f"nothing shows that a controller would replace {step.target}")
        by_controller.setdefault(pod.controller, []).append((pod, whole))
    for controller, evicted in by_controller.items():
        yield _replacement(reader, controller, [pod for pod, _ in evicted], evicted[0][1])


def _replacement(reader: Reader, controller: Ref, pods: list[Pod], sample: Template) -> Replacement:
    maker = reader.view.resolve(controller)
    workload, after = controller, sample
    siblings = reader.pods_of(controller)
    replicas, ready = sum(not pod.deleting for pod in siblings), sum(pod.ready for pod in siblings)
    if isinstance(maker, Workload):
        replicas, ready = maker.desired, max(ready, maker.ready)
        if template := value_at(reader.whole(maker), "/spec/template"):
            after = decoded(template, Template)
        if maker.controller and maker.controller.kind_id == DEPLOYMENT.id:
            workload = maker.controller
            # In a rollout, its other ReplicaSets serve too.
            if isinstance(top := reader.view.resolve(workload), Workload):
                replicas, ready = top.desired, max(ready, top.ready)
    return Replacement(
        workload,
        sample,
        after,
        pods,
        len(pods),
        stopped_first=1,
        interrupts=replicas <= 1,
        replicas=replicas,
        last_working=[pods[0].name] if pods[0].ready and ready <= 1 else (),
    )
