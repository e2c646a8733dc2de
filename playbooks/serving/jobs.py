"""The safety net for Jobs: a pod that has a node, and never gets as far as its work."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    EVENT,
    JOB,
    NODE,
    POD,
    Code,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    commands,
    latest,
    not_all_running,
    parent_of,
    top_owner,
)
from playbooks.common.dependencies import LACKED_KINDS
from playbooks.common.nodes import is_down
from playbooks.common.pod_states import began, running_unready, started_at, state_of, warnings
from playbooks.common.quoting import one_line
from playbooks.common.run_logs import current_run
from playbooks.common.unready import why_unready
from playbooks.common.withholding import probe_message
from playbooks.serving.patience import being_removed, excused_for

JOB_NOT_STARTING = Code(
    "job-not-starting",
    about="A Job's pod has a node, but hangs in an init container or is never created.",
    evidence="The pod's state and warnings, and the init container's log.",
    hold=timedelta(minutes=20),
    depth=88,
)

_WITHOUT_A_SIGN = timedelta(hours=2)  # it may be fetching an image or data
_STARTING = ("", "PodInitializing", "ContainerCreating")
_WAITS = re.compile(r"(?i)\b(?:waiting|retrying|sleeping|not (?:yet )?(?:ready|available|up)|unavailable)\b")
_LAST_LINES = 10


def _select(pod: Pod) -> Ref | None:
    """Other reasons for waiting have findings of their own."""
    if pod.status.phase != "Pending" or not pod.spec.node_name or pod.deleting:
        return None
    parent, waiting = parent_of(pod), (each.state.waiting for each in pod.statuses)
    unexplained = all(each.reason in _STARTING for each in waiting if each)
    return parent if parent.kind_id == JOB.id and unexplained else None


_PENDING = Index(POD, lambda pod: [job] if (job := _select(pod)) else [], only=not_all_running)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    pods = [
        pod
        for pod in view.lookup(_PENDING, ref, ref.namespace)
        if view.held(began(pod), JOB_NOT_STARTING.hold)
    ]
    job = view.get(JOB, ref.name, ref.namespace)
    if not pods or (job and (job.deleting or job.spec.suspend)) or being_removed(view, ref.namespace):
        return
    for pod in pods[:2]:
        if hold := _hold(view, pod):
            yield _finding(view, top_owner(view, ref), pod, hold)
            return


def _hold(view: View, pod: Pod) -> timedelta | None:
    """None while its init container's log shows work."""
    running = running_unready(pod)
    log = [
        line.text
        for _, status in running[-1:]
        for line in current_run(view, pod, status)
        if line.text.strip()
    ]
    if not log:
        return JOB_NOT_STARTING.hold if warnings(view, pod) else _WITHOUT_A_SIGN
    end, cause = log[-_LAST_LINES:], why_unready(view, pod)
    waits = any(map(_WAITS.search, end[-3:])) or end.count(end[-1]) > 2
    return JOB_NOT_STARTING.hold if waits or (cause and cause.lacks) else None


def _finding(view: View, subject: Ref, pod: Pod, hold: timedelta) -> Finding:
    cause, node = why_unready(view, pod), view.get(NODE, pod.spec.node_name)
    events = {event.reason: event for event in reversed(warnings(view, pod))}
    return Finding(
        code=JOB_NOT_STARTING.name,
        subject=subject,
        severity="warning",
        title=f"{subject.kind} {subject.name} {cause.headline if cause else 'does not get going'}",
        summary=f"{subject} has not begun its work: {cause.why if cause else f'{pod.name} is {state_of(pod)}'}.",
        since=latest((began(pod), *(started_at(each) for each in pod.statuses if not each.restart_count))),
        hold=max(hold, excused_for(view, subject, [pod]) or hold),
        evidence=(
            f"Pod {pod.name} on node {pod.spec.node_name} is {state_of(pod)}",
            *(cause.evidence if cause else ()),
            *(one_line(f"{e.reason}: {probe_message(e.message, pod)}") for e in list(events.values())[-3:]),
        ),
        excerpts=cause.excerpts if cause else (),
        commands=(
            commands.describe(view, pod.ref),
            *([commands.logs(view, pod, cause.container)] if cause and cause.container else []),
        ),
        advice=cause.advice
        if cause
        else "Start from the pod's events, then look at the kubelet on its node.",
        no_fix="A new pod would likely hang in the same way, and could repeat half-done work.",
        lacks=cause.lacks if cause else (),
        blames=(node.ref,) if node and is_down(node) else (),
    )


JOBS_NOT_STARTING = Playbook(
    "jobs-not-starting",
    codes=(JOB_NOT_STARTING,),
    triggers=(Trigger(POD, _select, only=not_all_running),),
    diagnose=_diagnose,
    reads=(*LACKED_KINDS, EVENT, NODE),
    checks=("logs",),
)
