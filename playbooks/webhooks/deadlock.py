"""A webhook that refuses the very pods that would serve it."""

from bot.playbook import MUTATING_WEBHOOKS, NAMESPACE, VALIDATING_WEBHOOKS, Ref, View, Webhook, listing
from playbooks.common.backends import Backend
from playbooks.common.backends_absence import pod_sources_in
from playbooks.webhooks.reports import reports_on


def stops_pods(hook: Webhook) -> bool:
    return any(
        {"CREATE", "*"} & set(rule.operations)
        and {"", "*"} & set(rule.api_groups)
        and {"pods", "*", "*/*"} & set(rule.resources)
        for rule in hook.rules
    )


def refusing_own_pods(view: View, backend: Backend) -> list[Ref]:
    """Every configuration that calls this backend about its own pods: one is enough to keep it down."""
    wanted = backend.reference.namespace, backend.reference.name
    return [
        configuration.ref
        for kind in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS)
        for configuration in view.list(kind)
        if any(
            (service := hook.client_config.service)
            and (service.namespace, service.name) == wanted
            and _refuses(view, hook, backend)
            for hook in configuration.webhooks
        )
    ]


def way_out(backend: Backend, configurations: list[Ref]) -> str:
    return (
        f"Exempt namespace {backend.ref.namespace} with a namespaceSelector in {listing(configurations, 3)}, so "
        "that the backend's pods can be created. Until then, do not delete or restart any that it has left: "
        "no replacement can start."
    )


def _refuses(view: View, hook: Webhook, backend: Backend) -> bool:
    if hook.failure_policy == "Ignore" or not stops_pods(hook):
        return False
    home = backend.ref.namespace
    callers = (report.caller for report in reports_on(view, hook.name) if report.caller.namespace == home)
    if any(caller.name.startswith(workload.name) for caller in callers for workload in backend.workloads):
        return True
    # The bot does not evaluate match conditions, and they often hold just this exemption.
    return not hook.match_conditions and _selects(view, hook, backend)


def _selects(view: View, hook: Webhook, backend: Backend) -> bool:
    home = backend.ref.namespace
    namespace = view.get(NAMESPACE, home)
    labels = {"kubernetes.io/metadata.name": home, **(namespace.metadata.labels if namespace else {})}
    if hook.namespace_selector and not hook.namespace_selector.matches(labels):
        return False
    own = [source.labels for source in pod_sources_in(view, home) if source.owner in backend.workloads]
    return any(not hook.object_selector or hook.object_selector.matches(each) for each in own)
