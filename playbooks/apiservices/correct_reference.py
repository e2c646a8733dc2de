"""Points an APIService at the one Service or port that it must have meant."""

from bot.playbook import (
    API_SERVICE,
    SERVICE,
    APIService,
    Change,
    Fix,
    NoFix,
    Plan,
    Service,
    ServiceReference,
    View,
    Write,
    listing,
    patch,
)
from playbooks.common.backends import Backend, backend_of
from playbooks.common.backends_calls import aggregated_apis
from playbooks.common.backends_names import keeps_product, nearly_same, words

FIX = Fix(
    "correct-apiservice",
    "Corrects an APIService's Service name or port, where exactly one in the same namespace fits.",
    (Write("patch", API_SERVICE, ("/spec/service/name", "/spec/service/port")),),
)
_PLAIN_PORTS = (80, 8080)
_PLAIN_PORT_NAMES = ("http", "metrics", "http-metrics", "health")
_OTHER_PURPOSES = {"webhook", "webhooks", "admission", "exporter", "state"}


def offer(view: View, api: APIService, backend: Backend) -> Plan:
    wanted = backend.reference
    if backend.service:
        ports = _tls_ports(backend.service)
        if len(ports) != 1:
            raise NoFix("No single port of the Service is clearly the API's.")
        change, title = Change("/spec/service/port", wanted.port, ports[0]), f"Point it at port {ports[0]}"
    else:
        names = [each.name for each in view.list(SERVICE, wanted.namespace) if _fits(view, api, wanted, each)]
        if len(names) != 1:
            raise NoFix(f"{listing(names)} fit equally well." if names else backend.why_not_gone)
        change, title = Change("/spec/service/name", wanted.name, names[0]), f"Point it at Service {names[0]}"
    notes = []
    if not backend.service and not api.spec.insecure_skip_tls_verify:
        notes.append(f"The backend's certificate must cover {change.after}.{wanted.namespace}.svc.")
    return Plan(
        FIX.id,
        title,
        api.ref,
        (patch(api, change),),
        notes=tuple(notes),
        if_ineffective="Undo this, and compare the APIService with the one that its backend's release ships.",
    )


def _tls_ports(service: Service) -> list[int]:
    ports = [p for p in service.spec.ports if p.port not in _PLAIN_PORTS and p.name not in _PLAIN_PORT_NAMES]
    return [port.port for port in [each for each in ports if each.name == "https"] or ports]


def _fits(view: View, api: APIService, wanted: ServiceReference, service: Service) -> bool:
    if not (nearly_same(wanted.name, service.name) and keeps_product(wanted.name, service.name)):
        return False
    if (words(service.name) - words(wanted.name)) & _OTHER_PURPOSES:
        return False
    meant = ServiceReference(service.namespace, service.name, wanted.port)
    taken = any(
        each.spec.service == meant and each.spec.group != api.spec.group for each in aggregated_apis(view)
    )
    return not taken and backend_of(view, meant, api).state == "serving"
