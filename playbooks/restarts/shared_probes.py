"""Liveness and readiness probes that make the same check: harmless until a dependency is slow."""

from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import Code, Container, Finding, Playbook, Ref, Trigger, View, Workload, commands
from playbooks.common.probes import described, readiness_path, shares_probes, tolerance
from playbooks.restarts.template import PATCHABLE

PROBE_SHARED = Code(
    "probe-shared",
    about="One check serves as liveness and readiness probe, and under a minute of failure causes a restart.",
    evidence="Both probes' settings, and the image's own readiness path where it is known.",
    hold=timedelta(0),
    depth=90,
)
_SAFE_TOLERANCE = 60  # seconds


def _at_risk(workload: Workload) -> Iterator[Container]:
    spec = workload.template.spec
    for container in spec.containers + spec.init_containers:
        live = container.liveness_probe
        if live and tolerance(live) < _SAFE_TOLERANCE and shares_probes(container):
            yield container


def _select(workload: Workload) -> Ref | None:
    return workload.ref if workload.spec.replicas and any(_at_risk(workload)) else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    workload = view.resolve(ref)
    if not isinstance(workload, Workload):
        return
    for container in _at_risk(workload):
        path = readiness_path(container, view.tuning)
        if path is None and ref.namespace.startswith("openshift-"):
            continue  # the release sets these probes, and there is nothing better to point to
        probes = {"Liveness": container.liveness_probe, "Readiness": container.readiness_probe}
        yield Finding(
            code=PROBE_SHARED.name,
            subject=ref,
            severity="info",
            title=f"{ref.name} uses one check for both probes",
            summary=(
                f"Container {container.name} of {ref} uses one check for liveness and readiness, "
                "so what should only take it out of service also restarts it."
            ),
            since=workload.metadata.creation_timestamp,
            evidence=tuple(f"{kind} probe: {described(probe)}" for kind, probe in probes.items() if probe),
            commands=(commands.get(view, ref),),
            advice=(
                f"{f'Move the readiness probe to {path}' if path else 'Give readiness a check of its own'}, "
                "and keep dependencies out of the liveness check."
            ),
            no_fix="A patch would replace every pod, which this alone does not justify.",
        )
        return


SHARED_PROBES = Playbook(
    "shared-probes",
    codes=(PROBE_SHARED,),
    triggers=tuple(Trigger(kind, _select) for kind in PATCHABLE),
    diagnose=_diagnose,
)
