"""Looks at every admission and conversion webhook."""

from collections.abc import Iterator

from bot.playbook import (
    API_SERVICE,
    CRD,
    EVENT,
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
    CustomResourceDefinition,
    Finding,
    Playbook,
    Ref,
    Trigger,
    View,
    WebhookConfiguration,
)
from playbooks.common.backends import BACKEND_KINDS
from playbooks.webhooks import admission, conversion, remove_webhook
from playbooks.webhooks.reporting import UNREACHABLE


def _has_webhooks(configuration: WebhookConfiguration) -> Ref | None:
    return configuration.ref if configuration.webhooks else None


def _converts(definition: CustomResourceDefinition) -> Ref | None:
    return definition.ref if definition.spec.conversion.client else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    owner = view.resolve(ref)
    if isinstance(owner, WebhookConfiguration):
        yield from admission.check(view, owner)
    elif isinstance(owner, CustomResourceDefinition):
        yield from conversion.check(view, owner)


PLAYBOOK = Playbook(
    "webhooks",
    (UNREACHABLE,),
    (
        Trigger(VALIDATING_WEBHOOKS, _has_webhooks),
        Trigger(MUTATING_WEBHOOKS, _has_webhooks),
        Trigger(CRD, _converts),
    ),
    _diagnose,
    reads=(API_SERVICE, EVENT, *BACKEND_KINDS),
    fixes=(remove_webhook.FIX,),
)
