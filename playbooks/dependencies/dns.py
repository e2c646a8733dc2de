"""Cluster DNS that has no working pod, or that looks well while several workloads' lookups fail."""

import re
from collections.abc import Sequence
from datetime import timedelta

from bot.playbook import (
    DAEMON_SET,
    DEPLOYMENT,
    NAME_RESOLUTION,
    NODE,
    Code,
    Excerpt,
    Finding,
    Link,
    Service,
    View,
    Workload,
    commands,
    count,
    external,
    latest,
    listing,
    shorten,
    working,
)
from playbooks.common.cluster_network import cluster_dns, is_answering
from playbooks.common.recovery import unready_since
from playbooks.common.run_logs import current_run
from playbooks.common.services import Dependency, behind, slices_of
from playbooks.common.workloads import blame_for
from playbooks.dependencies.clients import Clients

DNS_UNAVAILABLE = Code(
    "dns-unavailable",
    about="Cluster DNS has no working pod, or is scaled to zero.",
    evidence="The pods behind its Service, and the workload that should run them.",
    hold=timedelta(minutes=2),
    depth=89,
)
LOOKUPS_FAIL = Code(
    "dns-lookups-fail",
    about="Several workloads fail because their name lookups get no answer, or a wrong one.",
    evidence="The failed lookups in their logs, and the errors in the DNS server's own.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=90,
)
_DENIES = (Link(NAME_RESOLUTION, "It cannot resolve names."),)
_STARTING = timedelta(minutes=15)
_SERVER_ERROR = re.compile(r"^(?:\S+ )?\[(?:ERROR|FATAL|WARNING)\]|^[EFW]\d{4} |SERVFAIL")


def unavailable(view: View, service: Service) -> Finding | None:
    dns = None if is_answering(view, service) else behind(view, service)
    if dns is None or any(pod.ready for pod in dns.pods):
        return None
    owners = _owners(view, service)
    stopped = next((each for each in owners if not each.desired), None) if not dns.pods else None
    if not dns.pods and not stopped and not _surely_no_pods(view, service):
        return None
    # GKE's Cloud DNS leaves kube-dns at zero, and a cluster without nodes has nothing to resolve for.
    by_design = not dns.pods and (
        (stopped and stopped.name == "kube-dns") or (view.proves_absence(NODE) and not view.list(NODE))
    )
    if by_design:
        return None
    state = "is scaled to zero" if stopped else "has no ready pod" if dns.pods or owners else "has no pods"
    subject = stopped.ref if stopped else service.ref
    return Finding(
        code=DNS_UNAVAILABLE.name,
        subject=subject,
        severity="critical",
        title=f"Cluster DNS {state}",
        summary=f"{subject} {state}, so pods cannot resolve names.",
        since=latest(map(unready_since, dns.pods)),
        # Its pods' own findings know how long a start may take.
        hold=_STARTING if dns.pods else None,
        evidence=(f"{service.ref} has no ready endpoints: it selects {count(len(dns.pods), 'pod')}",),
        commands=(commands.describe(view, subject),),
        advice="Scale it up again, and find what scaled it down."
        if stopped
        else "Bring its pods back, and check that the Service's selector matches them.",
        no_fix="Cluster DNS belongs to whatever installed the cluster.",
        blames=tuple(
            dict.fromkeys((*blame_for(view, dns.pods), *(each.ref for each in owners), service.ref))
        ),
        denies=(*_DENIES, Link(working(service.ref), "It needs cluster DNS.")),
    )


def _owners(view: View, service: Service) -> list[Workload]:
    workloads = (each for kind in (DEPLOYMENT, DAEMON_SET) for each in view.list(kind, service.namespace))
    return [
        each for each in workloads if service.spec.selector.items() <= each.template.metadata.labels.items()
    ]


def _surely_no_pods(view: View, service: Service) -> bool:
    slices = slices_of(view, service)
    return not any(each.endpoints for each in slices) and (view.omits_nothing or bool(slices))


def lookups_fail(clients: Clients) -> Finding:
    view, dns = clients.view, cluster_dns(clients.view)
    subject = (
        external("cluster DNS") if dns is None else dns.workloads[0] if len(dns.workloads) == 1 else dns.ref
    )
    ready = sum(pod.ready for pod in dns.pods) if dns else 0
    asked = sorted({each.obstacle.destination.host for each in clients.members if each.obstacle.destination})
    causes = {link.need: link for each in clients.members for link in each.obstacle.culprits}
    return Finding(
        code=LOOKUPS_FAIL.name,
        subject=subject,
        severity=clients.severity,
        title=f"DNS lookups fail for {count(len(clients.members), 'workload')}",
        summary=f"{clients.names} fail because cluster DNS does not resolve the names that they ask for.",
        since=clients.since,
        hold=clients.hold,
        evidence=(
            *([f"They look up {listing(asked, 4)}"] if asked else []),
            *([f"{dns.ref} has {count(ready, 'ready pod')}"] if dns else []),
            *(
                [f"The pods whose logs were read all run on node {clients.only_node}"]
                if clients.only_node
                else []
            ),
        ),
        excerpts=(*(_server_errors(view, dns) if dns else ()), *clients.excerpts),
        commands=tuple(
            commands.logs(view, pod, pod.statuses[0].name)
            for pod in (dns.pods if dns else ())[:1]
            if pod.statuses
        ),
        advice="Read the DNS server's log for an upstream or an API server that it cannot reach. "
        "If it is quiet, check the network from these pods' nodes to its pods.",
        no_fix="Nothing shows that restarting DNS would help, and it would drop the lookups that still work.",
        lacks=(*causes.values(), *clients.passage),
        blames=(*((*dns.workloads, dns.ref) if dns else ()), *clients.agents_just_back),
        denies=(*_DENIES, *clients.effects),
    )


def _server_errors(view: View, dns: Dependency) -> Sequence[Excerpt]:
    for pod in dns.pods[:2]:
        for status in pod.status.container_statuses[:1]:
            errors = [line.text for line in current_run(view, pod, status) if _SERVER_ERROR.search(line.text)]
            if errors:
                lines = tuple(shorten(line, 500) for line in errors[-3:])
                return [Excerpt(pod.namespace, f"{pod.name}/{status.name} log", lines)]
    return []
