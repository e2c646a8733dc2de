"""A broker that the catalog cannot use, and the broker that stands behind an instance."""

import re

from bot.playbook import Code, Condition, Finding, Index, Ref, ServiceReference, View, commands
from playbooks.catalog.objects import BROKER, CLASS, CLUSTER_BROKER, CLUSTER_CLASS, Broker, Instance
from playbooks.common.backends import Backend, backend_of
from playbooks.common.quoting import quote

BROKER_NOT_READY = Code(
    "catalog-broker-not-ready",
    about="Service Catalog cannot fetch a broker's catalog, or its calls do not reach the broker.",
    evidence="The broker's conditions, its instances' errors, and the pods behind its Service.",
    depth=47,
)

_IN_CLUSTER = re.compile(r"(https?)://([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\.cluster\.local)?(?::(\d+))?(?:/|$)")
_NAMED_BROKER = re.compile(r'ServiceBroker "(?:[^"/]+/)?([^"/]+)"')
_CLUSTER_CLASSES = Index(CLUSTER_CLASS, lambda each: [each.spec.external_name])
_CLASSES = Index(CLASS, lambda each: [each.spec.external_name])
_ADVICE = {
    r"x509: ": "Compare the broker's certificate with its spec.caBundle.",
    r"(?i)Status: 40[13]|auth credentials|unauthorized": "Check the Secret in its spec.authInfo.",
    r"ErrorSyncingCatalog": "The broker answers, but its catalog is refused. Look for a clash of names or ids.",
}


def broker_finding(view: View, broker: Broker, trouble: Condition, witness: Ref | None = None) -> Finding:
    """A `witness` is an instance or binding whose `trouble` shows what the broker's own status does not."""
    backend = _backend(view, broker)
    failing = backend if backend and backend.state not in ("serving", "unknown") else None
    said = quote(trouble)
    state = "is marked Ready, but calls do not reach it" if witness else "is not ready"
    return Finding(
        code=BROKER_NOT_READY.name,
        subject=broker.ref,
        severity="warning",
        title=f"Service broker {broker.name} is {'unreachable' if witness else 'not ready'}",
        summary=f"{broker.ref} {state}. Its services keep running, but may not be created, bound or removed.",
        since=trouble.last_transition_time,
        evidence=(
            f"{witness}: {said}" if witness else said,
            *(failing.evidence if failing else ()),
            *([f"Its URL is {broker.spec.url}"] if broker.spec.url else []),
        ),
        commands=(commands.describe(view, broker.ref),),
        advice=next(
            (advice for pattern, advice in _ADVICE.items() if re.search(pattern, said)),
            "Check that the broker runs and answers at its URL.",
        ),
        no_fix="The fault lies with the broker or its settings. Removing it would strand its instances.",
        blames=failing.blames if failing else (),
    )


def broker_of(view: View, instance: Instance) -> Ref | None:
    spec, namespace = instance.spec, instance.namespace
    name = spec.service_class_ref.name or spec.service_class_name
    if name or spec.service_class_external_name:
        kind = BROKER
        classes = [view.get(CLASS, name, namespace)]
        classes += [] if name else view.lookup(_CLASSES, spec.service_class_external_name, namespace)
    else:
        kind, name = CLUSTER_BROKER, spec.cluster_service_class_ref.name or spec.cluster_service_class_name
        classes = [view.get(CLUSTER_CLASS, name)]
        classes += [] if name else view.lookup(_CLUSTER_CLASSES, spec.cluster_service_class_external_name)
    if found := next(filter(None, classes), None):
        return kind.ref(found.spec.service_broker_name or found.spec.cluster_service_broker_name, namespace)
    if named := _NAMED_BROKER.search(instance.status.condition("Ready").message):
        return kind.ref(named[1], namespace)
    # A broker that was never reached has no classes.
    brokers = view.list(kind, namespace if kind is BROKER else None)
    return brokers[0].ref if len(brokers) == 1 else None


def _backend(view: View, broker: Broker) -> Backend | None:
    if not (found := _IN_CLUSTER.match(broker.spec.url)):
        return None
    scheme, name, namespace, port = found.groups()
    number = int(port or (443 if scheme == "https" else 80))
    return backend_of(view, ServiceReference(name=name, namespace=namespace, port=number), broker)
