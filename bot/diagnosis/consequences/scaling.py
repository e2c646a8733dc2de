"""Which pods a change of replicas adds or stops."""

from bot.diagnosis.consequences.reading import Reader, decoded
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.specs import Template
from bot.diagnosis.interface import Write
from bot.diagnosis.workloads import pods_of
from bot.model.kinds import DEPLOYMENT, STATEFUL_SET
from bot.model.objects.workloads import Workload
from bot.model.plans import Step
from bot.model.pointers import value_at

_REPLICAS = "/spec/replicas"
_SCALED = (DEPLOYMENT.id, STATEFUL_SET.id)


def may_scale(write: Write) -> bool:
    return not isinstance(write.kind, str) and write.kind.id in _SCALED and _REPLICAS in write.paths


def after_scaling(reader: Reader, step: Step) -> Replacement | None:
    wanted = next((change.after for change in step.changes if change.path == _REPLICAS), None)
    if step.target.kind_id not in _SCALED or not isinstance(wanted, int):
        return None
    workload = reader.view.resolve(step.target)
    if not isinstance(workload, Workload) or wanted == workload.desired:
        return None
    template = decoded(value_at(reader.whole(workload), "/spec/template") or {}, Template)
    pods = [pod for pod in pods_of(reader.view, workload.ref) if not pod.finished]
    if wanted < workload.desired:
        # Which of them go is the controller's choice.
        return Replacement(step.target, template, template, pods, wanted=0, stopped_first=0, replicas=wanted)
    # Those that a quota has refused so far are still to start too.
    added = wanted - min(workload.desired, max(workload.existing, len(pods)))
    return Replacement(
        step.target, template, template, (), added, stopped_first=1, replicas=wanted, adds=True, beside=pods
    )
