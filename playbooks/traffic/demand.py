"""What shows that a Service is needed."""

from collections.abc import Sequence

from msgspec import Struct

from bot.playbook import Excerpt, Link, Need, Ref, Service, ServicePort, View, listing
from playbooks.traffic.listening import is_side_port
from playbooks.traffic.objects import Ingress
from playbooks.traffic.targets import Target, published_at, targets_at


class Caller(Struct, frozen=True):
    """A workload that fails to reach the Service."""

    workload: Ref
    port: int  # 0 where it names none
    how: str  # the evidence, as a sentence
    excerpts: tuple[Excerpt, ...] = ()


class Demand(Struct, frozen=True):
    """False when nothing needs the Service."""

    service: Service
    targets: Sequence[Target]
    published: Sequence[Ingress]
    caller: Caller | None

    def __bool__(self) -> bool:
        return bool(self.routed or self.caller)

    @property
    def routed(self) -> bool:
        return bool(self.targets or self.published)

    @property
    def exposed(self) -> bool:
        return self.routed or self.service.spec.type in ("LoadBalancer", "NodePort")

    def of(self, port: ServicePort) -> bool:
        called = self.caller is not None and self.caller.port in (0, port.port)
        return called or any(target.reaches(port) for target in self.targets)

    @property
    def evidence(self) -> tuple[str, ...]:
        lines = list(dict.fromkeys(map(str, self.targets)))[:3]
        if self.published:
            lines.append(f"Its address is that of {listing((each.ref for each in self.published), 3)}")
        return (*lines, self.caller.how) if self.caller else tuple(lines)

    @property
    def consequence(self) -> str:
        """A sentence to append, or nothing."""
        routes = [*(target.route.ref for target in self.targets), *(each.ref for each in self.published)]
        users = dict.fromkeys([*routes, *([self.caller.workload] if self.caller else [])])
        return f" That cuts off {listing(users, 3)}." if users else ""

    @property
    def excerpts(self) -> tuple[Excerpt, ...]:
        return self.caller.excerpts if self.caller else ()

    @property
    def shares(self) -> tuple[Link, ...]:
        """Makes one incident with a webhook or an APIService that the Service stands for."""
        ref = self.service.ref
        return (Link(Need("backend", ref.qualified_name), f"Its backend is {ref}."),)


def demand_for(view: View, service: Service, caller: Caller | None = None) -> Demand:
    return Demand(service, targets_at(view, service), published_at(view, service), caller)


def is_auxiliary(service: Service) -> bool:
    """It is there to be scraped, or only to give names. Such Services are often wrong for years, unmissed."""
    spec = service.spec
    scraped = service.name.endswith(("metrics", "exporter", "monitoring", "metrics-service"))
    return scraped or spec.cluster_ip == "None" or all(is_side_port(port.name, 0) for port in spec.ports)
