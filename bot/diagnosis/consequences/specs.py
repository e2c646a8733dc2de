"""The parts of a pod's spec that decide where it may run and what it holds. The cache keeps too little."""

from typing import Any

from msgspec import field

from bot.model.objects.meta import Requirement, Shape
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


class Container(Shape):
    name: str = ""
    resources: Resources = field(default_factory=Resources)
    restart_policy: str = ""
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


class Affinity(Shape):
    node_affinity: NodeAffinity = field(default_factory=NodeAffinity)
    pod_affinity: dict[str, Any] = {}
    pod_anti_affinity: dict[str, Any] = {}


class Spec(Shape):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources = field(default_factory=Resources)
    overhead: dict[str, Quantity] = {}
    volumes: tuple[Volume, ...] = ()
    priority_class_name: str = ""
    active_deadline_seconds: int | None = None
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()
    affinity: Affinity = field(default_factory=Affinity)

    @property
    def every_container(self) -> tuple[Container, ...]:
        return self.init_containers + self.containers


class Marks(Shape):
    labels: dict[str, Any] = {}
    annotations: dict[str, Any] = {}


class Template(Shape):
    """A pod template, or a pod."""

    metadata: Marks = field(default_factory=Marks)
    spec: Spec = field(default_factory=Spec)
