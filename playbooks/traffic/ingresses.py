"""Ingresses that no controller takes up, or that their controller refuses."""

import re
from collections.abc import Iterator
from datetime import timedelta

from bot.playbook import (
    EVENT,
    POD,
    WORKLOAD_KINDS,
    Code,
    Event,
    Finding,
    Index,
    Link,
    Need,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    listing,
    shorten,
    troubled,
)
from playbooks.common.quoting import one_line
from playbooks.common.workloads import blame_for
from playbooks.traffic.objects import INGRESS, INGRESS_CLASS, Ingress
from playbooks.traffic.signs import is_leaving, last_warning, quote_event, start_among
from playbooks.traffic.targets import is_solver

REJECTED = Code(
    "ingress-rejected",
    about="An Ingress's controller refuses it, or keeps failing to apply it.",
    evidence="The controller's warning.",
    hold=timedelta(minutes=10),
    depth=45,
)
UNCLAIMED = Code(
    "ingress-class-missing",
    about="An Ingress has no address, and no class or one that does not exist. A missing address alone is no fault.",
    evidence="Its class, and the classes that exist.",
    hold=timedelta(minutes=10),
    depth=42,
)

# Of AWS's, Google's, Azure's and NGINX's controllers. Others write warnings on an Ingress too, such as cert-manager.
_REFUSALS = re.compile(
    r"Rejected|\w+WithError|Failed(?:Build|Deploy|Load|Apply)\w+|Sync|Translate|Invalid\w+|NoIngressMasterFound"
)
_LONGEST_RETRY = timedelta(minutes=20)
_PERSISTENT = timedelta(minutes=10)
_DEFAULT = "ingressclass.kubernetes.io/is-default-class"
# These serve an Ingress that names no class, and need not give it an address.
_TAKES_ANY = re.compile(r"traefik|contour|haproxy|openshift")
_BUILT_INTO_GKE = ("gce", "gce-internal")

_SERVED = Index(INGRESS, lambda ingress: [ingress.class_name, None] if ingress.status.addresses else [])
_FAILING_CONTROLLERS = Index(
    POD, lambda pod: [True] if re.search("ingress|traefik", pod.name) and not pod.ready else [], only=troubled
)


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    ingress = view.get(INGRESS, ref.name, ref.namespace)
    if not ingress or is_solver(ingress):
        return
    refusal = _refusal(view, ingress)
    if (ingress.status.addresses and not refusal) or is_leaving(view, ingress):
        return
    if refusal:
        yield _rejected(view, ingress, refusal)
    elif why := _without_class(view, ingress):
        yield _unclaimed(view, ingress, why)


def _refusal(view: View, ingress: Ingress) -> Event | None:
    reasons = tuple(each.reason for each in view.events(ingress) if _REFUSALS.fullmatch(each.reason))
    event = last_warning(view, ingress, reasons) if reasons else None
    if event is None or not ingress.status.addresses:
        return event
    # A later success is a Normal event, which is not kept, so it takes a warning that keeps coming.
    first, last = event.first_seen, event.last_seen
    lasting = first and last and last - first >= _PERSISTENT and event.times >= 3
    return event if lasting and view.within(last, _LONGEST_RETRY) else None


def _without_class(view: View, ingress: Ingress) -> str:
    name = ingress.class_name
    if ingress.status.load_balancer is None and not view.omits_nothing and not view.list(INGRESS_CLASS):
        return ""
    if not view.sees(INGRESS_CLASS) or view.get(INGRESS_CLASS, name) or view.lookup(_SERVED, name):
        return ""
    if ingress.spec.ingress_class_name:
        return f"its IngressClass {name} does not exist"
    classes = view.list(INGRESS_CLASS)
    if name:
        # The annotation is matched against a controller's own flag, and needs no IngressClass.
        others_work = bool(classes) and view.lookup(_SERVED, None) and name not in _BUILT_INTO_GKE
        return f"its annotation names the class {name}, which no controller serves" if others_work else ""
    if not classes or any(_TAKES_ANY.search(each.spec.controller) for each in classes):
        return ""
    if not any(each.metadata.annotations.get(_DEFAULT) == "true" for each in classes):
        return "it has no ingressClassName, and no IngressClass is the default"
    if view.lookup(_SERVED, None):
        return "it has no ingressClassName, and the default is only given to new Ingresses"
    return ""


def _unclaimed(view: View, ingress: Ingress, why: str) -> Finding:
    name, classes = ingress.class_name, [each.name for each in view.list(INGRESS_CLASS)]
    return Finding(
        code=UNCLAIMED.name,
        subject=ingress.ref,
        severity="warning",
        title=f"Ingress {ingress.name} has " + ("a class that does not exist" if name else "no class"),
        summary=f"No controller serves {ingress.ref}: {why}.",
        since=start_among(view, ingress),
        evidence=(
            "It has no address",
            f"The cluster has IngressClass {listing(classes)}"
            if classes
            else "The cluster has no IngressClass",
        ),
        commands=(commands.get(view, ingress.ref), commands.command(view, "get", "ingressclasses")),
        advice="Set spec.ingressClassName to the class that is meant, or install its controller. Mind that one class "
        "may be public and another internal, and that a default class applies to everybody's new Ingresses.",
        no_fix="The class decides who can reach the application.",
        blames=() if classes else blame_for(view, view.lookup(_FAILING_CONTROLLERS, True)),
        shares=(Link(Need("ingress-class", name), "It lacks a class in the same way."),),
    )


def _rejected(view: View, ingress: Ingress, event: Event) -> Finding:
    said = one_line(event.message)
    served = bool(ingress.status.addresses)
    return Finding(
        code=REJECTED.name,
        subject=ingress.ref,
        severity="warning",
        title=f"Ingress {ingress.name} is refused by its controller",
        summary=f"The controller cannot apply {ingress.ref}: {shorten(said, 240).rstrip('.')}.",
        since=event.first_seen,
        evidence=(
            quote_event(event),
            "Its earlier rules may still be served" if served else "It has no address",
        ),
        commands=(commands.describe(view, ingress.ref),),
        advice="Mend what the message names. Do not recreate the Ingress: its load balancer and address may go with it.",
        no_fix="The message names settings or cloud resources that only their owner can judge.",
        shares=(
            Link(
                Need("ingress-error", re.sub(r"[\w-]*\d[\w-]*", "", said)), "It fails with the same message."
            ),
        ),
    )


PLAYBOOK = Playbook(
    "ingresses",
    (REJECTED, UNCLAIMED),
    (
        Trigger(INGRESS, lambda ingress: None if ingress.status.addresses else ingress.ref),
        Trigger(
            EVENT,
            lambda event: (
                INGRESS.ref(about.name, about.namespace)
                if (about := event.involved_object).kind == "Ingress"
                else None
            ),
        ),
    ),
    _diagnose,
    reads=(INGRESS_CLASS, *WORKLOAD_KINDS),
)
