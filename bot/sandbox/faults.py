"""Incidents, staged so that the real control plane produces their symptoms."""

from bot.sandbox.admin import Json, manifest, path_of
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


async def database_down(stage: Stage, namespace: str = "billing") -> None:
    """Its disk is full, and the two services that use it crash behind it."""
    full = 'PANIC: could not write to file "pg_wal/xlogtemp.31": No space left on device'
    await stage.deployment(namespace, container("postgres", behaviour={"EXIT": 1, "LOG": full}))
    await _service(stage, namespace, "db", {"app": "postgres"}, 5432)
    errors = {
        "invoices": "fatal: dial tcp db:5432: connect: connection refused",
        "ledger": 'psycopg2.OperationalError: connection to server at "db", port 5432 failed: Connection refused',
    }
    for name, error in errors.items():
        await stage.deployment(namespace, container(name, behaviour={"EXIT": 1, "LOG": error}))


async def first_release(stage: Stage, namespace: str = "shop", name: str = "cart") -> Json:
    deployment = await stage.deployment(namespace, container(name), replicas=2)
    await stage.rolled_out(deployment)
    return deployment


async def release(stage: Stage, deployment: Json, cause: str, behaviour: Json | None = None) -> None:
    name = deployment["metadata"]["name"]
    main = container(name, image=f"registry.example.com/{name}:1.1", behaviour=behaviour)
    metadata = {"annotations": {"kubernetes.io/change-cause": cause}}
    await stage.admin.client.send(
        "PATCH",
        path_of(deployment),
        {"metadata": metadata, "spec": {"template": {"spec": {"containers": [main]}}}},
        query={"fieldManager": "kubectl-patch"},  # or the history would name the bot
        content_type="application/merge-patch+json",
    )
    await stage.rolled_out(deployment)


async def bad_deploy(stage: Stage, deployment: Json) -> None:
    """The new pods live long enough for the rollout to finish, and for the old ones to go."""
    behaviour = {"EXIT": 2, "RUNS": 4, "LOG": "panic: assignment to entry in nil map"}
    await release(stage, deployment, "Release 1.1: cache prices", behaviour)


async def service_misses_its_pods(stage: Stage, namespace: str = "web") -> None:
    """The pods' label was renamed, and the Service's selector was not."""
    await stage.deployment(namespace, container("storefront"))
    await _service(stage, namespace, "storefront", {"app": "store-front"}, 8080)


async def _service(stage: Stage, namespace: str, name: str, selector: dict[str, str], port: int) -> None:
    spec = {"selector": selector, "ports": [{"port": port}]}
    await stage.create(manifest("Service", name, namespace, spec=spec))


async def delete_namespaces(stage: Stage, names: tuple[str, ...], condition: str) -> None:
    namespaces = [await stage.namespace(name) for name in names]
    for namespace in namespaces:
        await stage.admin.delete(namespace)
    for namespace in namespaces:
        await stage.has_condition(namespace, condition)
