"""Judges brokers, instances and bindings, but only while the catalog's API is up."""

from collections.abc import Iterator

from bot.playbook import API_SERVICE, Finding, Playbook, Ref, Trigger, View
from playbooks.catalog.brokers import BROKER_NOT_READY, broker_finding
from playbooks.catalog.objects import (
    BINDING,
    BROKER,
    CATALOG_KINDS,
    CLUSTER_BROKER,
    GROUP,
    INSTANCE,
    Binding,
    Broker,
    Instance,
    Reconciled,
)
from playbooks.catalog.services import (
    BINDING_NOT_READY,
    INSTANCE_NOT_READY,
    binding_findings,
    instance_findings,
)
from playbooks.common.backends import BACKEND_KINDS


def _select(obj: Reconciled) -> Ref | None:
    return obj.ref if obj.trouble else None


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    api = view.get(API_SERVICE, f"v1beta1.{GROUP}")
    if api and api.status.condition("Available").false:
        # As a gap, so that an open incident is not taken to have recovered.
        view.gap("the state of Service Catalog's brokers, instances and bindings", "its API is unavailable")
        return
    obj = view.resolve(ref)
    if isinstance(obj, Broker) and obj.trouble:
        yield broker_finding(view, obj, obj.trouble)
    elif isinstance(obj, Instance) and obj.trouble:
        yield from instance_findings(view, obj, obj.trouble)
    elif isinstance(obj, Binding) and obj.trouble:
        yield from binding_findings(view, obj, obj.trouble)


PLAYBOOK = Playbook(
    "service-catalog",
    (BROKER_NOT_READY, INSTANCE_NOT_READY, BINDING_NOT_READY),
    (
        Trigger(CLUSTER_BROKER, _select),
        Trigger(BROKER, _select),
        Trigger(INSTANCE, _select),
        Trigger(BINDING, _select),
    ),
    _diagnose,
    reads=(*CATALOG_KINDS, API_SERVICE, *BACKEND_KINDS),
)
