"""The kinds that playbooks can read, each with the struct it is decoded into."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from bot.model.objects import apis, core, limits, openshift, pods, rbac, workloads
from bot.model.objects.meta import Object
from bot.model.refs import Ref, Resource, guess_plural, kind_id, split_api_version

T = TypeVar("T", bound=Object)


@dataclass(frozen=True, eq=False)
class Kind(Generic[T]):
    resource: Resource
    model: type[T]
    fields: frozenset[tuple[str, ...]] = frozenset()  # further paths to keep, in `Object.fields`
    keep: Callable[[T], bool] | None = None  # objects it rejects are never cached
    page_size: int = 100  # all kinds are listed at once, and their pages add up in memory
    guessed: bool = False  # the plural and scope are to be looked up in discovery
    # Few clusters have it, in versions that differ: any served one is read, and a refusal is rarely tried again.
    add_on: bool = False
    id: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", kind_id(self.resource.group, self.resource.kind))

    def __repr__(self) -> str:
        return self.id

    def ref(self, name: str, namespace: str = "") -> Ref:
        return self.resource.ref(name, namespace)


@dataclass(frozen=True, eq=False)
class Index(Generic[T]):
    """Finds objects by keys computed from each object alone. Built on first use, then kept current."""

    kind: Kind[T]
    keys: Callable[[T], Iterable[Hashable]]
    only: Callable[[T], bool] | None = None  # as in a `Trigger`


def define(api_version: str, kind: str, model: type[T], *, namespaced: bool = True, **more: Any) -> Kind[T]:
    group, version = split_api_version(api_version)
    plural = more.pop("plural", None) or guess_plural(kind)
    return Kind(Resource(group, version, plural, kind, namespaced), model, **more)


def _tells_of_trouble(event: core.Event) -> bool:
    if event.reason == "NotTriggerScaleUp":  # Normal, though the autoscaler says why a pod gets no node
        return True
    # A probe's kill is a Normal event, under the same reason as every ordinary stop.
    return event.type == "Warning" or (event.reason == "Killing" and "probe" in event.message)


_RBAC = "rbac.authorization.k8s.io/v1"
_ADMISSION = "admissionregistration.k8s.io/v1"

POD = define("v1", "Pod", pods.Pod)
NAMESPACE = define("v1", "Namespace", core.Namespace, namespaced=False)
NODE = define("v1", "Node", core.Node, namespaced=False)
EVENT = define("v1", "Event", core.Event, keep=_tells_of_trouble)
SERVICE = define("v1", "Service", apis.Service)
LIMIT_RANGE = define("v1", "LimitRange", limits.LimitRange)
RESOURCE_QUOTA = define("v1", "ResourceQuota", limits.ResourceQuota)
SHARED_QUOTA = define("quota.openshift.io/v1", "AppliedClusterResourceQuota", limits.SharedQuota)
LEASE = define("coordination.k8s.io/v1", "Lease", core.Lease)
ENDPOINT_SLICE = define("discovery.k8s.io/v1", "EndpointSlice", apis.EndpointSlice)
DEPLOYMENT = define("apps/v1", "Deployment", workloads.Workload)
REPLICA_SET = define("apps/v1", "ReplicaSet", workloads.Workload)
STATEFUL_SET = define("apps/v1", "StatefulSet", workloads.Workload)
DAEMON_SET = define("apps/v1", "DaemonSet", workloads.Workload)
JOB = define("batch/v1", "Job", workloads.Job)
CRON_JOB = define("batch/v1", "CronJob", workloads.CronJob)
API_SERVICE = define("apiregistration.k8s.io/v1", "APIService", apis.APIService, namespaced=False)
VALIDATING_WEBHOOKS = define(
    _ADMISSION, "ValidatingWebhookConfiguration", apis.WebhookConfiguration, namespaced=False
)
MUTATING_WEBHOOKS = define(
    _ADMISSION, "MutatingWebhookConfiguration", apis.WebhookConfiguration, namespaced=False
)
CRD = define(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    apis.CustomResourceDefinition,
    namespaced=False,
    page_size=25,  # one schema can take a megabyte
)
ROLE = define(_RBAC, "Role", rbac.Role)
ROLE_BINDING = define(_RBAC, "RoleBinding", rbac.Binding)
CLUSTER_ROLE = define(_RBAC, "ClusterRole", rbac.Role, namespaced=False)
CLUSTER_ROLE_BINDING = define(_RBAC, "ClusterRoleBinding", rbac.Binding, namespaced=False)
CLUSTER_OPERATOR = define(
    "config.openshift.io/v1", "ClusterOperator", openshift.ClusterOperator, namespaced=False
)
CLUSTER_VERSION = define(
    "config.openshift.io/v1", "ClusterVersion", openshift.ClusterVersion, namespaced=False
)

KNOWN: dict[str, Kind[Any]] = {kind.id: kind for kind in list(globals().values()) if isinstance(kind, Kind)}
