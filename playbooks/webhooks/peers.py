"""One backend often stands behind several webhooks and APIs. Their findings make one incident."""

from collections.abc import Iterable

from bot.playbook import (
    CRD,
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
    CustomResourceDefinition,
    Index,
    ManagedObject,
    Ref,
    ServiceReference,
    View,
    WebhookConfiguration,
)
from playbooks.common.backends import Backend, uninstalled
from playbooks.common.backends_calls import aggregated_apis, conversion_name
from playbooks.webhooks.reports import reports_on

_MOST_PEERS = 5


def _keys(references: Iterable[ServiceReference | None]) -> list[tuple[str, str]]:
    """Each Service, and with an empty name its namespace."""
    return [(each.namespace, name) for each in references if each for name in (each.name, "")]


def _conversion_keys(definition: CustomResourceDefinition) -> list[tuple[str, str]]:
    client = definition.spec.conversion.client
    return _keys([client.service]) if client else []


_CONFIGURATIONS: tuple[Index[WebhookConfiguration], ...] = tuple(
    Index(kind, lambda each: _keys(hook.client_config.service for hook in each.webhooks))
    for kind in (VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS)
)
_DEFINITIONS = Index(CRD, _conversion_keys)


def blames(view: View, owner: ManagedObject, backend: Backend) -> tuple[Ref, ...]:
    """The backend's own troubles, then its other users that rank ahead: first those that callers complain of."""
    key = (backend.reference.namespace, "" if uninstalled(view, backend) else backend.reference.name)
    apis = [api.ref for api in aggregated_apis(view) if key in _keys([api.spec.service])]
    users = [
        *(
            (each.ref, [hook.name for hook in each.webhooks])
            for i in _CONFIGURATIONS
            for each in view.lookup(i, key)
        ),
        *((each.ref, [conversion_name(each)]) for each in view.lookup(_DEFINITIONS, key)),
    ]
    ranked = [
        ref for ref, names in sorted(users, key=lambda user: not any(reports_on(view, n) for n in user[1]))
    ]
    ahead = ranked[: ranked.index(owner.ref)] if owner.ref in ranked else []
    return (*backend.blames, *apis, *ahead[:_MOST_PEERS])
