"""A container that the kubelet keeps killing for a failed probe."""

import re
from collections.abc import Sequence
from datetime import timedelta

from bot.diagnosis.interface import Code
from bot.model.findings import Excerpt, Finding
from bot.model.plans import Plan
from bot.model.words import shorten
from playbooks.restarts.last_words import last_words
from playbooks.restarts.loop import Loop
from playbooks.restarts.probe_fixes import probe_plans
from playbooks.restarts.probe_kills import ProbeKill
from playbooks.restarts.probes import described, readiness_path, shares_probes
from playbooks.restarts.template import NoFix, template_of

PROBE_RESTART_LOOP = Code(
    "probe-restart-loop",
    about="The kubelet keeps killing a container because its liveness or startup probe fails.",
    evidence="The kubelet's Killing and Unhealthy events, the probe's settings, and how long a run lasts.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=25,
)
_DENIED = re.compile(r"User \S+ cannot \w+ ")


def probe_finding(loop: Loop, kills: Sequence[ProbeKill]) -> Finding:
    """`kills` has one entry per container."""
    kill = next(each for each in kills if each.member is loop.lead)
    title, cause, advice = _story(loop, kill)
    excerpts = last_words(loop.view, kill.member)
    plans: tuple[Plan, ...] = ()
    no_fix = ""
    try:
        plans = _plans(loop, kills, excerpts)
    except NoFix as refusal:
        no_fix = str(refusal)
    if kill.failure and _prints_output(kill):
        output = (shorten(" ".join(kill.failure.message.split()), 500),)
        excerpts = (Excerpt(loop.subject.namespace, f"{kill.member.name} probe", output), *excerpts)
    event = kill.killing or kill.failure
    probably = "probably " if kill.inferred else ""
    return loop.finding(
        PROBE_RESTART_LOOP.name,
        title=title,
        summary=f"{loop.who} is {probably}being killed by its {kill.kind} probe{cause}.",
        began=event.first_seen if event else None,
        evidence=_evidence(kill),
        excerpts=excerpts,
        advice=advice,
        plans=plans,
        no_fix=no_fix,
    )


def _plans(loop: Loop, kills: Sequence[ProbeKill], excerpts: Sequence[Excerpt]) -> tuple[Plan, ...]:
    if any(_DENIED.search(excerpt.lines[-1]) for excerpt in excerpts):
        raise NoFix("Its last run ended on a call that the API denied, which more time cannot help.")
    if any(kill.misdirected for kill in kills):
        raise NoFix("More time cannot help a probe that checks the wrong thing.")
    template = template_of(loop)
    if loop.view.live and any(kill.inferred for kill in kills):
        raise NoFix("No event confirms that the probe is the cause.")
    return probe_plans(template, kills)


def _story(loop: Loop, kill: ProbeKill) -> tuple[str, str, str]:
    name, container = loop.subject.name, kill.member.container
    if reason := kill.misdirected:
        advice = "Point the probe at a port, path or command that the container really serves."
        return f"{name} is killed by a wrong probe", f", which looks wrong: {reason}", advice
    if kill.while_starting:
        advice = (
            "Give it longer to start, with a startup probe (startupProbe) that allows for its slowest start. "
            "If it never comes up, check that it listens on the pod's address and not only on localhost."
        )
        return f"{name} is killed while starting", " before it has finished starting", advice
    advice = (
        "Raise the liveness probe's timeoutSeconds and failureThreshold, and keep dependencies out of it."
    )
    if kill.refused:
        advice += " If it fails only while the container starts, add a startup probe (startupProbe)."
    if not shares_probes(container):
        return f"Liveness probe keeps restarting {name}", "", advice
    path = readiness_path(container, loop.view.tuning)
    advice += f" Move the readiness probe to {path}." if path else " Give readiness a check of its own."
    cause = ". Liveness and readiness share one check, so a slow dependency restarts it"
    return f"Liveness probe keeps restarting {name}", cause, advice


def _evidence(kill: ProbeKill) -> list[str]:
    events = (kill.killing, None if _prints_output(kill) else kill.failure)
    lines = [f"{shorten(' '.join(e.message.split()), 300)} (×{e.times})" for e in events if e]
    if kill.inferred:
        lines.append("No events are left, but its last run was stopped just when the probe would give up")
    if kill.probe:
        lines.append(f"{kill.kind.capitalize()} probe: {described(kill.probe)}")
    limits = kill.member.container.resources.limits
    if limits and limits.cpu:
        lines.append(f"CPU limit {limits.cpu}; throttling slows both a start and a probe's answer")
    return lines


def _prints_output(kill: ProbeKill) -> bool:
    """A command's output, in the event, is the workload's own text."""
    return kill.probe is None or kill.probe.exec is not None
