"""Admission webhooks that the API server cannot call."""

from collections.abc import Iterator

from bot.playbook import (
    NAMESPACE,
    SEVERITY_ORDER,
    Finding,
    Remedy,
    Severity,
    View,
    Webhook,
    WebhookConfiguration,
    listing,
    remedy_from,
)
from playbooks.webhooks import deadlock, remove_webhook
from playbooks.webhooks.calls import Outage, outage_of
from playbooks.webhooks.reporting import finding


def check(view: View, configuration: WebhookConfiguration) -> Iterator[Finding]:
    broken = [
        (_severity(view, hook, outage), hook, outage)
        for hook in configuration.webhooks
        if (outage := outage_of(view, configuration, hook.name, hook.client_config))
    ]
    if not broken:
        return
    broken.sort(key=lambda each: (SEVERITY_ORDER[each[0]], not each[2].reports, not each[2].gone))
    severity, hook, outage = broken[0]
    outages = [each[2] for each in broken]
    scope = _scope(hook)
    if severity != "info":
        effect = f"The API server refuses {scope}."
    elif hook.failure_policy == "Ignore":
        effect = "Its failures are ignored, so requests pass unchecked."
    else:
        effect = "No request matches it at present."
    backend = outage.backend
    refusing = deadlock.refusing_own_pods(view, backend) if backend and backend.state == "down" else []
    yield finding(
        view,
        configuration,
        outages,
        severity=severity,
        title=f"{'Leftover webhook' if outage.gone else 'Cannot call webhook'} {configuration.name}",
        summary=f"Webhook {hook.name} of {configuration.ref} {outage.what}. {effect}",
        evidence=[
            f"failurePolicy is {hook.failure_policy}, for {scope}",
            *([f"Also failing: {listing(each.name for each in outages[1:])}"] if outages[1:] else []),
            *([f"Its own backend's pods are refused, by {listing(refusing, 3)}"] if refusing else []),
        ],
        advice=deadlock.way_out(backend, refusing) if backend and refusing else outage.advice,
        remedy=Remedy()
        if severity == "info"
        else remedy_from(remove_webhook.offer, view, configuration, outages),
    )


def _severity(view: View, hook: Webhook, outage: Outage) -> Severity:
    if not outage.reports and (hook.failure_policy == "Ignore" or not _ever_called(view, hook)):
        return "info"
    if hook.failure_policy == "Ignore" and all(report.last for report in outage.reports):
        return "info"
    return "critical" if deadlock.stops_pods(hook) else "warning"


def _ever_called(view: View, hook: Webhook) -> bool:
    selector = hook.namespace_selector
    if not selector or not (selector.match_labels or selector.match_expressions):
        return bool(hook.rules)
    known = view.proves_absence(NAMESPACE)
    return bool(hook.rules) and (
        not known or any(selector.matches(n.metadata.labels) for n in view.list(NAMESPACE))
    )


def _scope(hook: Webhook) -> str:
    operations = sorted({operation for rule in hook.rules for operation in rule.operations})
    resources = sorted({resource for rule in hook.rules for resource in rule.resources})
    verbs = "every write" if "*" in operations or not operations else listing(operations)
    return f"{verbs} of {'any resource in its groups' if {'*', '*/*'} & set(resources) else listing(resources, 4)}"
