"""Patches that stop a probe from killing a working container. Values follow from the template alone."""

from collections.abc import Sequence

from bot.diagnosis.interface import Fix
from bot.model.checks import Unknown
from bot.model.objects.pods import Probe
from bot.model.plans import Change, Plan
from playbooks.restarts.probe_kills import ProbeKill
from playbooks.restarts.probes import readiness_path, shares_probes, tolerance
from playbooks.restarts.template import ALREADY_CHANGED, NoFix, Template, change, container_writes, list_name

_LIVENESS_TIMING = ("livenessProbe/timeoutSeconds", "livenessProbe/failureThreshold")
BUMP_PROBE = Fix(
    "bump-probe",
    about="Doubles the timeout and the failure threshold of the probe that kills the container.",
    writes=container_writes(
        *_LIVENESS_TIMING, "startupProbe/timeoutSeconds", "startupProbe/failureThreshold"
    ),
)
ADD_STARTUP_PROBE = Fix(
    "add-startup-probe",
    about="Adds a startup probe that makes the liveness probe's check and allows at least five minutes.",
    writes=container_writes("startupProbe"),
)
SPLIT_PROBES = Fix(
    "split-probes",
    about="Moves the readiness probe to the image's own readiness path, and relaxes the liveness probe.",
    writes=container_writes("readinessProbe/httpGet/path", *_LIVENESS_TIMING),
)

_LONGEST_TOLERANCE = {"liveness": 300, "startup": 1800}  # seconds; past these, waiting only hides a hang
_LONGEST_TIMEOUT = 30
_HANDLERS = ("httpGet", "tcpSocket", "grpc", "exec")
_REALLY_UNHEALTHY = "The container is really unhealthy. Undo this, and read its log from just before a kill."


def probe_plans(template: Template, kills: Sequence[ProbeKill]) -> tuple[Plan, ...]:
    """Best first. `kills` has one entry per container."""
    if not all(kill.kind == "liveness" and kill.while_starting for kill in kills):
        return (_bump(template, kills), *_split(template, kills))
    startup = _add_startup(template, kills)
    if all(
        kill.refused or tolerance(_declared(template, kill)) >= _LONGEST_TOLERANCE["liveness"]
        for kill in kills
    ):
        return (startup,)
    return (startup, _bump(template, kills), *_split(template, kills))


def _bump(template: Template, kills: Sequence[ProbeKill]) -> Plan:
    return template.plan(
        BUMP_PROBE,
        f"Relax the {' and '.join(sorted({kill.kind for kill in kills}))} probe",
        [each for kill in kills for each in _relaxed(template, kill)],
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
        startup = {
            **{key: source[key] for key in _HANDLERS if key in source},
            "timeoutSeconds": max(5, probe.timeout_seconds),
            "periodSeconds": 10,
            "successThreshold": 1,
            "failureThreshold": allowance // 10,
        }
        changes.append(change(kill.member, "startupProbe", None, startup))
    return template.plan(
        ADD_STARTUP_PROBE,
        "Add a startup probe",
        changes,
        "A new pod gets no traffic until the liveness probe's check has passed once.",
        if_ineffective="It does not come up even with time. Undo this, and see in its log what it waits for.",
    )


def _relaxed(template: Template, kill: ProbeKill) -> list[Change]:
    probe = _declared(template, kill)
    if tolerance(probe) >= _LONGEST_TOLERANCE[kill.kind]:
        raise NoFix(f"The {kill.kind} probe already tolerates {tolerance(probe)} s of failure.")
    timeout = min(max(2 * probe.timeout_seconds, 5), _LONGEST_TIMEOUT)
    least = 300 // max(probe.period_seconds, 1) if kill.kind == "startup" else 3
    values = (
        ("timeoutSeconds", probe.timeout_seconds, timeout),
        ("failureThreshold", probe.failure_threshold, max(2 * probe.failure_threshold, least)),
    )
    return [
        change(kill.member, f"{kill.kind}Probe/{name}", old, new) for name, old, new in values if new > old
    ]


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
