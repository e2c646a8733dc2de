"""The Operator Lifecycle Manager's objects."""

from datetime import timedelta

from msgspec import field

from bot.playbook import CLUSTER_VERSION, Object, Shape, Status, Time, View, define


class Connection(Shape):
    address: str = ""
    last_observed_state: str = ""


class SourceSpec(Shape):
    image: str = ""


class SourceStatus(Shape):
    reason: str = ""
    message: str = ""
    connection_state: Connection = field(default_factory=Connection)


class CatalogSource(Object):
    spec: SourceSpec = field(default_factory=SourceSpec)
    status: SourceStatus = field(default_factory=SourceStatus)


class SubscriptionSpec(Shape):
    name: str = ""
    channel: str = ""
    source: str = ""
    source_namespace: str = ""


class SubscriptionStatus(Status):
    current_csv: str = field(default="", name="currentCSV")
    installed_csv: str = field(default="", name="installedCSV")


class Subscription(Object):
    spec: SubscriptionSpec = field(default_factory=SubscriptionSpec)
    status: SubscriptionStatus = field(default_factory=SubscriptionStatus)


class Named(Shape):
    name: str = ""


class Strategy(Shape):
    deployments: tuple[Named, ...] = ()


class Install(Shape):
    spec: Strategy = field(default_factory=Strategy)


class Definitions(Shape):
    owned: tuple[Named, ...] = ()


class VersionSpec(Shape):
    install: Install = field(default_factory=Install)
    definitions: Definitions = field(default_factory=Definitions, name="customresourcedefinitions")


class Phase(Shape):
    phase: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: Time | None = None


class Requirement(Named):
    kind: str = ""
    status: str = ""


class VersionStatus(Phase):
    conditions: tuple[Phase, ...] = ()  # its latest phases, oldest first
    requirement_status: tuple[Requirement, ...] = ()


class ServiceVersion(Object):
    spec: VersionSpec = field(default_factory=VersionSpec)
    status: VersionStatus = field(default_factory=VersionStatus)


def _is_original(version: ServiceVersion) -> bool:
    """An operator that serves all namespaces is copied into each of them."""
    return version.status.reason != "Copied" and "olm.copiedFrom" not in version.metadata.labels


_API = "operators.coreos.com/v1alpha1"
CATALOG_SOURCE = define(_API, "CatalogSource", CatalogSource)
SUBSCRIPTION = define(_API, "Subscription", Subscription)
SERVICE_VERSION = define(_API, "ClusterServiceVersion", ServiceVersion, keep=_is_original, page_size=50)
HOLD = timedelta(minutes=15)


def hold_in(view: View) -> timedelta | None:
    """Catalogs and operators come and go while the cluster's nodes reboot."""
    version = view.get(CLUSTER_VERSION, "version")
    return 2 * HOLD if version and version.update_in_progress else None
