"""A Service whose selector picks no pod, and no workload that could make one."""

from collections.abc import Iterator

from bot.playbook import POD, Code, Finding, Link, Need, Service, Severity, View, commands, listing
from playbooks.common.backends_absence import state_of
from playbooks.common.workloads import blame_for
from playbooks.traffic.demand import Demand
from playbooks.traffic.near_misses import NearMiss, nearest, unselected
from playbooks.traffic.signs import HOLD, start_among

SELECTOR_MISMATCH = Code(
    "service-selector-mismatch",
    about="A Service's selector just misses a workload's pods. Only info where nothing shows that it is meant to serve.",
    evidence="The label that differs, the workload that it nearly matches, and what needs the Service.",
    hold=HOLD,
    depth=48,  # past the webhook or APIService that it serves, whose finding has the failed calls
)
WITHOUT_PODS = Code(
    "service-without-pods",
    about="A route or a failing client needs a Service that selects no pod and no workload.",
    evidence="The selector, and what needs the Service.",
    hold=HOLD,
    depth=48,
)


def check(view: View, service: Service, demand: Demand, surely_empty: bool) -> Finding | None:
    near = nearest(view, service)
    if near and not near.moving:
        return _mismatch(view, service, near, demand)
    return _without_pods(view, service, near, demand) if demand and (near or surely_empty) else None


def _selector(service: Service) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(service.spec.selector.items()))


def _looks(view: View, service: Service) -> tuple[str, ...]:
    labels = commands.command(view, "get", "pods", "--show-labels", namespace=service.namespace)
    return commands.describe(view, service.ref), labels


def _severity(service: Service, near: NearMiss, demand: Demand) -> Severity | None:
    if demand.routed:
        return "critical"
    if demand or (demand.exposed and (near.slip or near.namesake) and not near.served):
        return "warning"
    if near.is_plain(service):
        return "warning"
    return "info" if near.slip or near.namesake else None


def _mismatch(view: View, service: Service, near: NearMiss, demand: Demand) -> Finding | None:
    if not (severity := _severity(service, near, demand)):
        return None
    differences = "; ".join(near.differences)
    labels = ",".join(f"{key}={value}" for key, value in sorted(near.pod.metadata.labels.items()))
    alike = [pod for pod in view.list(POD, service.namespace) if pod.controller == near.pod.controller]
    # Pods come and go; only the oldest tells that the workload is new.
    dated = all(start_among(view, pod) for pod in alike) and not view.can_look_again
    return Finding(
        code=SELECTOR_MISMATCH.name,
        subject=service.ref,
        severity=severity,
        title=f"Selector of Service {service.name} misses its pods",
        summary=f"{service.ref} has no endpoints, as its selector just misses {near.workload}: {differences}."
        + demand.consequence,
        since=start_among(view, service, *(alike[:1] if dated else ())),
        evidence=(
            f"No pod matches the selector {_selector(service)}",
            f"{state_of(view, near.workload)}, labelled {labels}",
            *demand.evidence,
        ),
        excerpts=demand.excerpts,
        commands=_looks(view, service),
        advice=f"If {near.workload} is what should answer, correct the Service's selector where it is defined. "
        "Do not relabel running pods, since their controller may lose them.",
        no_fix="Only its owner knows which pods are meant to get this traffic.",
        shares=(*demand.shares, *_alike(service, near, demand)),
    )


def _alike(service: Service, near: NearMiss, demand: Demand) -> Iterator[Link]:
    """One change of labels often breaks several Services. The most exposed speaks for them."""
    rank = -(demand.routed + demand.exposed + bool(demand) + near.namesake / 2)
    yield Link(Need("labels", near.workload.slashed), f"It misses {near.workload} too.", rank)
    for key in near.renamed:
        yield Link(
            Need("label", f"{service.namespace} {key}"), f"Its pods no longer have {key} either.", rank
        )


def _without_pods(view: View, service: Service, near: NearMiss | None, demand: Demand) -> Finding:
    if near:
        why = f"no pod of {near.workload} has the label that marks the one to serve"
        detail = "; ".join(near.differences)
        advice = (
            "Find out why no pod has taken that role, in the log of the pods or of their operator. Do not set the "
            "label by hand or widen the selector: requests could reach a pod that must not get them."
        )
    else:
        why = f"no pod or workload in {service.namespace} matches its selector {_selector(service)}"
        detail = "not even a workload that is scaled to zero matches"
        advice = (
            "Deploy the workload in this namespace, or correct the selector. If it was retired, retire what still "
            "uses the Service too."
        )
    others = [] if near else unselected(view, service.namespace)
    kin = [pod for pod in view.list(POD, service.namespace) if near and pod.controller == near.pod.controller]
    return Finding(
        code=WITHOUT_PODS.name,
        subject=service.ref,
        severity="warning",
        title=f"Service {service.name} selects no pods",
        summary=f"{service.ref} has no endpoints: {why}.{demand.consequence}",
        since=start_among(view, service, *(target.route for target in demand.targets[:1])),
        evidence=(
            f"No pod matches the selector {_selector(service)}: {detail}",
            *([f"No Service selects {listing(others, 3)}"] if others else []),
            *demand.evidence,
        ),
        excerpts=demand.excerpts,
        commands=_looks(view, service),
        advice=advice,
        no_fix="The bot cannot know what should run behind it.",
        blames=(*blame_for(view, kin), *filter(None, [service.controller])),
        shares=demand.shares,
    )
