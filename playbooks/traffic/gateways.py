"""Gateways that are not accepted or programmed, or have a listener that is not."""

from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    DEPLOYMENT,
    SERVICE,
    Code,
    Condition,
    Finding,
    Index,
    Link,
    Need,
    Object,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    latest,
    listing,
    shorten,
    working,
)
from playbooks.common.quoting import one_line, quote
from playbooks.traffic import gateway_routes
from playbooks.traffic.objects import GATEWAY, GATEWAY_CLASS, GATEWAY_ROUTES, Gateway, GatewayRoute
from playbooks.traffic.signs import is_leaving

NOT_READY = Code(
    "gateway-not-ready",
    about="A Gateway has no controller, is not accepted or programmed, or has a listener that is not.",
    evidence="Its class, and its own and its listeners' conditions.",
    hold=timedelta(minutes=10),
    depth=45,
)

_MUST_HOLD = ("ResolvedRefs", "Accepted", "Programmed")  # the most telling first
_OWNER_LABELS = ("gateway.networking.k8s.io/gateway-name", "gateway.envoyproxy.io/owning-gateway-name")


def _gateway_of(obj: Object) -> list[tuple[str, str]]:
    labels = obj.metadata.labels
    namespace = labels.get("gateway.envoyproxy.io/owning-gateway-namespace", obj.namespace)
    return list({(namespace, labels[key]) for key in _OWNER_LABELS if key in labels})


_DEPLOYMENTS, _SERVICES = Index(DEPLOYMENT, _gateway_of), Index(SERVICE, _gateway_of)


def _complaints(gateway: Gateway) -> list[tuple[str, Condition]]:
    """By listener, and then under "" those of the whole."""
    status = gateway.status
    found = [(each.name, c) for each in status.listeners if (c := each.condition("Conflicted")).true]
    for type in _MUST_HOLD:
        found += [(each.name, c) for each in status.listeners if (c := each.condition(type)).false]
        found += [("", c)] if (c := status.condition(type)).false else []
    # Every Gateway is born with this, until a controller writes to it.
    waiting = status.condition("Accepted")
    return found or ([("", waiting)] if waiting.status == "Unknown" else [])


def _check(view: View, gateway: Gateway) -> Iterator[Finding]:
    if not (complaints := _complaints(gateway)):
        return
    # A listener that merely waits says less than the Gateway does.
    listener, first = min(complaints, key=lambda each: bool(each[0]) and each[1].reason == "Pending")
    class_name, key = gateway.spec.gateway_class_name, (gateway.namespace, gateway.name)
    why = shorten(one_line(first.message), 240).rstrip(".") or first.reason
    advice = "Mend what the message names. Do not recreate the Gateway: its address may go with it."
    untouched = first.status == "Unknown"
    if untouched:
        why = f"no controller has taken up its GatewayClass {class_name}"
        advice = "Check the class's name, and that its controller is installed and running."
        if view.missing(GATEWAY_CLASS, class_name):
            classes = listing(each.name for each in view.list(GATEWAY_CLASS)) or "none"
            why = f"its GatewayClass {class_name} does not exist; the cluster has {classes}"
    parts = (
        (*view.lookup(_SERVICES, key), *view.lookup(_DEPLOYMENTS, key)) if first.type == "Programmed" else ()
    )
    yield Finding(
        code=NOT_READY.name,
        subject=gateway.ref,
        severity="warning",
        title=f"Gateway {gateway.name} "
        + (f"cannot serve listener {listener}" if listener else "is not serving"),
        summary=f"{f'Listener {listener} of ' * bool(listener)}{gateway.ref} does not serve: {why}.",
        since=latest((first.last_transition_time, gateway.metadata.creation_timestamp)),
        evidence=tuple(f"{f'Listener {name}: ' * bool(name)}{quote(each)}" for name, each in complaints[:5]),
        commands=(commands.describe(view, gateway.ref),),
        advice=advice,
        no_fix="Its class, addresses and certificates are for its owner to choose.",
        lacks=tuple(
            _certificates(gateway, {name for name, c in complaints if c.reason == "InvalidCertificateRef"})
        ),
        blames=(GATEWAY_CLASS.ref(class_name), *(each.ref for each in parts)),
        shares=(Link(Need("gateway-class", class_name), "It waits for the same controller."),)
        if untouched
        else (),
    )


def _certificates(gateway: Gateway, listeners: set[str]) -> Iterator[Link]:
    for listener in gateway.spec.listeners:
        for each in listener.tls.certificate_refs if listener.name in listeners else ():
            secret = Ref("Secret", each.namespace or gateway.namespace, each.name)
            yield Link(working(secret), f"Its listener {listener.name} needs {secret}.")


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    found = view.resolve(ref)
    if isinstance(found, Gateway) and not is_leaving(view, found):
        yield from _check(view, found)
    elif isinstance(found, GatewayRoute) and not is_leaving(view, found):
        yield from gateway_routes.check(view, found)


PLAYBOOK = Playbook(
    "gateways",
    (NOT_READY, gateway_routes.REJECTED),
    (
        Trigger(GATEWAY, lambda gateway: gateway.ref if _complaints(gateway) else None),
        *(Trigger(kind, lambda route: route.ref) for kind in GATEWAY_ROUTES),
    ),
    _diagnose,
    reads=(GATEWAY_CLASS, SERVICE, DEPLOYMENT),
)
