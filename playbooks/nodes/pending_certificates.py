"""Kubelets that wait for a certificate, and requests in the name of no known node."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from bot.playbook import (
    NODE,
    Code,
    Finding,
    Index,
    Playbook,
    Ref,
    Trigger,
    View,
    commands,
    count,
    earliest,
    latest,
    listing,
)
from playbooks.nodes.signing_requests import CLIENT, SIGNING_REQUEST, SigningRequest, unanswered

PENDING = Code(
    "node-csr-pending",
    about="Nobody approves the certificate signing requests of the cluster's kubelets.",
    evidence="The pending requests, who made them, and the nodes that they name.",
    hold=timedelta(minutes=15),
    depth=4,
)
UNKNOWN = Code(
    "node-csr-unknown",
    about="A pending request asks for a kubelet's certificate in the name of no node, or of another node.",
    evidence="The name inside the request, who made it, and the cluster's nodes.",
    hold=timedelta(minutes=15),
)

_PENDING = Index(SIGNING_REQUEST, lambda request: [request.purpose] if request.pending else [])
_GIVEN_UP_AFTER = timedelta(hours=1)  # a kubelet that still waits asks again every 15 minutes
_NO_FIX = "Approval gives the requester a node's identity, and the bot cannot check which machine is asking."


def _diagnose(view: View, signer: Ref) -> Iterator[Finding]:
    ours: dict[str, list[SigningRequest]] = {}
    strangers: dict[str, list[SigningRequest]] = {}
    for name in sorted({request.node_name for request in view.lookup(_PENDING, signer.name)}):
        requests = unanswered(view, signer.name, name)
        if not requests or _left_over(view, name, requests):
            continue
        for request in requests:
            strange = name and (view.missing(NODE, name) or request.asking_node not in ("", name))
            (strangers if strange else ours).setdefault(name or "(unnamed)", []).append(request)
    if ours:
        yield _pending(view, signer, ours)
    if strangers:
        yield _unknown(view, signer, strangers)


def _left_over(view: View, name: str, requests: Sequence[SigningRequest]) -> bool:
    """Approved requests are deleted after an hour, and the pending ones that they settled after a day."""
    node = view.get(NODE, name)
    newest = latest(request.metadata.creation_timestamp for request in requests)
    # A dump may hold only some of the requests; there, only a client certificate is seen to work.
    telling = view.omits_nothing or requests[0].purpose == CLIENT
    return telling and node is not None and node.ready and view.older_than(newest, _GIVEN_UP_AFTER)


def _pending(view: View, signer: Ref, by_node: dict[str, list[SigningRequest]]) -> Finding:
    which, harm = (
        ("client", "Without one, a kubelet cannot reach the API server")
        if signer.name == CLIENT
        else ("serving", "Without one, logs, exec and metrics fail on a node")
    )
    return Finding(
        code=PENDING.name,
        subject=signer,
        severity="warning",
        title=f"Certificate requests of {count(len(by_node), 'node')} await approval",
        summary=f"Nobody has approved the {which} certificate of node {listing(by_node, 3)}. {harm}.",
        since=earliest(r.metadata.creation_timestamp for each in by_node.values() for r in each),
        evidence=_evidence(by_node),
        commands=(commands.command(view, "get", "csr"),),
        advice="Check that each request comes from the machine that it names, approve the newest for each "
        "node, and find out why no approver did.",
        no_fix=_NO_FIX,
    )


def _unknown(view: View, signer: Ref, by_node: dict[str, list[SigningRequest]]) -> Finding:
    return Finding(
        code=UNKNOWN.name,
        subject=SIGNING_REQUEST.ref(f"{signer.name}:unknown"),
        severity="warning",
        title=f"Unknown machine asks to be node {listing(by_node, 2)}",
        summary=f"A kubelet's certificate is requested for {listing(by_node, 3)}, "
        "by a requester that is no node of this cluster under that name.",
        since=earliest(r.metadata.creation_timestamp for each in by_node.values() for r in each),
        evidence=_evidence(by_node),
        commands=(commands.command(view, "get", "csr"), commands.command(view, "get", "nodes")),
        advice="Do not approve it unless you are adding that machine or have renamed it, and do not approve "
        "requests in bulk. Otherwise deny it and replace the credentials that it was made with.",
        no_fix=_NO_FIX,
    )


def _evidence(by_node: dict[str, list[SigningRequest]]) -> tuple[str, ...]:
    return tuple(
        f"Pending for {name}: {listing((r.name for r in requests), 3)}, "
        f"from {listing(sorted({r.spec.username for r in requests}), 2)}"
        for name, requests in list(by_node.items())[:8]
    )


PLAYBOOK = Playbook(
    "node-certificates",
    (PENDING, UNKNOWN),
    (
        Trigger(
            SIGNING_REQUEST, lambda r: SIGNING_REQUEST.ref(r.purpose) if r.pending and r.purpose else None
        ),
    ),
    _diagnose,
    reads=(NODE,),
)
