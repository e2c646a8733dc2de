"""Argo CD's Application, which both the guards and a playbook read."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Shape, Status, Time


class Automated(Shape):
    self_heal: bool = False
    enabled: bool = True


class SyncPolicy(Shape):
    automated: Automated | None = None


class Destination(Shape):
    server: str = ""
    name: str = ""
    namespace: str = ""


class ApplicationSpec(Shape):
    sync_policy: SyncPolicy = field(default_factory=SyncPolicy)
    destination: Destination = field(default_factory=Destination)


class State(Shape):
    status: str = ""
    message: str = ""
    last_transition_time: Time | None = None


class Deployed(Shape):
    """An object of the application, or what a sync did with one."""

    group: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    status: str = ""
    message: str = ""
    hook_phase: str = ""
    health: State | None = None


class SyncResult(Shape):
    resources: tuple[Deployed, ...] = ()


class Operation(Shape):
    phase: str = ""
    message: str = ""
    started_at: Time | None = None
    finished_at: Time | None = None
    retry_count: int = 0
    sync_result: SyncResult | None = None


class ApplicationStatus(Status):
    health: State = field(default_factory=State)
    sync: State = field(default_factory=State)
    operation_state: Operation = field(default_factory=Operation)
    resources: tuple[Deployed, ...] = ()

    def __post_init__(self) -> None:
        # These lists are most of an application, and matter only when something is wrong.
        if self.health.status != "Degraded":
            self.resources = ()
        if self.operation_state.phase == "Succeeded":
            self.operation_state.sync_result = None


class Application(ManagedObject):
    spec: ApplicationSpec = field(default_factory=ApplicationSpec)
    status: ApplicationStatus = field(default_factory=ApplicationStatus)
