"""Turns a cause into a finding."""

from collections.abc import Sequence
from datetime import datetime

from bot.playbook import (
    APIService,
    Finding,
    Namespace,
    Remedy,
    Severity,
    Unknown,
    View,
    commands,
    count,
    listing,
    remedy_from,
)
from playbooks.apiservices import restart_backends
from playbooks.apiservices.causes import ApiFault, checked_status
from playbooks.common.backends import Backend, same_backend, upgrade_hold
from playbooks.common.backends_calls import aggregated_apis, group_version, unavailable


def finding(
    view: View,
    api: APIService,
    backend: Backend,
    cause: ApiFault,
    *,
    code: str,
    severity: Severity,
    since: datetime | None,
    evidence: Sequence[str],
    blocked: Sequence[Namespace],
) -> Finding:
    first = _first_on_same_service(view, api)
    remedy = (
        cause.remedy if isinstance(cause.remedy, Remedy) else remedy_from(cause.remedy, view, api, backend)
    )
    if first and cause.remedy is restart_backends.offer and _answers_server_errors(view, first):
        remedy = Remedy(no_fix=f"It shares its pods with {first.ref}, and is mended with it.")
    title, summary = f"{cause.headline}: {group_version(api.name)}", f"{api.ref} {cause.what}."
    if blocked:
        title = f"{cause.headline} blocks {count(len(blocked), 'namespace')}"
        summary += f" It keeps {listing(each.name for each in blocked)} from being deleted."
    looks = [
        commands.get(view, api.ref),
        commands.command(view, "get", "--raw", f"/apis/{group_version(api.name)}"),
    ]
    if backend.ref.namespace:
        looks.append(
            commands.command(view, "get", "service,endpointslice,pod", namespace=backend.ref.namespace)
        )
    return Finding(
        code=code,
        subject=api.ref,
        severity=severity,
        title=title,
        summary=summary,
        since=since,
        evidence=(*evidence, *cause.evidence, *backend.evidence),
        commands=tuple(looks),
        advice=cause.advice,
        no_fix=remedy.no_fix,
        plans=remedy.plans,
        blames=backend.blames,
        shares=(same_backend(view, backend),) if api.spec.service else (),
        hold=upgrade_hold(view, backend),
    )


def _first_on_same_service(view: View, api: APIService) -> APIService | None:
    """One backend often serves many APIs, and is restarted for only one of them."""
    if api.spec.service is None:
        return None
    siblings = [each for each in aggregated_apis(view) if each.spec.service == api.spec.service]
    first = min(siblings, key=lambda each: (not unavailable(each), each.name))
    return None if first.name == api.name else first


def _answers_server_errors(view: View, api: APIService) -> bool:
    if unavailable(api):
        return (checked_status(api) or 0) >= 500
    answer = view.probe(api)
    return not isinstance(answer, Unknown) and answer.status >= 500
