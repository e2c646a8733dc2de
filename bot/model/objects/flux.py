"""Flux's objects, which both the guards and a playbook read, and what each rests on."""

from msgspec import field

from bot.model.objects.add_ons import AddOnObject, AddOnStatus, ObservedCondition, Reference
from bot.model.objects.meta import Shape
from bot.model.objects.sources import InlinePatch, packed, without_credentials
from bot.model.refs import Ref

FLUX_SOURCES = "source.toolkit.fluxcd.io"
_UNDER_WAY = ("Progressing", "Suspended")


class ChartSpec(Shape):
    source_ref: Reference = field(default_factory=Reference)
    chart: str = ""
    version: str = ""


class Chart(Shape):
    spec: ChartSpec = field(default_factory=ChartSpec)


class Revision(Shape):
    branch: str = ""
    tag: str = ""
    semver: str = ""
    name: str = ""
    commit: str = ""
    digest: str = ""


class Named(Shape):
    name: str = ""


class CommonMetadata(Shape):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class FluxSpec(Shape):
    suspend: bool = False
    type: str = ""
    source_ref: Reference | None = None
    chart_ref: Reference | None = None
    chart: Chart | str = ""  # a HelmChart has the chart's name here
    depends_on: tuple[Reference, ...] = ()
    release_name: str = ""
    target_namespace: str = ""
    kube_config: Shape | None = None
    # Of a source.
    url: str = ""
    bucket_name: str = ""
    ref: Revision = field(default_factory=Revision)
    include: tuple[Shape, ...] = ()
    # Of a Kustomization.
    path: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    images: tuple[Named, ...] = ()
    patches: tuple[InlinePatch, ...] = ()
    components: tuple[str, ...] = ()
    common_metadata: CommonMetadata | None = None
    post_build: Shape | None = None  # only whether it is there: its values can be credentials

    def __post_init__(self) -> None:
        self.url = without_credentials(self.url)


class Entry(Shape):
    id: str = ""


class Inventory(Shape):
    entries: tuple[Entry, ...] = ()


class FluxStatus(AddOnStatus):
    helm_chart: str = ""
    inventory: Inventory | None = None
    listed: str = field(default="", name="\x7flisted")  # the inventory, packed

    def __post_init__(self) -> None:
        if self.inventory:
            self.listed, self.inventory = packed(each.id for each in self.inventory.entries), None


class FluxObject(AddOnObject):
    spec: FluxSpec = field(default_factory=FluxSpec)
    status: FluxStatus = field(default_factory=FluxStatus)

    @property
    def failure(self) -> ObservedCondition | None:
        """Ready turns Unknown at each retry, so the other conditions are asked too."""
        ready = self.ready
        if ready.true or self.spec.suspend or self.deleting:
            return None
        if ready.false and ready.reason not in _UNDER_WAY:
            return ready
        for each in self.status.conditions:
            if each.true and (each.type == "Stalled" or each.type.endswith("Failed")):
                return each
        retry = self.status.condition("Reconciling")
        if retry.reason != "ProgressingWithRetry":
            return None
        return next((each for each in self.status.conditions if each.false), retry)

    @property
    def sources(self) -> list[Ref]:
        """The nearest first."""
        spec, found = self.spec, []
        if isinstance(spec.chart, Chart):
            source = spec.chart.spec.source_ref.ref("HelmRepository", self.namespace, FLUX_SOURCES)
            name = self.status.helm_chart.rpartition("/")[2] or f"{self.namespace}-{self.name}"
            found += [Ref("HelmChart", source.namespace, name, FLUX_SOURCES), source]
        references = filter(None, (spec.source_ref, spec.chart_ref))
        return [*found, *(each.ref("GitRepository", self.namespace, FLUX_SOURCES) for each in references)]

    @property
    def dependencies(self) -> list[Ref]:
        return [self.resource.ref(e.name, e.namespace or self.namespace) for e in self.spec.depends_on]
