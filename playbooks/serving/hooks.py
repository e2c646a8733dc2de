"""A container that is killed because its postStart hook fails. It looks like a crash, often with exit code 0."""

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
    Ref,
    Terminated,
    Trigger,
    View,
    commands,
    workload_of,
)
from playbooks.common.pod_states import unready_since, warnings
from playbooks.common.quoting import one_line
from playbooks.common.withholding import without_commands
from playbooks.serving.patience import being_removed, excused_for

HOOK_FAILED = Code(
    "hook-failed",
    about="A container's postStart hook keeps failing, so the kubelet kills the container.",
    evidence="The pod's FailedPostStartHook events, while that container is not ready.",
    depth=28,
)

_REASON = "FailedPostStartHook"
_LONGEST_HOOK = timedelta(minutes=1)


def _select(event: Event) -> Ref | None:
    about = event.involved_object
    return POD.ref(about.name, about.namespace) if event.reason == _REASON and about.kind == "Pod" else None


def _outlived_hook(run: Terminated, failure: Event) -> bool:
    """Repeated events are thinned out, so only a long run after the last of them shows that the hook passed."""
    start, end, seen = run.started_at, run.finished_at, failure.last_seen
    return bool(start and end and seen and seen < start and end - start > _LONGEST_HOOK)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    pod = view.get(POD, ref.name, ref.namespace)
    if pod is None or pod.ready or pod.finished or pod.deleting or being_removed(view, ref.namespace):
        return
    for event in warnings(view, pod, _REASON)[:1]:
        named = event.involved_object.field_path.partition("{")[2].rstrip("}")
        status = next((s for s in pod.statuses if not s.ready and named in ("", s.name)), None)
        if status is None or status.state.running:
            return  # a container is shown as running only once its hook has returned
        last = status.state.terminated or status.last_state.terminated
        if last and _outlived_hook(last, event):
            return
        subject = workload_of(view, pod)
        yield Finding(
            code=HOOK_FAILED.name,
            subject=subject,
            severity="warning",
            title=f"The postStart hook of {subject.name} fails",
            summary=f"The postStart hook of container {status.name} of {subject} fails, so the kubelet kills it.",
            since=unready_since(pod),
            hold=excused_for(view, subject, [pod]),
            evidence=(one_line(f"{_REASON}: {without_commands(event.message)}"), f"In pod {pod.name}"),
            commands=(commands.describe(view, pod.ref),),
            advice="The hook starts together with the container's command, so it must wait for whatever it needs "
            "of that. If the command itself ends at once, start from its log. The hook's output is in the "
            "kubelet's log.",
            no_fix="Only the workload's owner knows whether it can do without what the hook does.",
            stage="running",
        )


HOOKS = Playbook(
    "hooks", (HOOK_FAILED,), (Trigger(EVENT, _select),), _diagnose, reads=(*WORKLOAD_KINDS, NODE)
)
