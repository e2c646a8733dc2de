"""Pods that are unready by design, so that only their leader gets traffic."""

import re

from bot.playbook import Container, ContainerStatus, Pod, View
from playbooks.common.pod_states import running_unready, warnings, was_ready
from playbooks.common.run_logs import current_run
from playbooks.common.running_logs import is_error
from playbooks.serving.shortfall import Shortfall

_ROLE_LABEL = re.compile(r"(?:role|state|status|mode)=(?:standby|passive|backup)|(?:active|leader)=false")
_ASKS_FOR_LEADER = re.compile(r"leader|primary|master|\bactive\b|read-write|is_in_recovery", re.IGNORECASE)
_STANDS_BY = re.compile(
    r"stand-?by|\bpassive\b|not (?:the |a )?(?:current )?(?:leader|primary|active)|\bfollower\b"
    r"|(?:acquir\w+|wait\w+ (?:for|to \w+)) (?:\w+ ){0,2}(?:leader|lease|lock)|leader ?election"
    r"|become the leader|new leader elected",
    re.IGNORECASE,
)
_VAULT_STANDBY = re.compile(r"statuscode: (?:429|47[23])\b")
_SEALED = re.compile(r"sealed(?:=|\s+)true|is sealed", re.IGNORECASE)


def only_standbys(view: View, short: Shortfall) -> bool:
    """With no leader, standing by is an outage like any other."""
    if not short.serving or not short.unready:
        return False
    return all(_stands_by(view, short, pod) for pod in short.unready[:5])


def _stands_by(view: View, short: Shortfall, pod: Pod) -> bool:
    unready = running_unready(pod)
    if pod.status.phase != "Running" or not unready or any(each.state.waiting for each in pod.statuses):
        return False
    labels = " ".join(f"{key}={value}" for key, value in pod.metadata.labels.items())
    answers = "\n".join(event.message for event in warnings(view, pod, "Unhealthy"))
    if _SEALED.search(f"{labels} {answers}"):
        return False
    if _ROLE_LABEL.search(labels) or _STANDS_BY.search(answers):
        return True
    return short.serving == 1 and (
        bool(_VAULT_STANDBY.search(answers))
        or all(_waits_its_turn(view, short, pod, *each) for each in unready)
    )


def _waits_its_turn(
    view: View, short: Shortfall, pod: Pod, container: Container, status: ContainerStatus
) -> bool:
    probe = container.readiness_probe
    asked = (
        (probe.http_get.path if probe.http_get else " ".join(probe.exec.command if probe.exec else ()))
        if probe
        else ""
    )
    if _ASKS_FOR_LEADER.search(asked):
        return True
    log = [line.text for line in current_run(view, pod, status)][-20:]
    if any(map(is_error, log[-5:])):
        return False
    if any(map(_STANDS_BY.search, log)):
        return True
    # Equal pods, of which exactly one has ever been ready and none complains.
    alike = len({each.metadata.labels.get("pod-template-hash") for each in (*short.ready, pod)}) == 1
    return short.subject.kind == "Deployment" and alike and not was_ready(pod) and not status.restart_count
