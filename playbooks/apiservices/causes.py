"""Why the API server gets no good answer from an aggregated API, and what to do about each cause."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from bot.playbook import APIService, Plan, Remedy, View
from playbooks.apiservices import correct_reference, delete_leftover, restart_backends
from playbooks.common.backends import AWAIT_INSTALLER, BRING_BACK, Backend
from playbooks.common.backends_calls import how_it_failed

_STATUS = re.compile(r"bad status from \S+ (\d{3})")


@dataclass(frozen=True)
class ApiFault:
    headline: str  # to fit "{headline} blocks 3 namespaces"
    what: str  # to fit "APIService x {what}."
    advice: str
    remedy: Callable[[View, APIService, Backend], Plan] | Remedy  # a fix, or why there is none
    evidence: tuple[str, ...] = ()


def of_unavailable(api: APIService, backend: Backend) -> ApiFault:
    condition, service = api.status.condition("Available"), backend.ref
    if backend.installer:
        what = f"has no backend behind {service} yet"
        return ApiFault(
            "API that waits for its installer", what, AWAIT_INSTALLER, Remedy(no_fix=backend.why_not_gone)
        )
    if backend.state == "gone":
        fate = (
            "has no workload left"
            if backend.service or "Endpoints" in condition.reason
            else "no longer exists"
        )
        return ApiFault(
            "Leftover API",
            f"points at {service}, which {fate}",
            "If its product was uninstalled, delete the APIService. If it is still wanted, install it again.",
            delete_leftover.offer,
        )
    if backend.state == "no-service":
        return ApiFault(
            "API without its Service",
            f"points at {service}, which does not exist",
            "Point the APIService at the right Service, or create the Service again. "
            "Delete the APIService only if its product was uninstalled.",
            correct_reference.offer,
        )
    if backend.state == "wrong-port" or condition.reason == "ServicePortError":
        return ApiFault(
            "API on the wrong port",
            f"calls port {backend.reference.port}, which {service} does not have",
            "Make the APIService's port and the Service's agree.",
            correct_reference.offer
            if backend.service
            else Remedy(no_fix="The Service and its ports are not in sight."),
        )
    if backend.state == "down" or condition.reason in ("EndpointsNotFound", "MissingEndpoints"):
        return _without_endpoints(backend)
    if backend.state == "serving" and condition.reason == "ServiceNotFound":
        return ApiFault(
            "API with an outdated status",
            f"is said to lack {service}, which exists and has ready pods",
            "The API server should notice within a minute. If it does not, read its log for available_controller.",
            Remedy(no_fix="Its backend is there, and only the API server can renew the status."),
        )
    return of_failed_call(api, backend, condition.message, checked_status(api))


def checked_status(api: APIService) -> int | None:
    """What the backend answered to the API server's check, where that failed on the answer."""
    status = _STATUS.search(api.status.condition("Available").message)
    return int(status[1]) if status else None


def of_failed_call(api: APIService, backend: Backend, message: str, status: int | None) -> ApiFault:
    failure = how_it_failed(message)
    if failure == "certificate":
        return ApiFault(
            "API with a bad certificate",
            "has a backend whose certificate the API server does not accept",
            "Put the CA that signed the serving certificate into spec.caBundle, or renew the certificate "
            f"for {backend.ref.name}.{backend.ref.namespace}.svc. Check whatever injects the bundle.",
            Remedy(
                no_fix="Only the certificate's issuer knows the right CA, and the bot never turns verification off."
            ),
            trust_evidence(api),
        )
    if status is None or "error trying to reach service" in message:
        return _unreachable(backend, refused=failure == "refused")
    if status >= 500:
        return ApiFault(
            "Failing API",
            f"reaches its backend, which answers {status}",
            "Read the backend's logs. A restart helps if it is wedged, not if its storage is down, and it wipes "
            "whatever the pods keep in an emptyDir.",
            restart_backends.offer,
        )
    if status in (401, 403):
        return ApiFault(
            "API that rejects the API server",
            f"reaches its backend, which answers {status} to the API server",
            "Check the API server's --requestheader-* and --proxy-client-* flags, and that the backend is bound "
            "to system:auth-delegator and extension-apiserver-authentication-reader. After a rotation of the "
            "front proxy's CA, restart the backend, unless its pods hold the only copy of its data.",
            Remedy(no_fix="The fault is in authentication between the API server and the backend."),
        )
    return ApiFault(
        "API that its backend does not serve",
        f"reaches a backend that answers {status} for this group and version",
        "An upgrade may have dropped this version, or the Service selects the wrong pods. "
        "Delete the APIService only if the installed release no longer ships it.",
        Remedy(no_fix="A backend answers, so the APIService is not provably a leftover."),
    )


def trust_evidence(api: APIService) -> tuple[str, ...]:
    if api.spec.ca_bundle or api.spec.insecure_skip_tls_verify:
        return ()
    return ("It has neither a caBundle nor insecureSkipTLSVerify, so only a public CA is trusted",)


def _without_endpoints(backend: Backend) -> ApiFault:
    if backend.pods and all(pod.ready for pod in backend.pods):
        advice = "Its pods are ready, so check the Service's targetPort and port names against theirs."
    elif backend.service and backend.relatives:
        advice = "Make the Service's selector match the labels of the backend's pods."
    else:
        advice = BRING_BACK
    return ApiFault(
        "API with no ready backend",
        f"has no ready pod behind {backend.ref}",
        advice,
        Remedy(no_fix=backend.why_not_gone),
    )


def _unreachable(backend: Backend, *, refused: bool) -> ApiFault:
    listening = sorted(
        {p.container_port for pod in backend.pods for c in pod.spec.containers for p in c.ports}
    )
    ports = backend.service.spec.ports if backend.service else ()
    target = next((p.target_port or p.port for p in ports if p.port == backend.reference.port), None)
    astray = isinstance(target, int) and listening and target not in listening
    return ApiFault(
        "Unreachable API",
        "has a backend that refuses connections" if refused else "cannot be reached from the API server",
        "Check that the Service's targetPort is the port on which the backend listens."
        if refused or astray
        else "Check the network from the control plane to the pods' port: firewall or security group, "
        "NetworkPolicy, the CNI, and the API server's proxy settings (NO_PROXY).",
        Remedy(no_fix="The API server's calls do not arrive, which no restart or deletion mends."),
        (f"The Service targets port {target}, but its pods declare {listening}",) if astray else (),
    )


# For playbooks of earlier releases.
Cause = ApiFault
