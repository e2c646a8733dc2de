"""cert-manager's kinds, and the chain from a Certificate down to its Challenges."""

from msgspec import field

from bot.playbook import Index, Object, Ref, Shape, Time, View, define
from playbooks.addons.objects import AddOnObject, AddOnStatus, Reference

GROUP = "cert-manager.io"


class IssuanceSpec(Shape):
    issuer_ref: Reference = field(default_factory=Reference)
    secret_name: str = ""
    dns_names: tuple[str, ...] = ()
    dns_name: str = ""  # with `type`, of a Challenge
    type: str = ""


class IssuanceStatus(AddOnStatus):
    not_after: Time | None = None
    renewal_time: Time | None = None
    revision: int = 0
    state: str = ""  # with `reason`, of an Order or a Challenge
    reason: str = ""
    processing: bool = False


class Issuance(AddOnObject):
    """A Certificate, CertificateRequest, Order or Challenge."""

    spec: IssuanceSpec = field(default_factory=IssuanceSpec)
    status: IssuanceStatus = field(default_factory=IssuanceStatus)

    @property
    def issuer(self) -> Ref:
        return self.spec.issuer_ref.ref("Issuer", self.namespace, GROUP)


def _is_unfinished(step: Issuance) -> bool:
    status = step.status
    if status.state == "valid":
        # A challenge that has passed holds up the next for its name until its record is cleaned up.
        return status.processing and not status.reason.startswith("Successfully")
    return not step.ready.true


def _owners(obj: Object) -> list[Ref]:
    return [each.ref(obj.namespace) for each in obj.metadata.owner_references]


ISSUER = define(f"{GROUP}/v1", "Issuer", AddOnObject, add_on=True)
CLUSTER_ISSUER = define(f"{GROUP}/v1", "ClusterIssuer", AddOnObject, namespaced=False, add_on=True)
CERTIFICATE = define(f"{GROUP}/v1", "Certificate", Issuance, add_on=True)
REQUEST = define(f"{GROUP}/v1", "CertificateRequest", Issuance, keep=_is_unfinished, add_on=True)
ORDER = define(f"acme.{GROUP}/v1", "Order", Issuance, keep=_is_unfinished, add_on=True)
CHALLENGE = define(f"acme.{GROUP}/v1", "Challenge", Issuance, keep=_is_unfinished, add_on=True)


def _parent_names(step: Issuance) -> list[str]:
    """Each step is named after the one above it, which serves where a dump has dropped the owners."""
    return [each.name for each in _owners(step)] or [step.name.rpartition("-")[0]]


_STEPS = tuple(Index(kind, _parent_names) for kind in (REQUEST, ORDER, CHALLENGE))


def steps_of(view: View, certificate: Issuance) -> list[Issuance]:
    """The request, order and challenges of the issuance under way, as far as they exist."""
    home = certificate.namespace
    requests = [each for each in view.lookup(_STEPS[0], certificate.name, home) if _is_due(each, certificate)]
    request = max(requests, key=_age, default=None)
    name = request.name if request else f"{certificate.name}-{certificate.status.revision + 1}"
    order = max(view.lookup(_STEPS[1], name, home), key=_age, default=None)
    challenges = view.lookup(_STEPS[2], order.name, home) if order else _named_after(view, certificate)
    return [each for each in (request, order, *challenges) if each and _is_unfinished(each)]


def _named_after(view: View, certificate: Issuance) -> list[Issuance]:
    names = {name.removeprefix("*.") for name in certificate.spec.dns_names}
    challenges = view.list(CHALLENGE, certificate.namespace)
    return [c for c in challenges if c.name.startswith(f"{certificate.name}-") and c.spec.dns_name in names]


def _is_due(request: Issuance, certificate: Issuance) -> bool:
    revision = request.metadata.annotations.get(f"{GROUP}/certificate-revision", "")
    return not revision.isdecimal() or int(revision) > certificate.status.revision


def _age(step: Issuance) -> float:
    created = step.metadata.creation_timestamp
    return created.timestamp() if created else 0
