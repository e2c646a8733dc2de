"""Flux's kinds, and what each rests on."""

from msgspec import field

from bot.playbook import Ref, Shape, define
from playbooks.addons.objects import AddOnObject, AddOnStatus, ObservedCondition, Reference

SOURCES = "source.toolkit.fluxcd.io"
_UNDER_WAY = ("Progressing", "Suspended")


class ChartSpec(Shape):
    source_ref: Reference = field(default_factory=Reference)


class Chart(Shape):
    spec: ChartSpec = field(default_factory=ChartSpec)


class FluxSpec(Shape):
    suspend: bool = False
    type: str = ""
    source_ref: Reference | None = None
    chart_ref: Reference | None = None
    chart: Chart | str = ""  # a HelmChart has the chart's name here
    depends_on: tuple[Reference, ...] = ()
    release_name: str = ""
    target_namespace: str = ""


class FluxStatus(AddOnStatus):
    helm_chart: str = ""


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
            source = spec.chart.spec.source_ref.ref("HelmRepository", self.namespace, SOURCES)
            name = self.status.helm_chart.rpartition("/")[2] or f"{self.namespace}-{self.name}"
            found += [HELM_CHART.ref(name, source.namespace), source]
        references = filter(None, (spec.source_ref, spec.chart_ref))
        return [*found, *(each.ref("GitRepository", self.namespace, SOURCES) for each in references)]

    @property
    def dependencies(self) -> list[Ref]:
        return [self.resource.ref(e.name, e.namespace or self.namespace) for e in self.spec.depends_on]


KUSTOMIZATION = define("kustomize.toolkit.fluxcd.io/v1", "Kustomization", FluxObject, add_on=True)
HELM_RELEASE = define("helm.toolkit.fluxcd.io/v2", "HelmRelease", FluxObject, add_on=True)
HELM_CHART = define(f"{SOURCES}/v1", "HelmChart", FluxObject, add_on=True)
FLUX_KINDS = (
    KUSTOMIZATION,
    HELM_RELEASE,
    HELM_CHART,
    *(
        define(f"{SOURCES}/v1", kind, FluxObject, add_on=True)
        for kind in ("GitRepository", "OCIRepository", "HelmRepository", "Bucket")
    ),
)
