"""Judges one webhook: whether the API server can call it, and if not, why."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.playbook import ClientConfig, ManagedObject, View, earliest, shorten
from playbooks.common.backends import AWAIT_INSTALLER, BRING_BACK, Backend, Reported, backend_of
from playbooks.webhooks.reports import ReportedFailure, reports_on

HOLD = timedelta(minutes=5)

_BY_STATE = {
    "gone": (
        "has no backend left",
        "If its product was uninstalled, remove the webhook. If it is still wanted, install it again, which "
        "may take removing the webhook first.",
    ),
    "no-service": (
        "points at a Service that does not exist",
        "Create the Service again or correct the reference. Remove the webhook only if its product was uninstalled.",
    ),
    "down": ("has no ready backend", BRING_BACK),
    "wrong-port": ("calls a port that its Service does not have", "Make the two ports agree."),
}
_BY_FAILURE = {
    "certificate": (
        "has a certificate that the API server does not accept",
        "Renew the serving certificate, or put its CA into the webhook's caBundle. Check whatever injects the bundle.",
    ),
    "refused": (
        "refuses connections",
        "Check that the Service's targetPort is the port on which the backend listens.",
    ),
    "network": (
        "does not answer the API server",
        "Check the network from the control plane to the pods' port (firewall or security group, NetworkPolicy, "
        "the CNI, proxy settings), and whether the backend is overloaded.",
    ),
}
_OTHERWISE = (
    "fails when it is called",
    "Read the backend's logs, and check the webhook's path against its version.",
)
_URL = re.compile(r"https://([^/?]+)")


@dataclass(frozen=True)
class Outage:
    name: str
    what: str  # to fit "Webhook x {what}"
    advice: str
    backend: Backend | None  # unset for a webhook that is called by URL
    reports: list[ReportedFailure]
    since: datetime | None
    evidence: tuple[str, ...]

    @property
    def gone(self) -> bool:
        return self.backend is not None and self.backend.state == "gone"


def outage_of(view: View, owner: ManagedObject, name: str, client: ClientConfig) -> Outage | None:
    reports = [report for report in reports_on(view, name) if _concerns(report, client)]
    backend = backend_of(view, client.service, owner, _reported(reports)) if client.service else None
    # Any other error means that the call found the Service, whatever a dump lacks.
    if backend and reports and not (view.omits_nothing or backend.service or _reported(reports)):
        backend = Backend(backend.reference, "unknown", relatives=backend.relatives, blames=backend.relatives)
    if backend and backend.state in _BY_STATE:
        what, advice = _BY_STATE[backend.state]
        advice = AWAIT_INSTALLER if backend.installer else advice
        since = backend.changed if backend.state == "down" else None
    else:
        reports = [report for report in reports if report.lasting and not _outdated(report, backend)]
        if not reports:
            return None
        what, advice = _BY_FAILURE.get(reports[0].failure, _OTHERWISE)
        since = None
    since = since or earliest(report.first for report in reports)
    created = owner.metadata.creation_timestamp
    if created and not view.held(created, HOLD):
        since = created  # an install registers its webhooks before their backend is up
    quotes = [f"{report.caller}: {shorten(report.message, 400)}" for report in reports[:2]]
    return Outage(
        name, what, advice, backend, reports, since, (*(backend.evidence if backend else ()), *quotes)
    )


def _concerns(report: ReportedFailure, client: ClientConfig) -> bool:
    """Two installs of one product have webhooks of the same name, and only the address tells them apart."""
    called = _URL.search(report.message)
    if not called or not client.service or ".svc" not in called[1]:
        return True
    return called[1].startswith(f"{client.service.name}.{client.service.namespace}.svc")


def _reported(reports: list[ReportedFailure]) -> Reported:
    failures = {report.failure for report in reports}
    return "no-service" if "no-service" in failures else "down" if "down" in failures else ""


def _outdated(report: ReportedFailure, backend: Backend | None) -> bool:
    if backend is None or backend.state != "serving":
        return False
    before_recovery = bool(report.last and backend.changed and report.last <= backend.changed)
    return before_recovery or report.failure in ("no-service", "down")
