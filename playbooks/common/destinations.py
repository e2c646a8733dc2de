"""What a failed call was meant for: something in the cluster, or a host outside it."""

import re
from collections.abc import Sequence

from msgspec import Struct

from bot.playbook import NAMESPACE, SERVICE, Ref, Service, View, external
from playbooks.common.call_errors import CallError, Trouble
from playbooks.common.failed_calls import STORE_PORTS, Address
from playbooks.common.services import Dependency, is_ip, served_at, service_at, slices_of
from playbooks.common.settings import addresses_of

API_SERVER = SERVICE.ref("kubernetes", "default")
_API_CALL = r"https://\S+/(?:api/v1|apis/[\w.-]+\.k8s\.io|apis/apps|(?:api|version)\?timeout=)"
_SCHEME_PORTS = {"https": 443, "http": 80}


class Destination(Struct, frozen=True):
    ref: Ref  # a Service, which may not exist; a workload; or an outside host
    host: str  # as the caller names it
    port: int = 0
    service: Service | None = None
    backend: Dependency | None = None
    ips: tuple[str, ...] = ()  # where the packets go, if not to the backend's pods

    @property
    def outside(self) -> bool:
        return self.ref == external(self.ref.name)

    @property
    def missing(self) -> bool:
        return (
            self.ref.kind_id == SERVICE.id and self.ref != API_SERVER and not (self.service or self.backend)
        )

    @property
    def down(self) -> bool:
        return self.backend is not None and self.backend.down

    @property
    def name(self) -> str:
        """For a title."""
        return (
            "the Kubernetes API" if self.ref == API_SERVER else self.host if self.missing else self.ref.name
        )

    def __str__(self) -> str:
        return self.name if self.outside or self.missing or self.ref == API_SERVER else str(self.ref)


def destinations(view: View, caller: Ref, error: CallError) -> list[Destination]:
    """The likeliest first. Where the log gives no address, or only an unknown IP, the settings may."""
    named = [_with_port(each, error) for each in error.addresses if _is_another(each)]
    found = [_located(view, caller, each, error) for each in sorted(named, key=lambda a: is_ip(a.host))]
    # A word and a number can look like an address. One that was connected to cannot have lacked its Service.
    if not (error.resolver_may_be_silent or error.trouble is Trouble.NO_SUCH_NAME):
        found = [each for each in found if not each.missing] or found
    if not any(not each.outside or not is_ip(each.ref.name) for each in found):
        found = _from_settings(view, caller, error, found) or found
    ips = tuple(each.host for each in named if is_ip(each.host))
    distinct = {each.ref: each for each in reversed(found)}
    return [
        Destination(each.ref, each.host, each.port, each.service, None, each.ips or ips)
        if each.outside
        else each
        for each in (distinct[ref] for ref in dict.fromkeys(each.ref for each in found))
        if not (each.backend and caller in each.backend.workloads)
    ]


def _from_settings(
    view: View, caller: Ref, error: CallError, ips: Sequence[Destination]
) -> list[Destination]:
    settings = addresses_of(view, caller)
    port = ips[0].port if ips else error.usual_port
    hosts = [each for each in settings if _is_another(each)]
    fitting = [each for each in hosts if port and each.port == port]
    if not fitting and (not ips or port in STORE_PORTS or Address("", port) in settings):
        fitting = [each for each in hosts if not (each.port and port)]
    found = [_located(view, caller, Address(each.host, each.port or port), error) for each in fitting]
    if ips:
        # A Service's own IP would have been known, unless the dump leaves it out.
        found = [each for each in found if not is_ip(each.host) and (each.outside or _no_known_ip(each))]
    else:
        every = (_located(view, caller, each, error) for each in hosts)
        if not error.trouble.answered and (down := [each for each in found or every if each.down]):
            return down
        found = [each for each in found if not each.missing and each.port in STORE_PORTS]
    return found if len({each.ref for each in found}) == 1 else []


def _no_known_ip(found: Destination) -> bool:
    return found.backend is not None and not (found.service and is_ip(found.service.spec.cluster_ip))


def _located(view: View, caller: Ref, address: Address, error: CallError) -> Destination:
    host, port, home = address.host, address.port, caller.namespace
    service, backend = service_at(view, host, home), served_at(view, host, home)
    if backend:
        served = view.get(SERVICE, backend.ref.name, backend.ref.namespace)
        return Destination(
            backend.ref, host, port, served if served and served.ref == backend.ref else None, backend
        )
    if service and (alias := service.spec.external_name.rstrip(".").lower()):
        return Destination(external(alias), host, port, service)
    if service:
        ips = tuple(ip for each in slices_of(view, service) for end in each.endpoints for ip in end.addresses)
        stands_for_one = len(ips) == 1 and not service.spec.selector and service.ref != API_SERVER
        return Destination(
            external(ips[0]) if stands_for_one else service.ref, host, port, service, None, ips
        )
    if host.startswith("kubernetes.default") or (is_ip(host) and port == 443 and error.says(_API_CALL)):
        return Destination(API_SERVER, host, port)
    name, *rest = host.split(".")
    in_namespace = len(rest) == 1 and (view.get(NAMESPACE, rest[0]) or rest[0] == home)
    if not is_ip(host) and (not rest or in_namespace or rest[1:2] == ["svc"]):
        return Destination(SERVICE.ref(name, rest[0] if rest else home), host, port)
    return Destination(external(host), host, port, ips=(host,) if is_ip(host) else ())


def _with_port(address: Address, error: CallError) -> Address:
    """One line often gives the name, and the port only after the IP."""
    if address.port:
        return address
    for line in error.lines:
        scheme = re.search(rf"\b(https?)://{re.escape(address.host)}[/\\\"]", line)
        if scheme:
            return Address(address.host, _SCHEME_PORTS[scheme[1]])
    ports = (
        each.port for each in error.addresses if each.port and (each.host == address.host or is_ip(each.host))
    )
    return Address(address.host, next(ports, error.usual_port))


def _is_another(address: Address) -> bool:
    return address.host not in ("", "localhost", "127.0.0.1", "0.0.0.0", "::1", "::", "true", "false")
