"""The finding that admission and conversion webhooks share."""

from collections.abc import Sequence
from datetime import timedelta

from bot.playbook import Code, Finding, ManagedObject, Remedy, Severity, View, commands
from playbooks.common.backends import same_backend, upgrade_hold
from playbooks.webhooks.calls import HOLD, Outage

UNREACHABLE = Code(
    "webhook-unreachable",
    "The API server cannot call an admission or conversion webhook, so the requests that need it fail. "
    "Only info where failures are ignored or nothing needs the webhook.",
    "The webhook's Service, endpoints and workloads, and failed calls in events and conditions. A denial is no outage.",
    hold=HOLD,
    depth=45,
)


def finding(
    view: View,
    owner: ManagedObject,
    outages: Sequence[Outage],
    *,
    severity: Severity,
    title: str,
    summary: str,
    evidence: Sequence[str],
    advice: str,
    remedy: Remedy,
) -> Finding:
    backend, complained_of = outages[0].backend, any(outage.reports for outage in outages)
    looks = [commands.get(view, owner.ref)]
    if backend:
        looks.append(
            commands.command(view, "get", "service,endpointslice,pod", namespace=backend.ref.namespace)
        )
    lines = (*outages[0].evidence, *evidence, *(line for outage in outages[1:] for line in outage.evidence))
    return Finding(
        code=UNREACHABLE.name,
        subject=owner.ref,
        severity=severity,
        title=title,
        summary=summary,
        since=outages[0].since,
        evidence=tuple(dict.fromkeys(lines))[:10],
        commands=tuple(looks),
        advice=advice,
        no_fix=remedy.no_fix,
        plans=remedy.plans,
        blames=backend.blames if backend else (),
        shares=(same_backend(view, backend, rank=0 if complained_of else 1),) if backend else (),
        hold=timedelta(0) if severity == "info" else upgrade_hold(view, backend) if backend else None,
    )
