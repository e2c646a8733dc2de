"""A container that the kubelet keeps killing for a failed probe."""

import re
from collections.abc import Sequence
from datetime import timedelta

from bot.playbook import Code, Excerpt, Finding, NoFix, Plan, listing, remedy_from, shorten
from playbooks.common.dependencies import Dependency, blame_on
from playbooks.common.failed_calls import LOOPBACK
from playbooks.common.listeners import LISTENING, LOOPBACK_IP
from playbooks.common.probe_failures import Outcome
from playbooks.common.probes import described, port_of, readiness_path, shares_probes
from playbooks.common.withholding import probe_message, without_commands
from playbooks.restarts.dependencies import (
    dependency_evidence,
    ended_cut_off,
    failing_dependencies,
    named_in_settings_and_down,
    obstacle_of,
)
from playbooks.restarts.last_words import last_log, last_words
from playbooks.restarts.loop import Loop
from playbooks.restarts.probe_fixes import probe_plans
from playbooks.restarts.probe_kills import ProbeKill
from playbooks.restarts.template import template_of
from playbooks.restarts.wrong_probes import misdirection

PROBE_RESTART_LOOP = Code(
    "probe-restart-loop",
    about="The kubelet keeps killing a container because its liveness or startup probe fails.",
    evidence="The kubelet's Killing and Unhealthy events, the probe's settings, and how long a run lasts.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=25,
)
_WRONG_PROBE_HOLD = timedelta(minutes=2)
_DENIED = re.compile(r"User \S+ cannot \w+ ")


def probe_finding(loop: Loop, kills: Sequence[ProbeKill]) -> Finding:
    """`kills` has one entry per container."""
    kill = next(each for each in kills if each.member is loop.lead)
    excerpts = last_words(loop.view, kill.member)
    failing = failing_dependencies(loop, kill.member)
    title, cause, advice = _obstacle(loop, kill, failing) or _story(loop, kill)
    plans, no_fix = remedy_from(_plans, loop, kills, excerpts)
    if (failure := kill.failures.telling) and _prints_output(kill):
        output = (shorten(" ".join(probe_message(failure.message, kill.member.pod).split()), 500),)
        excerpts = (Excerpt(loop.subject.namespace, f"{kill.member.name} probe", output), *excerpts)
    event = kill.killing or kill.failure
    hindered = None if _misdirection(loop, kill) else obstacle_of(loop.view, kill.member)
    if hindered and not (hindered.culprits or ended_cut_off(loop, kill.member) or kill.before_ready):
        hindered = None
    if hindered and not failing and (hindered.culprits or ended_cut_off(loop, kill.member)):
        title, cause = f"{loop.subject.name} {hindered.words}", f"{cause}. {hindered.sentence}"
    verb = "being killed by" if kill.member.last else "failing"
    probably = "probably " if kill.inferred else ""
    return loop.finding(
        PROBE_RESTART_LOOP.name,
        title=title,
        summary=f"{loop.who} is {probably}{verb} its {kill.kind} probe{cause}.",
        began=event.first_seen if event else None,
        evidence=[*dependency_evidence(failing), *_evidence(kill)],
        dependencies=blame_on(failing),
        lacks=hindered.links if hindered else (),
        hold=_WRONG_PROBE_HOLD if _misdirection(loop, kill) else None,
        own_fault=bool(_misdirection(loop, kill)),
        excerpts=excerpts,
        advice=advice,
        plans=plans,
        no_fix=no_fix,
    )


def _plans(loop: Loop, kills: Sequence[ProbeKill], excerpts: Sequence[Excerpt]) -> tuple[Plan, ...]:
    if any(_obstacle(loop, each, failing_dependencies(loop, each.member)) for each in kills):
        raise NoFix("The probe only reports the fault, and more time cannot mend it.")
    if any(_DENIED.search(excerpt.lines[-1]) for excerpt in excerpts):
        raise NoFix("Its last run ended on a call that the API denied, which more time cannot help.")
    if any(_misdirection(loop, kill) for kill in kills):
        raise NoFix("More time cannot help a probe that checks the wrong thing.")
    template = template_of(loop)
    if down := named_in_settings_and_down(loop):
        raise NoFix(
            f"Its settings name {listing([each.ref for each in down])}, which has no working pod. Mend that first."
        )
    if loop.view.omits_nothing and any(kill.inferred for kill in kills):
        raise NoFix("No event confirms that the probe is the cause.")
    return probe_plans(template, kills)


def _misdirection(loop: Loop, kill: ProbeKill) -> str:
    return misdirection(kill, last_log(loop.view, kill.member))


