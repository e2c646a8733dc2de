"""Pods and the templates they are made from."""

from msgspec import field

from bot.model.objects.meta import Object, Shape, Status, Time


class Endpoint(Shape):
    """The address of an HTTP, TCP or gRPC probe."""

    path: str = ""
    port: int | str = 0
    scheme: str = ""
    service: str | None = None


class Command(Shape):
    command: tuple[str, ...] = ()


class Probe(Shape):
    http_get: Endpoint | None = None
    tcp_socket: Endpoint | None = None
    grpc: Endpoint | None = None
    exec: Command | None = None
    initial_delay_seconds: int = 0
    timeout_seconds: int = 1
    period_seconds: int = 10
    failure_threshold: int = 3


class Quantities(Shape):
    cpu: str | int | float | None = None
    memory: str | int | float | None = None


class Resources(Shape):
    limits: Quantities | None = None
    requests: Quantities | None = None


class ContainerPort(Shape):
    name: str = ""
    container_port: int = 0
    protocol: str = "TCP"


class Container(Shape, gc=True, weakref=True):
    name: str = ""
    image: str = ""
    ports: tuple[ContainerPort, ...] = ()
    resources: Resources = field(default_factory=Resources)
    liveness_probe: Probe | None = None
    readiness_probe: Probe | None = None
    startup_probe: Probe | None = None
    restart_policy: str = ""  # "Always" makes an init container a sidecar


class ClaimSource(Shape):
    claim_name: str = ""


class Volume(Shape):
    persistent_volume_claim: ClaimSource | None = None


class PodSpec(Shape):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    volumes: tuple[Volume, ...] = ()
    node_name: str = ""
    host_network: bool = False
    service_account_name: str = "default"
    restart_policy: str = "Always"
    termination_grace_period_seconds: int = 30
    priority: int = 0
    priority_class_name: str = ""
    resources: Resources | None = None  # of the pod as a whole
    overhead: Quantities | None = None
    scheduler_name: str = "default-scheduler"

    @property
    def claims(self) -> list[str]:
        return [v.persistent_volume_claim.claim_name for v in self.volumes if v.persistent_volume_claim]

    def container(self, name: str) -> Container | None:
        return next((c for c in self.containers + self.init_containers if c.name == name), None)


class Waiting(Shape):
    reason: str = ""
    message: str = ""


class Running(Shape):
    started_at: Time | None = None


class Terminated(Shape):
    exit_code: int = 0
    reason: str = ""
    message: str = ""
    started_at: Time | None = None
    finished_at: Time | None = None


class ContainerState(Shape):
    waiting: Waiting | None = None
    running: Running | None = None
    terminated: Terminated | None = None


class ContainerStatus(Shape):
    name: str = ""
    ready: bool = False
    started: bool | None = None
    restart_count: int = 0
    state: ContainerState = field(default_factory=ContainerState)
    last_state: ContainerState = field(default_factory=ContainerState)


class PodStatus(Status):
    """Of the conditions that are True, the cache keeps only Ready and DisruptionTarget."""

    phase: str = ""
    reason: str = ""
    message: str = ""
    start_time: Time | None = None
    pod_ip: str = field(default="", name="podIP")
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(Object):
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)

    @property
    def ready(self) -> bool:
        # Spelt out, since most triggers and indexes ask this on every change.
        for condition in self.status.conditions:
            if condition.type == "Ready":
                return condition.status == "True" and self.metadata.deletion_timestamp is None
        return False

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def statuses(self) -> tuple[ContainerStatus, ...]:
        return self.status.init_container_statuses + self.status.container_statuses

    @property
    def restarts(self) -> int:
        total = 0
        for status in self.statuses:
            total += status.restart_count
        return total


def not_all_running(pod: Pod) -> bool:
    """It has yet to start, has ended or is leaving, or one of its containers does not run."""
    status = pod.status
    if status.phase != "Running" or pod.metadata.deletion_timestamp or not pod.spec.node_name:
        return True
    for each in status.container_statuses:
        if not each.state.running or each.state.waiting:
            return True
    for each in status.init_container_statuses:
        if each.state.waiting:
            return True
    return not status.container_statuses


def troubled(pod: Pod) -> bool:
    """Anything but a ready pod whose containers all run and have never restarted."""
    return not pod.ready or pod.restarts > 0 or not_all_running(pod)


class TemplateMeta(Shape):
    labels: dict[str, str] = {}


class PodTemplate(Shape):
    metadata: TemplateMeta = field(default_factory=TemplateMeta)
    spec: PodSpec = field(default_factory=PodSpec)
