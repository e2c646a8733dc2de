"""Kubelets' certificate signing requests, and the node that each one names."""

import base64
import re
from datetime import datetime

from msgspec import field

from bot.playbook import Index, Object, Shape, Status, View, define, latest

_NODE_USER = "system:node:"
CLIENT, SERVING = "kube-apiserver-client-kubelet", "kubelet-serving"
# In DER: the common name's identifier, a string's tag, and its length in the short or the long form.
_COMMON_NAME = re.compile(rb"\x06\x03\x55\x04\x03[\x0c\x13]\x81?(.)(?=system:node:)", re.DOTALL)
_NODE_NAME = re.compile(r"[a-z0-9.-]{1,253}")


class _Spec(Shape):
    signer_name: str = ""
    username: str = ""
    usages: tuple[str, ...] = ()
    request: str = ""


class SigningRequest(Object):
    spec: _Spec = field(default_factory=_Spec)
    status: Status = field(default_factory=Status)

    @property
    def purpose(self) -> str:
        """CLIENT or SERVING for a kubelet's request, and nothing for any other."""
        spec = self.spec
        signer = spec.signer_name.removeprefix("kubernetes.io/")
        if signer:
            return signer if signer in (CLIENT, SERVING) else ""
        if spec.username.startswith(_NODE_USER) or "bootstrap" in spec.username:  # before signers had names
            return SERVING if "server auth" in spec.usages else CLIENT
        return ""

    @property
    def pending(self) -> bool:
        return not self.status.conditions

    @property
    def asking_node(self) -> str:
        """Nothing for a kubelet that has no certificate, and so asks as the bootstrap user."""
        username = self.spec.username
        return username.removeprefix(_NODE_USER) if username.startswith(_NODE_USER) else ""

    @property
    def node_name(self) -> str:
        """The node that the certificate would speak for."""
        return _node_in(self.spec.request) or self.asking_node


def _node_in(request: str) -> str:
    try:
        lines = base64.b64decode(request).splitlines()
        der = base64.b64decode(b"".join(line for line in lines if not line.startswith(b"-")))
    except ValueError:
        return ""
    if not (found := _COMMON_NAME.search(der)):
        return ""
    name = der[found.end() : found.end() + found[1][0]].decode("latin-1").removeprefix(_NODE_USER)
    return name if _NODE_NAME.fullmatch(name) else "(an invalid name)"


SIGNING_REQUEST = define(
    "certificates.k8s.io/v1",
    "CertificateSigningRequest",
    SigningRequest,
    namespaced=False,
    keep=lambda request: bool(request.purpose),
)
# Requests come and go under random names, so findings are about a signer's requests as a whole.
CLIENT_REQUESTS = SIGNING_REQUEST.ref(CLIENT)
_BY_NODE = Index(SIGNING_REQUEST, lambda request: [(request.purpose, request.node_name)])


def unanswered(view: View, purpose: str, node_name: str) -> list[SigningRequest]:
    """A kubelet asks again and again, so one approval settles all its earlier requests."""
    requests = view.lookup(_BY_NODE, (purpose, node_name))
    approved = latest(_created(r) for r in requests if any(c.type == "Approved" for c in r.status.conditions))
    return [r for r in requests if r.pending and not (approved and (_created(r) or approved) < approved)]


def awaits_client_certificate(view: View, node_name: str) -> bool:
    return bool(unanswered(view, CLIENT, node_name))


def _created(request: SigningRequest) -> datetime | None:
    return request.metadata.creation_timestamp
