"""One Service or outside host that several workloads fail on, with nothing in the cluster to explain it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import SERVICE, Code, Finding, Link, Need, View, commands, count, listing, working
from playbooks.common.call_advice import advice_for
from playbooks.common.call_errors import Trouble
from playbooks.common.destinations import Destination
from playbooks.dependencies.clients import Client, Clients

UNREACHABLE = Code(
    "dependency-unreachable",
    about="Several workloads fail on one outside host, or on one Service that nothing else shows to be at fault.",
    evidence="The failed calls in their logs, followed through Services, cluster IPs and their settings.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=80,
)
REJECTS = Code(
    "dependency-rejects",
    about="A host is up, but several workloads fail there on the same login, database or certificate.",
    evidence="The answer in their logs.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=82,
)
_VERBS = {
    Trouble.LOGIN: "cannot log in to",
    Trouble.NO_DATABASE: "find no database at",
    Trouble.READ_ONLY: "cannot write to",
    Trouble.CERTIFICATE: "reject the certificate of",
    Trouble.NO_SUCH_NAME: "cannot resolve",
    Trouble.NO_RESOLVER: "cannot resolve",
    Trouble.FULL: "get no connection to",
}


def findings(view: View, clients: Sequence[Client]) -> Iterator[Finding]:
    groups: dict[Need, list[Client]] = {}
    names = _names_by_ip(clients)
    for client in sorted(clients, key=lambda each: _called(each).ref.name in names):
        if need := client.obstacle.need:
            alias = None if client.obstacle.error.trouble.answered else names.get(_called(client).ref.name)
            groups.setdefault(working(alias.ref) if alias else need, []).append(client)
    largest = {}
    for members in sorted(groups.values(), key=len):
        if len(members) > 1:
            found = _finding(Clients(view, members))
            largest[found.key] = found
    yield from largest.values()


def is_unexplained(view: View, client: Client) -> bool:
    found, called = client.obstacle, client.obstacle.destination
    if called is None or found.block or found.lookup:
        return False
    if called.missing:
        return view.sees(SERVICE, called.ref.namespace)
    if called.backend and not found.error.trouble.answered:
        # With pods that fail, their own finding is the root. With pods that are back, nothing is wrong.
        return not (called.backend.just_up or (called.down and called.backend.pods))
    return True


def _called(client: Client) -> Destination:
    assert client.obstacle.destination
    return client.obstacle.destination


def _names_by_ip(clients: Sequence[Client]) -> dict[str, Destination]:
    """One client's log may give both the name and the IP, and another's only the IP."""
    called = (each for each in map(_called, clients) if each.outside)
    return {ip: each for each in called for ip in each.ips if ip != each.ref.name}


def _finding(clients: Clients) -> Finding:
    view, called = clients.view, _called(clients.lead)
    troubles = [each.obstacle.error.trouble for each in clients.members]
    trouble = min(troubles, key=lambda each: (each is Trouble.UNAVAILABLE, -troubles.count(each)))
    workloads = count(len(clients.members), "workload")
    needs = {each.obstacle.need: each.obstacle.sentence for each in clients.members}
    behind = called.backend.workloads if called.backend else ()
    causes = {link.need: link for each in clients.members for link in each.obstacle.culprits}
    return Finding(
        code=REJECTS.name if trouble.answered else UNREACHABLE.name,
        subject=called.ref,
        severity=clients.severity,
        title=f"{workloads} {_VERBS.get(trouble, 'cannot reach')} {called.name}",
        summary=f"{clients.names} fail on {called}: {trouble.value}.",
        since=clients.since,
        hold=clients.hold,
        evidence=tuple(_evidence(clients, called)),
        excerpts=clients.excerpts,
        commands=(commands.logs(view, clients.lead.pod, clients.lead.container),),
        advice=advice_for(trouble, called),
        no_fix="The fault is not in these workloads, and restarting them would change nothing.",
        lacks=(*causes.values(), *clients.lead.obstacle.makers, *clients.passage),
        blames=() if trouble.answered else (called.ref, *behind, *clients.agents_just_back),
        denies=(*(Link(need, reason) for need, reason in needs.items() if need), *clients.effects),
    )


def _evidence(clients: Clients, called: Destination) -> Iterator[str]:
    if ports := sorted({port for each in clients.members if (port := _called(each).port)}):
        yield f"They call port {listing(ports)}"
    services = (each.service for each in map(_called, clients.members))
    if called.outside and (fronts := sorted({each.ref for each in services if each})):
        yield f"{listing(fronts)} stands for it in the cluster"
    if called.missing:
        yield f"There is no {called.ref}"
    if called.backend:
        ready = sum(pod.ready for pod in called.backend.pods)
        behind = f", of {listing(called.backend.workloads)}" if called.backend.workloads else ""
        yield f"It has {count(ready, 'ready pod')}{behind}"
    if clients.only_node:
        yield f"The pods whose logs were read all run on node {clients.only_node}"
