"""Why a pod whose containers run is not ready: a probe, an init container that hangs, or a readiness gate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.playbook import Container, ContainerStatus, Excerpt, Link, Pod, View, shorten
from playbooks.common.obstacles import obstacle
from playbooks.common.pod_states import running_unready, was_ready, within_probes
from playbooks.common.probe_failures import Failures, Outcome, events_about, failures_of
from playbooks.common.probes import described, port_of, target
from playbooks.common.quoting import one_line, quote
from playbooks.common.run_logs import current_run
from playbooks.common.running_logs import excerpt
from playbooks.common.withholding import probe_message
from playbooks.common.wrong_probes import FailingProbe, misdirection

_STATUS_CODE = re.compile(r"statuscode: (\d+)")
_OUTCOMES = {
    Outcome.CLOSED: (
        "and the connection is refused",
        "See in its log whether it is still starting, or listens on another port or on localhost only.",
    ),
    Outcome.SLOW: (
        "which gets no answer in time",
        "See whether it hangs, is short of CPU, or waits for something that its check calls.",
    ),
    Outcome.UNROUTABLE: (
        "since the kubelet has no route to the pod",
        "Look at the network plugin on the pod's node.",
    ),
    Outcome.DROPPED: (
        "and the connection is closed without an answer",
        "See whether the port expects TLS, or a proxy stands before a server that is down.",
    ),
}
_READ_THE_LOG = "Read its log for what its check is missing. A looser probe would only send it traffic."


@dataclass(frozen=True)
class Explanation:
    headline: str  # to follow the workload's name
    why: str  # to follow a colon
    advice: str
    evidence: tuple[str, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    lacks: tuple[Link, ...] = ()
    container: str = ""
    certain: bool = False  # waiting cannot help


def why_unready(view: View, pod: Pod) -> Explanation | None:
    ready = pod.status.condition("Ready")
    if ready.reason == "ReadinessGatesNotReady":
        return Explanation(
            "waits for a readiness gate",
            "its containers are ready, but a readiness gate is not met",
            "Look at the controller that sets the gate's condition, such as a load balancer's.",
            (quote(ready), *(quote(each) for each in pod.status.conditions if "/" in each.type)),
        )
    found = [_of_container(view, pod, *each) for each in running_unready(pod)[:3]]
    # A proxy is often unready only because the container behind it is.
    return max(found, key=lambda each: (each.certain, bool(each.lacks)), default=None)


def _of_container(view: View, pod: Pod, container: Container, status: ContainerStatus) -> Explanation:
    log = [line.text for line in current_run(view, pod, status)]
    hindered = obstacle(view, pod, log)
    is_init = any(each is status for each in pod.status.init_container_statuses)
    if is_init and container.restart_policy != "Always":
        found = Explanation(
            "is stuck in an init container",
            f"init container {container.name} does not finish, so the other containers never start",
            "Read its log for what it waits for. If it migrates or restores data, let it finish.",
        )
    else:
        # A server that waits for its database may not have opened the probe's port or path yet.
        found = _of_probe(view, pod, container, status, log, excused=bool(hindered and hindered.culprits))
    found = replace(found, excerpts=excerpt(pod, container.name, log), container=container.name)
    if hindered is None or found.certain:
        return found
    return replace(
        found,
        headline=hindered.words,
        why=f"{found.why}. {hindered.sentence}",
        advice=hindered.advice,
        evidence=(*found.evidence, hindered.sentence),
        lacks=hindered.links,
    )


def _of_probe(
    view: View, pod: Pod, container: Container, status: ContainerStatus, log: Sequence[str], excused: bool
) -> Explanation:
    starting = container.startup_probe is not None and status.started is False
    kind, probe = (
        ("startup", container.startup_probe) if starting else ("readiness", container.readiness_probe)
    )
    failures = failures_of(events_about(view, pod, container.name), kind)
    answer = failures.telling
    if probe is None and answer is None:
        return Explanation(
            "is not ready", f"container {container.name} runs, but is not ready", _READ_THE_LOG
        )
    evidence = (
        *([one_line(probe_message(answer.message, pod))] if answer else []),
        *([f"The {kind} probe of {container.name}: {described(probe)}"] if probe else []),
    )
    served = was_ready(pod)
    failing = FailingProbe(pod, container, probe, failures, never_passed=not served, passed_for_long=served)
    if not (served or excused or within_probes(view, pod)) and (wrong := _wrong(failing, log)):
        return Explanation(
            f"has a {kind} probe that cannot pass",
            f"the {kind} probe of container {container.name} cannot pass, since {wrong}",
            "Point the probe at the port, protocol and path on which the container serves its health check.",
            evidence,
            certain=True,
        )
    words, advice = _answer_in_words(failures)
    where = f" on {target(probe)}" if probe and not probe.exec else ""
    return Explanation(
        f"fails its {kind} probe",
        f"container {container.name} fails its {kind} probe{shorten(where, 120)}{words}",
        advice,
        evidence,
    )


def _wrong(failing: FailingProbe, log: Sequence[str]) -> str:
    port = port_of(failing.probe, failing.container) if failing.probe else None
    if isinstance(port, str) and not port.isdecimal():
        return f"the container declares no port named {port}"
    # Ports need not be declared, so one that is not proves nothing until the probe is seen to fail there.
    return misdirection(failing, log) if failing.failures.usual else ""


def _answer_in_words(failures: Failures) -> tuple[str, str]:
    if failures.usual in _OUTCOMES:
        words, advice = _OUTCOMES[failures.usual]
        return f", {words}", advice
    code = _STATUS_CODE.search(failures.telling.message) if failures.telling else None
    return f", with HTTP {code[1]}" if code else "", _READ_THE_LOG
