"""Argo CD's Application, which both the guards and a playbook read."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Shape, Status, Time
from bot.model.objects.sources import InlinePatch, packed, without_credentials


class Automated(Shape):
    self_heal: bool = False
    enabled: bool = True


class SyncPolicy(Shape):
    automated: Automated | None = None


class Destination(Shape):
    server: str = ""
    name: str = ""
    namespace: str = ""


class DirectoryOptions(Shape):
    recurse: bool = False
    include: str = ""
    exclude: str = ""


class Replicas(Shape):
    name: str = ""


class KustomizeOptions(Shape):
    namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    images: tuple[str, ...] = ()
    replicas: tuple[Replicas, ...] = ()
    patches: tuple[InlinePatch, ...] = ()
    components: tuple[str, ...] = ()
    common_labels: dict[str, str] = {}
    common_annotations: dict[str, str] = {}


class Source(Shape):
    repo_url: str = field(default="", name="repoURL")
    path: str = ""
    target_revision: str = ""
    chart: str = ""
    ref: str = ""
    directory: DirectoryOptions | None = None
    kustomize: KustomizeOptions | None = None
    # Only whether they are there: their values can hold credentials.
    helm: Shape | None = None
    plugin: Shape | None = None

    def __post_init__(self) -> None:
        self.repo_url = without_credentials(self.repo_url)
        if self.directory == DirectoryOptions():
            self.directory = None  # as Argo CD reads it


class Hydrator(Shape):
    dry_source: Source = field(default_factory=Source)


class ApplicationSpec(Shape):
    sync_policy: SyncPolicy = field(default_factory=SyncPolicy)
    destination: Destination = field(default_factory=Destination)
    source: Source | None = None
    sources: tuple[Source, ...] = ()
    source_hydrator: Hydrator | None = None

    @property
    def inputs(self) -> tuple[Source, ...]:
        """The sources that people edit."""
        if self.source_hydrator:
            return (self.source_hydrator.dry_source,)
        return self.sources or ((self.source,) if self.source else ())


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
    source_type: str = ""
    listed: str = field(default="", name="\x7flisted")  # the resources' names, packed

    def __post_init__(self) -> None:
        if self.resources:
            self.listed = packed(f"{e.namespace}_{e.name}_{e.group}_{e.kind}" for e in self.resources)
        # These lists are most of an application, and matter only when something is wrong.
        if self.health.status != "Degraded":
            self.resources = ()
        if self.operation_state.phase == "Succeeded":
            self.operation_state.sync_result = None


class Application(ManagedObject):
    spec: ApplicationSpec = field(default_factory=ApplicationSpec)
    status: ApplicationStatus = field(default_factory=ApplicationStatus)

    @property
    def is_local(self) -> bool:
        where = self.spec.destination
        return "kubernetes.default" in where.server if where.server else where.name in ("", "in-cluster")
