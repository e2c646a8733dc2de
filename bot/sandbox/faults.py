"""The founding incidents, staged so that the real control plane produces their symptoms."""

from bot.sandbox.admin import Json, manifest
from bot.sandbox.aggregated_api import CATALOG_KINDS, VERSION, AggregatedApi
from bot.sandbox.operator import Operator
from bot.sandbox.stage import Stage, api_service, container

CATALOG = "servicecatalog.k8s.io"


def http_probe(path: str = "/healthz", **timing: int) -> Json:
    return {"httpGet": {"path": path, "port": 8080}, "periodSeconds": 1, "timeoutSeconds": 1, **timing}


async def catalog(stage: Stage, namespace: str = "openshift-service-catalog-apiserver") -> AggregatedApi:
    api = AggregatedApi(CATALOG, CATALOG_KINDS)
    await stage.serve(api, namespace, replicas=3)
    return api


async def stale_operator(stage: Stage, *, restart_cures: bool = True) -> Operator:
    """Needs the catalog. Its operator says that it answers 503, and it does not."""
    operator = Operator(stage, "service-catalog-apiserver", f"{VERSION}.{CATALOG}")
    operator.restart_cures = restart_cures
    await operator.start()
    await operator.go_stale()
    return operator


async def placeholder_version(stage: Stage, name: str = "kube-apiserver") -> Operator:
    operator = Operator(stage, name)
    operator.version = f"0.0.0_version_cluster-{name}-operator"
    await operator.start()
    return operator


async def liveness_restarts(
    stage: Stage, namespace: str, name: str, *, image: str = "", stall: int = 4
) -> Json:
    """Its health check hangs for some seconds now and then, which its liveness probe takes for death."""
    probes = {
        "livenessProbe": http_probe(failureThreshold=2),
        "readinessProbe": http_probe(failureThreshold=9),
    }
    main = container(name, image=image, behaviour={"STALL": f"{stall}/2"}, **probes)
    return await stage.deployment(namespace, main, replicas=2)


async def leftover_api(stage: Stage, group: str, namespace: str, blocked: tuple[str, ...] = ()) -> Json:
    """An uninstall left its APIService behind, which stops every namespace from being deleted."""
    await stage.namespace(namespace)
    leftover = await stage.create(api_service(group, namespace, f"{namespace}-metrics"))
    await stage.has_condition(leftover, "Available", "False")
    await delete_namespaces(stage, blocked, "NamespaceDeletionDiscoveryFailure")
    return leftover


async def undeletable_content(stage: Stage, api: AggregatedApi, namespaces: tuple[str, ...]) -> None:
    """The catalog answers JSON but not protobuf, so the namespace controller fails on each of its types."""
    api.without_protobuf = True
    api.add("ServiceInstance", namespaces[0], "orders-db")
    await delete_namespaces(stage, namespaces, "NamespaceDeletionContentFailure")


async def renamed_resources(stage: Stage, namespace: str = "kube-service-catalog") -> Json:
    """Needs the catalog. Its controller's role still names the resources as they used to be called."""
    name = "service-catalog-controller"
    rule = {"apiGroups": [CATALOG], "resources": ["instances", "bindings"], "verbs": ["get", "list", "watch"]}
    await stage.namespace(namespace)
    await stage.create(manifest("ServiceAccount", name, namespace))
    await stage.create(manifest("ClusterRole", name, rules=[rule]))
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
    account = {"kind": "ServiceAccount", "name": name, "namespace": namespace}
    await stage.create(manifest("ClusterRoleBinding", name, roleRef=role, subjects=[account]))
    main = container("controller-manager", behaviour={"LISTS": f"/apis/{CATALOG}/{VERSION}/serviceinstances"})
    return await stage.deployment(namespace, main, serviceAccountName=name)


async def delete_namespaces(stage: Stage, names: tuple[str, ...], condition: str) -> None:
    namespaces = [await stage.namespace(name) for name in names]
    for namespace in namespaces:
        await stage.admin.delete(namespace)
    for namespace in namespaces:
        await stage.has_condition(namespace, condition)