def _obstacle(loop: Loop, kill: ProbeKill, failing: Sequence[Dependency]) -> tuple[str, str, str] | None:
    """The story, where the container's log shows why it cannot pass the probe."""
    name = loop.subject.name
    if _listens_on_loopback(loop, kill):
        advice = (
            "The kubelet probes the pod's address. If other pods may call this port, listen on 0.0.0.0. "
            "If it is private on purpose, probe it with a command instead."
        )
        return f"{name} listens only on localhost", ", because it listens only on localhost", advice
    if kill.failures.usual is Outcome.UNROUTABLE:
        advice = "Look at the network plugin on the pod's node."
        return f"The kubelet cannot reach {name}", ", because its node has no route to the pod", advice
    title = f"{name} cannot reach a dependency"
    if failing:
        down = listing(blame_on(failing))
        return (
            f"{name} cannot reach {failing[0].ref.name}",
            f" while it cannot reach {down}",
            f"Mend {down} first.",
        )
    hindered = obstacle_of(loop.view, kill.member)
    if hindered and (hindered.culprits or (hindered.error.trouble.answered and kill.before_ready)):
        return f"{name} {hindered.words}", "", hindered.advice
    if ended_cut_off(loop, kill.member) and not _misdirection(loop, kill):
        advice = "Check what its log says that it cannot reach, first."
        if kill.before_ready:
            advice += " If that is only slow to come up, add a startup probe."
        return title, " while it waits for something that it cannot reach", advice
    return None


def _listens_on_loopback(loop: Loop, kill: ProbeKill) -> bool:
    port = port_of(kill.probe, kill.member.container) if kill.probe else None
    if not (port and kill.failure and kill.refused and kill.while_starting):
        return False
    if re.search(LOOPBACK, kill.failure.message):
        return False  # the probe itself calls localhost
    announced = [line for line in last_log(loop.view, kill.member) if LISTENING.search(line)]
    # Some servers list the loopback address among all those that they listen on.
    on_port = [line for line in announced if re.search(rf":{re.escape(str(port))}\b", line)]
    return bool(on_port) and all(re.search(rf"{LOOPBACK_IP}:\d", line) for line in on_port)


def _story(loop: Loop, kill: ProbeKill) -> tuple[str, str, str]:
    name, container = loop.subject.name, kill.member.container
    if reason := _misdirection(loop, kill):
        advice = "Give the probe a port, protocol, path or command that the container really serves."
        verb = "is killed by" if kill.member.last else "has"
        return f"{name} {verb} a wrong probe", f", which looks wrong: {reason}", advice
    if kill.while_starting:
        advice = (
            "Give it longer to start, with a startup probe (startupProbe) that allows for its slowest start. "
            "If it never comes up, check that it listens on the pod's address and not only on localhost."
        )
        return f"{name} is killed while starting", " before it has finished starting", advice
    title, cause = f"{kill.kind.capitalize()} probe keeps restarting {name}", ""
    advice = (
        f"Raise the {kill.kind} probe's timeoutSeconds and failureThreshold, and keep dependencies out of it."
    )
    if kill.slow and kill.probe:
        cause = f", because its health check takes longer than the {kill.probe.timeout_seconds} s allowed"
        advice += " Any other probe that makes the same check needs the longer timeout too."
    if kill.refused:
        advice += " If it fails only while the container starts, add a startup probe (startupProbe)."
    if kill.kind == "liveness" and shares_probes(container):
        path = readiness_path(container, loop.view.tuning)
        advice += f" Move the readiness probe to {path}." if path else " Give readiness a check of its own."
        cause += ". Liveness and readiness share one check, so a slow dependency restarts it"
    return title, cause, advice


def _evidence(kill: ProbeKill) -> list[str]:
    events = (kill.killing, None if _prints_output(kill) else kill.failures.telling)
    lines = [
        f"{shorten(' '.join(without_commands(e.message).split()), 300)} (×{e.times})" for e in events if e
    ]
    if kill.inferred:
        lines.append(
            "No probe events are left, but its last run was stopped just when the probe would give up"
        )
    if kill.probe:
        lines.append(f"{kill.kind.capitalize()} probe: {described(kill.probe)}")
    limits = kill.member.container.resources.limits
    if limits and limits.cpu:
        lines.append(f"CPU limit {limits.cpu}; throttling slows both a start and a probe's answer")
    return lines


def _prints_output(kill: ProbeKill) -> bool:
    """A command's output, in the event, is the workload's own text."""
    return kill.probe is None or kill.probe.exec is not None
