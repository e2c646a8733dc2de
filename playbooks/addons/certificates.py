"""cert-manager: issuers that are not ready, and certificates that are not issued or not renewed."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from bot.playbook import Code, Finding, Link, Need, Playbook, Ref, Trigger, View, earliest
from playbooks.addons import certificate_objects as kinds
from playbooks.addons.certificate_advice import advice
from playbooks.addons.certificate_objects import CERTIFICATE, CHALLENGE, CLUSTER_ISSUER, ISSUER, Issuance
from playbooks.addons.controllers import CERT_MANAGER
from playbooks.addons.objects import AddOnObject
from playbooks.addons.reporting import REPORTING_KINDS, Trouble, finding, makes_secret, unattended
from playbooks.addons.suspects import same_error
from playbooks.addons.warnings import quoted, warnings_since
from playbooks.common.quoting import one_line, quote

ISSUER_FAILING = Code(
    "issuer-failing",
    about="A cert-manager Issuer or ClusterIssuer is not ready.",
    evidence="Its Ready condition and warnings.",
    hold=timedelta(minutes=10),
    depth=54,
)
CERTIFICATE_FAILING = Code(
    "certificate-failing",
    about="cert-manager does not get a certificate issued, or renewed before it expires.",
    evidence="The Certificate, and its CertificateRequest, Order and Challenges.",
    hold=timedelta(minutes=15),
    depth=55,
)

_OVERDUE = timedelta(hours=1)
_ABOUT_TO_EXPIRE = timedelta(days=2)
_ABOUT_THE_ISSUER = re.compile(
    r"(?i)referenced .{0,30}(?:not found|does not have a Ready)|issuer.{0,40}not (?:ready|found)"
)


def _select_issuer(issuer: AddOnObject) -> Ref | None:
    return issuer.ref if issuer.ready.false else None


def _select_certificate(certificate: Issuance) -> Ref | None:
    """One with a renewal time costs a timer, since nothing changes when that time is missed."""
    status = certificate.status
    quiet = certificate.ready.true and not status.renewal_time and not status.condition("Issuing").status
    return None if quiet else certificate.ref


def _diagnose(view: View, ref: Ref) -> Iterator[Finding]:
    obj = view.resolve(ref)
    if not isinstance(obj, AddOnObject) or obj.deleting:
        return
    if isinstance(obj, Issuance):
        if trouble := _certificate_trouble(view, obj):
            yield finding(view, CERTIFICATE_FAILING, obj, trouble, CERT_MANAGER)
    elif obj.ready.false and not obj.outdates(obj.ready):
        since = obj.ready.last_transition_time
        trouble = Trouble(
            state="is not ready",
            message=obj.ready.message,
            consequence="No certificate of its is issued or renewed.",
            since=since,
            evidence=(quote(obj.ready), *quoted(warnings_since(view, obj, since), 1)),
            advice=advice(obj.ready.message),
        )
        yield finding(view, ISSUER_FAILING, obj, trouble, CERT_MANAGER)


def _certificate_trouble(view: View, certificate: Issuance) -> Trouble | None:
    ready, issuing, status = certificate.ready, certificate.status.condition("Issuing"), certificate.status
    secret = makes_secret(certificate, certificate.spec.secret_name)
    if not status.conditions:
        return unattended(view, certificate, CERT_MANAGER, denies=secret)
    if not ready.true:
        since = earliest((ready.last_transition_time, issuing.last_transition_time))
    elif issuing.true or (issuing.false and issuing.message):
        since = issuing.last_transition_time
    elif view.older_than(status.renewal_time, _OVERDUE):
        since = status.renewal_time
    else:
        return None
    steps = kinds.steps_of(view, certificate)
    said = [(step, words) for step in steps if (words := _words_of(step))]
    warnings = [
        event for step in (*reversed(steps), certificate) for event in warnings_since(view, step, since)
    ]
    own = issuing.message or (ready.message if not ready.true else "its renewal time has passed")
    message = said[-1][1] if said else warnings[0].message if warnings else own
    state, consequence, urgent = _expiry(view, ready.true, status.not_after)
    challenges = [step for step in steps if step.ref.kind_id == CHALLENGE.id]
    return Trouble(
        state=state,
        message=message,
        consequence=consequence,
        severity="critical" if urgent else "warning",
        since=since,
        evidence=(
            *(f"{_named(step)}: {one_line(words)}" for step, words in reversed(said[-4:])),
            *(quote(each) for each in (ready, issuing) if each.status),
            *quoted(warnings),
            f"Its issuer is {certificate.issuer}",
        ),
        advice=advice(message),
        waits=not said and not issuing.false,
        # A challenge stands for its solver's pod.
        blames=(certificate.issuer, *(each.ref for each in challenges)),
        denies=secret,
        shares=_shared(certificate, message) if said or issuing.false else (),
    )


def _words_of(step: Issuance) -> str:
    refusals = (step.status.condition(type) for type in ("Denied", "InvalidRequest"))
    return next((each.message for each in refusals if each.true), step.status.reason or step.ready.message)


def _named(step: Issuance) -> str:
    spec = step.spec
    return f"{step.ref.kind} {step.name}" + (f" ({spec.type} for {spec.dns_name})" if spec.dns_name else "")


def _expiry(view: View, valid: bool, not_after: datetime | None) -> tuple[str, str, bool]:
    if not_after is None:
        return "is not renewed" if valid else "is not issued", "", False
    when = f"{not_after:%Y-%m-%d %H:%M} UTC"
    if view.older_than(not_after, timedelta(0)):
        return "has expired", f"It ran out on {when}.", True
    soon = view.older_than(not_after - _ABOUT_TO_EXPIRE, timedelta(0))
    return "is not renewed" if valid else "is not reissued", f"The current one expires on {when}.", soon


def _shared(certificate: Issuance, message: str) -> tuple[Link]:
    issuer = certificate.issuer
    if _ABOUT_THE_ISSUER.search(message):
        return (Link(Need("issuer", issuer.slashed), f"It waits for {issuer} too."),)
    return (same_error(issuer.slashed, message, certificate, *certificate.spec.dns_names),)


PLAYBOOK = Playbook(
    "cert-manager",
    (ISSUER_FAILING, CERTIFICATE_FAILING),
    (
        Trigger(ISSUER, _select_issuer),
        Trigger(CLUSTER_ISSUER, _select_issuer),
        Trigger(CERTIFICATE, _select_certificate),
    ),
    _diagnose,
    reads=(kinds.REQUEST, kinds.ORDER, CHALLENGE, *REPORTING_KINDS),
)
