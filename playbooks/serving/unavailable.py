"""The safety net: a workload that is short of ready pods is a finding, whether or not anything knows why."""

from collections.abc import Iterator

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    EVENT,
    NAMESPACE,
    NODE,
    POD,
    STATEFUL_SET,
    WORKLOAD_KINDS,
    Code,
    Finding,
    Index,
    Playbook,
    Pod,
    Ref,
    Trigger,
    View,
    Workload,
    commands,
    count,
    latest,
    parent_of,
    top_owner,
)
from playbooks.common.dependencies import DEPENDENCY_KINDS
from playbooks.common.nodes import is_down, is_network_plugin
from playbooks.common.quoting import one_line, quote
from playbooks.common.run_logs import current_run
from playbooks.common.withholding import probe_message
from playbooks.serving.logs import excerpt
from playbooks.serving.pods import is_ready, running_unready, state_of, unready_since, warnings
from playbooks.serving.shortfall import (
    OUTAGE,
    Shortfall,
    hold_of,
    is_starting,
    nodes_lost_at,
    shortfall_of,
    since_of,
)
from playbooks.serving.standbys import only_standbys

WORKLOAD_UNAVAILABLE = Code(
    "workload-unavailable",
    about="A workload has no ready pod, or has long been short of some, whatever the reason. "
    "One that never served, or is still starting, gets longer.",
    evidence="Its pods' states and warnings, the readiness probe's answer, and the telling log lines.",
    hold=OUTAGE,
    depth=88,
)


def _should_serve(pod: Pod) -> bool:
    return pod.spec.restart_policy == "Always" and not (pod.finished or pod.deleting or _is_job(pod))


def _is_job(pod: Pod) -> bool:
    return any(owner.kind == "Job" for owner in pod.metadata.owner_references)


def _select_pod(pod: Pod) -> Ref | None:
    return parent_of(pod) if not is_ready(pod) and _should_serve(pod) else None


def _select_workload(workload: Workload) -> Ref | None:
    """Where there are unready pods, they select it."""
    lacks_pods = not workload.ready or workload.existing < workload.desired
    return workload.ref if workload.ready < workload.desired and lacks_pods else None


_UNREADY = Index(POD, lambda pod: [parent] if (parent := _select_pod(pod)) else [])


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    subject = top_owner(view, ref)
    if _is_passing(view, ref, subject):
        return
    namespace = view.get(NAMESPACE, ref.namespace)
    short = None if namespace and namespace.deleting else shortfall_of(view, subject)
    if short and not is_starting(view, short) and not only_standbys(view, short):
        yield _finding(view, short)


def _is_passing(view: View, ref: Ref, subject: Ref) -> bool:
    """Pods come and go in a workload that serves. That must not make each sibling's change re-run this."""
    workload = view.resolve(subject)
    if not isinstance(workload, Workload) or not workload.ready:
        return False
    unready = view.lookup(_UNREADY, ref, ref.namespace)
    return bool(unready) and not any(view.held(unready_since(pod), OUTAGE) for pod in unready)


def _finding(view: View, short: Shortfall) -> Finding:
    subject, pod = short.subject, next(iter(short.unready), None)
    unready = running_unready(pod)[:1] if pod else []
    state = (
        f"has {short.serving} of {count(short.wanted, 'pod')} ready" if short.serving else "has no ready pod"
    )
    return Finding(
        code=WORKLOAD_UNAVAILABLE.name,
        subject=subject,
        severity="warning" if short.serving or subject.kind == "Pod" else "critical",
        title=f"{subject.name} {state}",
        summary=f"{subject} {state}.",
        since=latest((since_of(short), nodes_lost_at(view, short))),
        hold=hold_of(view, short),
        evidence=tuple(_evidence(view, short)),
        excerpts=tuple(
            found
            for _, status in unready
            if pod
            for found in excerpt(pod, status.name, [line.text for line in current_run(view, pod, status)])
        ),
        commands=(commands.describe(view, pod.ref if pod else subject),),
        advice="Start from the pod's state and warnings.",
        no_fix="A new pod would likely fail in the same way, and replacing this one would destroy the evidence.",
        blames=_down_nodes(view, short),
    )


def _down_nodes(view: View, short: Shortfall) -> tuple[Ref, ...]:
    """Only if they explain every unready pod. A network plugin is the cause of its node's state."""
    nodes = [view.get(NODE, pod.spec.node_name) for pod in short.unready if not is_network_plugin(pod)]
    down = [node.ref for node in nodes if node and is_down(node)]
    return tuple(dict.fromkeys(down)) if len(down) == len(nodes) else ()


def _evidence(view: View, short: Shortfall) -> Iterator[str]:
    for pod in short.unready[:2]:
        yield f"Pod {pod.name} is not ready ({state_of(pod)})"
    for pod in short.unready[:1]:
        by_reason = {event.reason: event for event in reversed(warnings(view, pod))}
        for event in list(by_reason.values())[-3:]:
            yield one_line(f"{event.reason}: {probe_message(event.message, pod)}")
    if short.workload and not short.unready:
        yield f"{short.workload.existing} of {count(short.wanted, 'pod')} exist"
        yield from (quote(each) for each in short.workload.status.conditions if each.false)


UNAVAILABLE = Playbook(
    "serving",
    codes=(WORKLOAD_UNAVAILABLE,),
    triggers=(
        Trigger(POD, _select_pod),
        *(Trigger(kind, _select_workload) for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)),
    ),
    diagnose=_diagnose,
    reads=(*WORKLOAD_KINDS, *DEPENDENCY_KINDS, EVENT, NODE),
    checks=("logs",),
)
