"""The safety net: a workload that is short of ready pods is a finding, whether or not anything knows why."""

from collections.abc import Iterator

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    EVENT,
    LEASE,
    NODE,
    POD,
    STATEFUL_SET,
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
    parent_of,
    top_owner,
    troubled,
)
from playbooks.common.dependencies import LACKED_KINDS
from playbooks.common.pod_states import is_ready, unready_since
from playbooks.common.scalers import AUTOSCALER, SCALED_OBJECT
from playbooks.common.standbys import only_standbys
from playbooks.serving.explanations import explain, state_and_warnings, state_in_words, suspects
from playbooks.serving.patience import being_removed
from playbooks.serving.shortfall import Shortfall, shortfall_of
from playbooks.serving.timing import OUTAGE, hold_of, is_starting, since_of

WORKLOAD_UNAVAILABLE = Code(
    "workload-unavailable",
    about="A workload has no ready pod, or has long been short of some, whatever the reason. "
    "One that never served, or is still starting, gets longer.",
    evidence="Its pods' states and warnings, the readiness probe's answer, and the telling log lines.",
    hold=OUTAGE,
    depth=88,
)


def _should_serve(pod: Pod) -> bool:
    if pod.namespace.startswith("openshift-") and pod.metadata.labels.get("app") == "guard":
        return False  # it only mirrors a static pod's readiness
    return pod.spec.restart_policy == "Always" and not (pod.finished or pod.deleting or _is_job(pod))


def _is_job(pod: Pod) -> bool:
    return any(owner.kind == "Job" for owner in pod.metadata.owner_references)


def _select_pod(pod: Pod) -> Ref | None:
    return parent_of(pod) if not is_ready(pod) and _should_serve(pod) else None


def _select_workload(workload: Workload) -> Ref | None:
    """Where there are unready pods, they select it."""
    lacks_pods = not workload.ready or workload.existing < workload.desired
    return workload.ref if workload.ready < workload.desired and lacks_pods else None


_UNREADY = Index(POD, lambda pod: [parent] if (parent := _select_pod(pod)) else [], only=troubled)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    subject = top_owner(view, ref)
    if _is_passing(view, ref, subject):
        return
    short = None if being_removed(view, ref.namespace) else shortfall_of(view, subject)
    if (
        short
        and not is_starting(view, short)
        and not only_standbys(view, subject, short.ready, short.unready)
    ):
        yield _finding(view, short)


def _is_passing(view: View, ref: Ref, subject: Ref) -> bool:
    """Pods come and go in a workload that serves. That must not make each sibling's change re-run this."""
    workload = view.resolve(subject)
    if not isinstance(workload, Workload) or not workload.ready:
        return False
    unready = view.lookup(_UNREADY, ref, ref.namespace)
    return bool(unready) and not any(view.held(unready_since(pod), OUTAGE) for pod in unready)


def _finding(view: View, short: Shortfall) -> Finding:
    subject, pod, cause = short.subject, next(iter(short.unready), None), explain(view, short)
    state = (
        f"has {short.serving} of {count(short.wanted, 'pod')} ready" if short.serving else "has no ready pod"
    )
    unknown = f": {pod.name} {state_in_words(view, pod)}" if pod else ""
    return Finding(
        code=WORKLOAD_UNAVAILABLE.name,
        subject=subject,
        severity="warning" if short.serving or subject.kind == "Pod" else "critical",
        title=f"{subject.name} {cause.headline if cause else state}",
        summary=f"{subject} {state}{f': {cause.why}' if cause else unknown}.",
        since=since_of(view, short),
        hold=hold_of(view, short, certain=bool(cause and cause.certain)),
        evidence=(*(cause.evidence if cause else ()), *state_and_warnings(view, short, cause is not None)),
        excerpts=cause.excerpts if cause else (),
        commands=(
            commands.describe(view, pod.ref if pod else subject),
            *([commands.logs(view, pod, cause.container)] if pod and cause and cause.container else []),
        ),
        advice=cause.advice if cause else "Start from the pods' states and warnings.",
        no_fix="A new pod would likely fail in the same way, and replacing this one would destroy the evidence.",
        lacks=cause.lacks if cause else (),
        blames=suspects(view, short),
    )


UNAVAILABLE = Playbook(
    "serving",
    codes=(WORKLOAD_UNAVAILABLE,),
    triggers=(
        Trigger(POD, _select_pod, only=troubled),
        *(Trigger(kind, _select_workload) for kind in (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)),
    ),
    diagnose=_diagnose,
    reads=(*LACKED_KINDS, EVENT, NODE, AUTOSCALER, SCALED_OBJECT),
    queries=(LEASE,),
    checks=("logs",),
)
