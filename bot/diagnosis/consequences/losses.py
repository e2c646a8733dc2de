"""What replacing a workload's pods interrupts or destroys."""

from collections.abc import Iterator

from bot.diagnosis.consequences.evicting import protection
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.volumes import holding_state
from bot.model.objects.pods import Pod
from bot.model.plans import Step
from bot.model.words import listing


def of_replacement(replacement: Replacement, serves: bool) -> Iterator[str]:
    # Readiness comes and goes in a loop, and would take the plan's risk and hash with it. Having run stays.
    never_ran = replacement.old and not replacement.unseen and not any(map(_has_run, replacement.old))
    if never_ran or not replacement.stops_pods or replacement.adds:
        return
    name = replacement.workload
    if serves and replacement.interrupts:
        stops = "Its only pod stops" if replacement.replicas <= 1 else "All its pods stop"
        yield f"Interrupts {name}. {stops} before a new one is ready."
    elif serves and replacement.last_working:
        yield f"May interrupt {name}. Stops {listing(replacement.last_working, 3)} while too few other pods work."
    if volumes := holding_state(replacement.before):
        where = f"volume{'s' * (len(volumes) > 1)} {listing(volumes, 3)}"
        yield f"Any data in {where} of {name} is lost for good: an emptyDir or ephemeral volume goes with its pod."
    if mark := protection(replacement.before.metadata):
        yield f"Stops pods of {name} that are marked as not safe to evict ({mark}). Their work is lost."


def of_scaling(step: Step) -> Iterator[str]:
    if any(each.path == "/spec/replicas" and each.after == 0 for each in step.changes):
        yield f"Stops every pod of {step.target}."


def _has_run(pod: Pod) -> bool:
    statuses = pod.status.container_statuses
    if not statuses:
        return pod.status.phase != "Pending"
    return any(
        each.restart_count or each.last_state.terminated or not each.state.waiting for each in statuses
    )
