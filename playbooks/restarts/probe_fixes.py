"""Patches that stop a probe from killing a working container. Values follow from the template alone."""

from collections.abc import Sequence

from bot.playbook import Change, Fix, NoFix, Plan, Probe, Unknown, listing
from playbooks.common.probe_failures import Outcome
from playbooks.common.probes import readiness_path, same_check, shares_probes, tolerance
from playbooks.restarts.probe_kills import ProbeKill
from playbooks.restarts.template import ALREADY_CHANGED, Template, change, container_writes, list_name

_LIVENESS_TIMING = ("livenessProbe/timeoutSeconds", "livenessProbe/failureThreshold")
_READINESS_TIMEOUT = "readinessProbe/timeoutSeconds"
BUMP_PROBE = Fix(
    "bump-probe",
    about="Doubles the timeout and the failure threshold of the probe that kills the container. "
    "Other probes that would still time out get a longer timeout too.",
    writes=container_writes(
        *_LIVENESS_TIMING, "startupProbe/timeoutSeconds", "startupProbe/failureThreshold", _READINESS_TIMEOUT
    ),
)
ADD_STARTUP_PROBE = Fix(
    "add-startup-probe",
    about="Adds a startup probe that makes the liveness probe's check and allows at least five minutes. "
    "Probes that would still time out get a longer timeout.",
    writes=container_writes("startupProbe", "livenessProbe/timeoutSeconds", _READINESS_TIMEOUT),
)
SPLIT_PROBES = Fix(
    "split-probes",
    about="Moves the readiness probe to the image's own readiness path, and relaxes the liveness probe.",
    writes=container_writes("readinessProbe/httpGet/path", *_LIVENESS_TIMING, _READINESS_TIMEOUT),
)

_LONGEST_TOLERANCE = {"liveness": 300, "startup": 1800}  # seconds; past these, waiting only hides a hang
_LONGEST_TIMEOUT = 30
_HANDLERS = ("httpGet", "tcpSocket", "grpc", "exec")
_REALLY_UNHEALTHY = (
    "The check fails even with more time. Read the container's log from just before a kill: "
    "it may hang, wait for a dependency, or open its port long before it can answer."
)


def probe_plans(template: Template, kills: Sequence[ProbeKill]) -> tuple[Plan, ...]:
    """Best first. `kills` has one entry per container."""
    if not all(kill.kind == "liveness" and kill.while_starting for kill in kills):
        plans = (_bump(template, kills), *_split(template, kills))
        return (*plans, _add_startup(template, kills)) if all(map(_may_start_slowly, kills)) else plans
    startup = _add_startup(template, kills)
    if all(
        kill.refused or tolerance(_declared(template, kill)) >= _LONGEST_TOLERANCE["liveness"]
        for kill in kills
    ):
        return (startup,)
    return (startup, _bump(template, kills), *_split(template, kills))


def _may_start_slowly(kill: ProbeKill) -> bool:
    return kill.kind == "liveness" and kill.before_ready and kill.failures.often(Outcome.CLOSED)


def _bump(template: Template, kills: Sequence[ProbeKill]) -> Plan:
    changes = [each for kill in kills for each in _relaxed(template, kill)]
    kinds = sorted({each.path.split("/")[-2].removesuffix("Probe") for each in changes})
    return template.plan(
        BUMP_PROBE,
        f"Relax the {listing(kinds)} probe{'s' if kinds[1:] else ''}",
        changes,
        "A container that really hangs is restarted later than before.",
        if_ineffective=_REALLY_UNHEALTHY,
    )


def _split(template: Template, kills: Sequence[ProbeKill]) -> list[Plan]:
    changes = []
    for kill in kills:
        container = template.container(kill.member)
        path = readiness_path(container, template.loop.view.tuning)
        shared = container.readiness_probe.http_get if container.readiness_probe else None
        if kill.kind != "liveness" or not (path and shared and shares_probes(container)):
            return []
        # Readiness never restarts anything, so moving it alone would leave the kills as they are.
        changes += [change(kill.member, "readinessProbe/httpGet/path", shared.path or None, path)]
        changes += _relaxed(template, kill)
    plan = template.plan(
        SPLIT_PROBES,
        f"Move readiness to {changes[0].after} and relax liveness",
        changes,
        "If this version of the image lacks that path, new pods never become ready. Undo restores the old one.",
        if_ineffective=_REALLY_UNHEALTHY,
    )
    return [plan]


