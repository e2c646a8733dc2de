"""Pods that are unready by design, so that only their leader gets traffic."""

import re
from collections.abc import Sequence

from bot.playbook import LEASE, Container, ContainerStatus, Pod, Probe, Ref, Unknown, View
from playbooks.common.pod_states import running_unready, warnings, was_ready
from playbooks.common.run_logs import current_run
from playbooks.common.running_logs import is_error

_ROLE_LABEL = re.compile(r"(?:role|state|status|mode)=(?:standby|passive|backup)|(?:active|leader)=false")
_ASKS_FOR_LEADER = re.compile(
    r"leader|(?:/|is.?)(?:primary|master|active)\b|read-write|is_in_recovery", re.IGNORECASE
)
_STANDS_BY = re.compile(
    r"stand-?by|\bpassive\b|not (?:the |a )?(?:current )?(?:leader|primary|active)|\bfollower\b"
    r"|(?:acquir\w+|wait\w+ (?:for|to \w+)) (?:\w+ ){0,2}(?:leader|lease|lock)|leader ?election"
    r"|become the leader|new leader elected",
    re.IGNORECASE,
)
_VAULT_ANSWERS = re.compile(r"(?:vault|openbao).*statuscode: 429\b|statuscode: 47[23]\b", re.DOTALL)
_SEALED = re.compile(r"sealed(?:=|\s+)true|is sealed", re.IGNORECASE)
_ELECTS = re.compile(r"operator|controller|manager|scheduler")
_KEPT_IN_RESERVE = re.compile(r"stand-?by|passive")
_UNREACHABLE = re.compile(r"no route to host|timeout|deadline exceeded", re.IGNORECASE)


def only_standbys(view: View, subject: Ref, ready: Sequence[Pod], unready: Sequence[Pod]) -> bool:
    """With no leader, standing by is an outage, unless the whole workload is the reserve. It queries leases."""
    if not unready or not (ready or _KEPT_IN_RESERVE.search(subject.name)):
        return False
    return all(_stands_by(view, subject, ready, pod) for pod in unready[:5])


def _stands_by(view: View, subject: Ref, ready: Sequence[Pod], pod: Pod) -> bool:
    unready = running_unready(pod)
    if pod.status.phase != "Running" or not unready or any(each.state.waiting for each in pod.statuses):
        return False
    labels = " ".join(f"{key}={value}" for key, value in pod.metadata.labels.items())
    answers = "\n".join(event.message for event in warnings(view, pod, "Unhealthy"))
    if _SEALED.search(f"{labels} {answers}"):
        return False
    if _STANDS_BY.search(answers) or _VAULT_ANSWERS.search(f"{pod.name} {labels} {answers}"):
        return True
    if len(ready) > 1:
        return False
    return bool(_ROLE_LABEL.search(labels)) or all(
        _waits_its_turn(view, pod, *each)
        or (not _UNREACHABLE.search(answers) and _lost_election(view, subject, ready, pod, each[1]))
        for each in unready
    )


def _asked(probe: Probe | None) -> str:
    if probe and probe.http_get:
        return probe.http_get.path
    return " ".join(probe.exec.command) if probe and probe.exec else ""


def _tail(view: View, pod: Pod, status: ContainerStatus) -> list[str]:
    return [line.text for line in current_run(view, pod, status)][-20:]


def _waits_its_turn(view: View, pod: Pod, container: Container, status: ContainerStatus) -> bool:
    """Its probe asks whether it leads, or its log says that it waits to."""
    if _ASKS_FOR_LEADER.search(_asked(container.readiness_probe)):
        return True
    latest_first = (
        line for line in reversed(_tail(view, pod, status)) if is_error(line) or _STANDS_BY.search(line)
    )
    line = next(latest_first, None)
    return line is not None and not is_error(line)


def _lost_election(view: View, subject: Ref, ready: Sequence[Pod], pod: Pod, status: ContainerStatus) -> bool:
    """It has never been ready and does not complain, while its one ready sibling seems to lead."""
    if not ready or was_ready(pod) or any(map(is_error, _tail(view, pod, status))):
        return False
    leases = view.query(LEASE, pod.namespace)
    holders = () if isinstance(leases, Unknown) else (each.spec.holder_identity for each in leases)
    leads = any(holder.partition("_")[0] == ready[0].name for holder in holders)
    return leads or (subject.kind == "Deployment" and bool(_ELECTS.search(subject.name)))
