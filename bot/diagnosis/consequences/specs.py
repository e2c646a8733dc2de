"""The parts of a pod's spec that decide where it may run and what it holds. The cache keeps too little."""

from typing import Any

from msgspec import field

from bot.model.objects.meta import Requirement, Selector, Shape
from bot.model.quantities import Quantity


class Resources(Shape):
    limits: dict[str, Quantity] = {}
    requests: dict[str, Quantity] = {}


class Mount(Shape):
    name: str = ""
    mount_path: str = ""
    read_only: bool = False


class Variable(Shape):
    name: str = ""
    value: Any = ""


class Port(Shape):
    container_port: int = 0
    host_port: int = 0


class Container(Shape):
    name: str = ""
    resources: Resources = field(default_factory=Resources)
    restart_policy: str = ""
    ports: tuple[Port, ...] = ()
    volume_mounts: tuple[Mount, ...] = ()
    command: tuple[Any, ...] = ()
    args: tuple[Any, ...] = ()
    env: tuple[Variable, ...] = ()


class Volume(Shape):
    name: str = ""
    empty_dir: dict[str, Any] | None = None
    ephemeral: dict[str, Any] | None = None


class Toleration(Shape):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""


class NodeTerm(Shape):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()


class NodeTerms(Shape):
    node_selector_terms: tuple[NodeTerm, ...] = ()


class NodeAffinity(Shape):
    required: NodeTerms = field(
        default_factory=NodeTerms, name="requiredDuringSchedulingIgnoredDuringExecution"
    )


class PodTerm(Shape):
    topology_key: str = ""
    label_selector: Selector | None = None
    match_label_keys: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector | None = None


class WeightedPodTerm(Shape):
    pod_affinity_term: PodTerm = field(default_factory=PodTerm)


class PodAffinity(Shape):
    required: tuple[PodTerm, ...] = field(default=(), name="requiredDuringSchedulingIgnoredDuringExecution")
    preferred: tuple[WeightedPodTerm, ...] = field(
        default=(), name="preferredDuringSchedulingIgnoredDuringExecution"
    )

    @property
    def crosses_namespaces(self) -> bool:
        terms = (*self.required, *(each.pod_affinity_term for each in self.preferred))
        return any(term.namespaces or term.namespace_selector is not None for term in terms)


class Affinity(Shape):
    node_affinity: NodeAffinity = field(default_factory=NodeAffinity)
    pod_affinity: PodAffinity = field(default_factory=PodAffinity)
    pod_anti_affinity: PodAffinity = field(default_factory=PodAffinity)


class Spec(Shape):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources = field(default_factory=Resources)
    overhead: dict[str, Quantity] = {}
    volumes: tuple[Volume, ...] = ()
    priority_class_name: str = ""
    active_deadline_seconds: int | None = None
    host_network: bool = False
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()
    affinity: Affinity = field(default_factory=Affinity)

    @property
    def every_container(self) -> tuple[Container, ...]:
        return self.init_containers + self.containers

    @property
    def host_ports(self) -> set[int]:
        ports = (port for container in self.containers for port in container.ports)
        return {port.container_port if self.host_network else port.host_port for port in ports} - {0}


class Marks(Shape):
    labels: dict[str, Any] = {}
    annotations: dict[str, Any] = {}


class Template(Shape):
    """A pod template, or a pod."""

    metadata: Marks = field(default_factory=Marks)
    spec: Spec = field(default_factory=Spec)