def _add_startup(template: Template, kills: Sequence[ProbeKill]) -> Plan:
    # The cache drops a probe's headers and host, and the copy needs them.
    whole = template.loop.view.whole(template.workload)
    if isinstance(whole, Unknown):
        raise NoFix(f"The bot cannot read the whole liveness probe to copy it: {whole.reason}.")
    changes = []
    for kill in kills:
        probe = _declared(template, kill)
        listed = whole["spec"]["template"]["spec"].get(list_name(kill.member), ())
        source = next((c.get("livenessProbe") for c in listed if c["name"] == kill.member.name), None)
        if not source:
            raise NoFix(ALREADY_CHANGED)
        allowance = max(300, 3 * (probe.initial_delay_seconds + tolerance(probe)))
        timed_out = kill.failures.often(Outcome.SLOW)
        timeout = _longer_timeout(probe) if timed_out else probe.timeout_seconds
        startup = {
            **{key: source[key] for key in _HANDLERS if key in source},
            "timeoutSeconds": max(5, timeout),
            "periodSeconds": 10,
            "successThreshold": 1,
            "failureThreshold": allowance // 10,
        }
        changes.append(change(kill.member, "startupProbe", None, startup))
        # The liveness probe takes over from the startup probe, and would time out as before.
        changes += _raised(kill, "livenessProbe/timeoutSeconds", probe.timeout_seconds, timeout)
        changes += _later_timeouts(template, kill, timeout if timed_out else 0)
    return template.plan(
        ADD_STARTUP_PROBE,
        "Add a startup probe",
        changes,
        "A new pod gets no traffic until the liveness probe's check has passed once.",
        if_ineffective="It does not come up even with time. See in its log what it waits for.",
    )


def _relaxed(template: Template, kill: ProbeKill) -> list[Change]:
    probe = _declared(template, kill)
    if tolerance(probe) >= _LONGEST_TOLERANCE[kill.kind]:
        raise NoFix(f"The {kill.kind} probe already tolerates {tolerance(probe)} s of failure.")
    timeout = _longer_timeout(probe)
    least = 300 // max(probe.period_seconds, 1) if kill.kind == "startup" else 3
    threshold = max(2 * probe.failure_threshold, least)
    # The kubelet drops events, so a failure of unknown kind may be a timeout.
    timed_out = kill.failures.often(Outcome.SLOW) or kill.failures.usual is None
    return [
        *_raised(kill, f"{kill.kind}Probe/timeoutSeconds", probe.timeout_seconds, timeout),
        *_raised(kill, f"{kill.kind}Probe/failureThreshold", probe.failure_threshold, threshold),
        *_later_timeouts(template, kill, timeout if timed_out else 0),
    ]


def _later_timeouts(template: Template, kill: ProbeKill, needed: int) -> list[Change]:
    """For the probes that a new pod must pass as well. `needed` is what a slow check now gets, or zero."""
    container, killer = template.container(kill.member), _declared(template, kill)
    later = {"readiness": container.readiness_probe}
    if kill.kind == "startup":
        later["liveness"] = container.liveness_probe
    changes = []
    for kind, probe in later.items():
        if probe is None:
            continue
        timeout = needed if same_check(killer, probe, container) else 0
        if kind == "readiness" and kill.readiness_failures.often(Outcome.SLOW):
            timeout = max(timeout, _longer_timeout(probe))
        changes += _raised(kill, f"{kind}Probe/timeoutSeconds", probe.timeout_seconds, timeout)
    return changes


def _longer_timeout(probe: Probe) -> int:
    return max(min(max(2 * probe.timeout_seconds, 5), _LONGEST_TIMEOUT), probe.timeout_seconds)


def _raised(kill: ProbeKill, field: str, old: int, new: int) -> list[Change]:
    return [change(kill.member, field, old, new)] if new > old else []


def _declared(template: Template, kill: ProbeKill) -> Probe:
    container = template.container(kill.member)
    probe = container.liveness_probe if kill.kind == "liveness" else container.startup_probe
    same_startup = bool(container.startup_probe) == bool(kill.member.container.startup_probe)
    if probe is None or kill.probe is None or not same_startup or _timing(probe) != _timing(kill.probe):
        raise NoFix(ALREADY_CHANGED)
    return probe


def _timing(probe: Probe) -> tuple[int, ...]:
    # Service meshes rewrite a pod's probe address, but not its timing.
    return probe.initial_delay_seconds, probe.timeout_seconds, probe.period_seconds, probe.failure_threshold
