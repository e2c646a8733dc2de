"""Broken webhooks that stand between a controller, or the bot, and an object's finalizers."""

from collections.abc import Iterator, Sequence

from bot.playbook import CRD, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, ManagedObject, Namespace, View, Webhook
from playbooks.common.backends import Backend, backend_of
from playbooks.namespaces.blocker import Blocker
from playbooks.namespaces.finalizers import Hold

_BROKEN = ("gone", "no-service", "down", "wrong-port")


def broken(view: View, namespace: Namespace, holds: Sequence[Hold]) -> list[tuple[ManagedObject, Backend]]:
    """Removing a finalizer is an update, and the namespace's conditions say nothing when that is refused."""
    found = [
        (owner, backend) for owner, backend in _called(view, namespace, holds) if backend.state in _BROKEN
    ]
    return list({owner.ref: (owner, backend) for owner, backend in found}.values())


def blocker(owner: ManagedObject, backend: Backend) -> Blocker:
    return Blocker(
        f"the webhook of {owner.name}",
        f"No finalizer can be removed, because the webhook of {owner.ref} cannot be called for the update.",
        "Mend the webhook first. Remove an admission webhook only if its product was uninstalled, and never a CRD.",
        "The webhook would refuse the removal of a finalizer.",
        backend.evidence[:1],
        blames=(owner.ref,),
    )


def _called(
    view: View, namespace: Namespace, holds: Sequence[Hold]
) -> Iterator[tuple[ManagedObject, Backend]]:
    if not holds:
        return
    for kind in (VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS):
        for configuration in view.list(kind):
            for hook in configuration.webhooks:
                service = hook.client_config.service
                if service and any(_intercepts(hook, namespace, hold) for hold in holds):
                    yield configuration, backend_of(view, service, configuration)
    for name in sorted({name for hold in holds for name in hold.types}):
        definition = view.get(CRD, name)
        client = definition.spec.conversion.client if definition else None
        if definition and client and client.service and len(definition.spec.versions) > 1:
            yield definition, backend_of(view, client.service, definition)


def _intercepts(hook: Webhook, namespace: Namespace, hold: Hold) -> bool:
    labels = {"kubernetes.io/metadata.name": namespace.name, **namespace.metadata.labels}
    if hook.failure_policy == "Ignore" or (
        hook.namespace_selector and not hook.namespace_selector.matches(labels)
    ):
        return False
    selector = hook.object_selector
    if selector and hold.holders and not any(selector.matches(obj.metadata.labels) for obj in hold.holders):
        return False
    return any(
        {"UPDATE", "*"} & set(rule.operations)
        and {group, "*"} & set(rule.api_groups)
        and {plural, "*", "*/*"} & set(rule.resources)
        for rule in hook.rules
        for plural, _, group in (name.partition(".") for name in hold.types)
    )
