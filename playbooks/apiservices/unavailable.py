"""An aggregated API that fails the API server's own check."""

import re
from datetime import timedelta

from bot.playbook import NAMESPACE, APIService, Code, Finding, Index, ServiceReference, View, shorten
from playbooks.apiservices import causes
from playbooks.apiservices.reporting import finding
from playbooks.common.backends import Backend, Reported, backend_of
from playbooks.common.backends_calls import undiscovered_apis

CODE = Code(
    "apiservice-unavailable",
    "An aggregated API is not available: it is left over, misaddressed, down, failing or unreachable. "
    "Until it is mended, no namespace can finish deleting.",
    "The APIService's Available condition, its Service and endpoints, and the workloads that match them.",
    hold=timedelta(minutes=5),
    depth=40,
)
NAMESPACES_BY_UNDISCOVERED_API = Index(NAMESPACE, undiscovered_apis)

_SERVICE = re.compile(r'service/(\S+) in "([^"]+)"')
_REPORTED: dict[str, Reported] = {
    "ServiceNotFound": "no-service",
    "EndpointsNotFound": "down",
    "MissingEndpoints": "down",
}


def check(view: View, api: APIService) -> Finding:
    condition = api.status.condition("Available")
    backend = _backend(view, api)
    return finding(
        view,
        api,
        backend,
        causes.of_unavailable(api, backend),
        code=CODE.name,
        severity="critical",
        since=condition.last_transition_time,
        evidence=[f"Available=False ({condition.reason}): {shorten(condition.message, 400)}"],
        blocked=view.lookup(NAMESPACES_BY_UNDISCOVERED_API, api.name),
    )


def _backend(view: View, api: APIService) -> Backend:
    condition = api.status.condition("Available")
    named = _SERVICE.search(condition.message)
    reference = api.spec.service or (ServiceReference(named[2], named[1]) if named else None)
    if reference is None:
        return Backend(ServiceReference(), "unknown")
    reported = _REPORTED.get(condition.reason, "")
    backend = backend_of(view, reference, api, reported)
    # Any other reason means that the API server found the Service with endpoints, whatever a dump lacks.
    if (
        not reported
        and not view.omits_nothing
        and backend.state in ("gone", "no-service")
        and not backend.service
    ):
        return Backend(reference, "unknown", relatives=backend.relatives, blames=backend.relatives)
    if not reported and backend.state == "gone" and "bad status" in condition.message:
        return Backend(reference, "unknown", backend.service)
    return backend
