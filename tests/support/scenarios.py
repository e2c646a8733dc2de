"""One staged fault for each fix, with what the cluster must look like afterwards.

Each is `async def (stage) -> (words on its card, async check)`, so that the same faults can be fixed under full
rights and under the chart's.
"""

import asyncio
import secrets

from bot.sandbox import faults
from bot.sandbox.admin import manifest, stamp
from bot.sandbox.aggregated_api import AggregatedApi
from bot.sandbox.processes import until
from bot.sandbox.stage import api_service, container

SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__.replace("_", "-")] = function
    return function


def unique(stem):
    return f"{stem}-{secrets.token_hex(2)}"


async def gone(stage, obj):
    async def is_gone():
        return await stage.admin.get(obj) is None

    await until(is_gone, f"{obj['metadata']['name']} to go", 90)


async def main_container(stage, deployment):
    return (await stage.admin.get(deployment))["spec"]["template"]["spec"]["containers"][0]


async def uids(stage, deployment):
    return {pod["metadata"]["uid"] for pod in await stage.pods(deployment)}


@scenario
async def restart_operator(stage):
    await faults.catalog(stage)
    operator = await faults.stale_operator(stage)
    operand = manifest("Deployment", "apiserver", "openshift-service-catalog-apiserver")
    own_pods, operand_pods = await uids(stage, operator.deployment), await uids(stage, operand)

    async def check():
        await stage.has_condition(operator.object, "Available")
        assert not own_pods & await uids(stage, operator.deployment)
        assert operand_pods == await uids(stage, operand)

    return "stale status", check


@scenario
async def delete_apiservice(stage):
    blocked = (unique("team"), unique("team"))
    leftover = await faults.leftover_api(stage, "external.metrics.k8s.io", "scaler", blocked)

    async def check():
        for obj in (leftover, *(manifest("Namespace", name) for name in blocked)):
            await gone(stage, obj)

    return "external.metrics.k8s.io", check


@scenario
async def clear_namespace(stage):
    api, names = await faults.catalog(stage), (unique("team-a"), unique("team-b"))
    api.add("ServiceInstance", "default", "bystander")
    await faults.undeletable_content(stage, api, names)

    async def check():
        for name in names:
            await gone(stage, manifest("Namespace", name))
        assert [key[2] for key in api.objects] == ["bystander"]

    return "orders-db", check


@scenario
async def bump_probe(stage):
    deployment = await faults.liveness_restarts(stage, "shop", unique("cart"))

    async def check():
        probe = (await main_container(stage, deployment))["livenessProbe"]
        assert (probe["timeoutSeconds"], probe["failureThreshold"]) == (5, 4)

    return deployment["metadata"]["name"], check


@scenario
async def split_probes(stage):
    image = "registry.example.com/service-catalog:v3.10"
    deployment = await faults.liveness_restarts(stage, "shop", unique("broker"), image=image)

    async def check():
        patched = await main_container(stage, deployment)
        assert patched["readinessProbe"]["httpGet"]["path"] == "/healthz/ready"
        assert patched["livenessProbe"]["httpGet"]["path"] == "/healthz"

    return deployment["metadata"]["name"], check


@scenario
async def add_startup_probe(stage):
    probes = {
        "livenessProbe": faults.http_probe(failureThreshold=2),
        "readinessProbe": faults.http_probe("/ready"),
    }
    deployment = await stage.deployment("shop", container(unique("jvm"), behaviour={"START": 3}, **probes))

    async def check():
        assert (await main_container(stage, deployment))["startupProbe"]["httpGet"]["path"] == "/healthz"

    return deployment["metadata"]["name"], check


async def hungry(stage, namespace="shop", needs=300):
    main = container(unique("search"), behaviour={"MEMORY": needs}, resources={"limits": {"memory": "256Mi"}})
    return await stage.deployment(namespace, main)


@scenario
async def raise_memory_limit(stage):
    deployment = await hungry(stage)

    async def check():
        assert (await main_container(stage, deployment))["resources"]["limits"]["memory"] == "512Mi"

    return deployment["metadata"]["name"], check


@scenario
async def restart_api_backends(stage):
    api = AggregatedApi("reports.example.com", ("Report",))
    api.failing = True
    deployment = await stage.serve(api, "reports", replicas=2)
    wedged, fewest_ready = await uids(stage, deployment), []

    async def recover_once_replaced():
        while True:
            pods = [pod for pod in await stage.pods(deployment) if "deletionTimestamp" not in pod["metadata"]]
            fewest_ready.append(sum(pod["status"]["phase"] == "Running" for pod in pods))
            api.failing = bool(wedged & {pod["metadata"]["uid"] for pod in pods})
            await asyncio.sleep(0.05)

    stage.keep_running(recover_once_replaced())

    async def check():
        assert not wedged & await uids(stage, deployment)
        assert min(fewest_ready) >= 1

    return "reports.example.com", check


@scenario
async def correct_apiservice(stage):
    api = AggregatedApi("billing.example.com", ("Invoice",))
    _, port = await stage.backend(api, "billing", "acme-billing")
    misnamed = await stage.create(api_service(api.group, "billing", "billing", port))

    async def check():
        assert (await stage.admin.get(misnamed))["spec"]["service"]["name"] == "acme-billing"
        await stage.has_condition(misnamed, "Available")

    return "billing.example.com", check


async def dead_webhook(stage, name):
    await stage.namespace("mesh")
    webhook = {
        "name": f"{name}.mesh.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": f"{name}-webhook", "namespace": "mesh"}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["CREATE"],
                "resources": ["podtemplates"],
            }
        ],
    }
    return await stage.create(manifest("ValidatingWebhookConfiguration", name, webhooks=[webhook]))


@scenario
async def remove_webhook(stage):
    configuration = await dead_webhook(stage, unique("mesh"))
    return configuration["metadata"]["name"], lambda: gone(stage, configuration)


@scenario
async def remove_finalizers(stage):
    await stage.definition("mq.example.com", "Queue")
    namespace = await stage.namespace(unique("orders"))
    held = {"finalizers": ["mq.example.com/cleanup"]}
    name = namespace["metadata"]["name"]
    await stage.create(manifest("Queue", "refunds", name, api_version="mq.example.com/v1", metadata=held))
    await stage.admin.delete(namespace)
    await stage.has_condition(namespace, "NamespaceFinalizersRemaining")
    return name, lambda: gone(stage, namespace)


@scenario
async def carry_over_rule(stage):
    await faults.catalog(stage)
    await faults.renamed_resources(stage)
    user = "system:serviceaccount:kube-service-catalog:service-catalog-controller"

    async def may(verb, resource):
        spec = {
            "user": user,
            "resourceAttributes": {"verb": verb, "group": faults.CATALOG, "resource": resource},
        }
        review = manifest("SubjectAccessReview", "", api_version="authorization.k8s.io/v1", spec=spec)
        return (await stage.admin.create(review))["status"]["allowed"]

    async def check():
        try:
            assert await may("list", "serviceinstances")
            assert not await may("delete", "serviceinstances")
            assert not await may("list", "serviceplans")
        finally:
            await remove_carried_over(stage)

    return "controller-manager", check


async def remove_carried_over(stage):
    for kind in ("ClusterRoleBinding", "ClusterRole"):
        for obj in await stage.admin.all(kind):
            if "service-catalog-controller-" in obj["metadata"]["name"]:
                await stage.admin.delete(obj)


@scenario
async def roll_back_deployment(stage):
    good = container(unique("checkout"))
    deployment = await stage.deployment("shop", good, replicas=2)
    await stage.rolled_out(deployment)
    serving = await uids(stage, deployment)
    bad = {**good, "image": f"{good['image']}-missing"}
    await stage.admin.patch(deployment, {"spec": {"template": {"spec": {"containers": [bad]}}}})

    async def check():
        assert (await main_container(stage, deployment))["image"] == good["image"]
        assert await uids(stage, deployment) == serving

    return good["name"], check


@scenario
async def delete_failed_job(stage):
    await stage.namespace("shop")
    name = unique("export")

    def run(status):
        pod = {"restartPolicy": "Never", "containers": [container(name, behaviour={"EXIT": status})]}
        return {"backoffLimit": 0, "template": {"spec": pod}}

    spec = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": run(0)}}
    cron_job = await stage.create(manifest("CronJob", name, "shop", spec=spec))
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "uid": cron_job["metadata"]["uid"]}
    owned = {"ownerReferences": [{**owner, "controller": True}]}
    failed = await stage.create(manifest("Job", f"{name}-1", "shop", metadata=owned, spec=run(1)))
    await stage.has_condition(failed, "Failed")
    # Start times are whole seconds, and Kubernetes 1.25 fails a Job within one.
    ended = stamp()
    await until(lambda: stamp() > ended, "the next second")
    passed = await stage.create(manifest("Job", f"{name}-2", "shop", metadata=owned, spec=run(0)))
    await stage.has_condition(passed, "Complete")

    async def check():
        await gone(stage, failed)
        assert await stage.admin.get(passed)

    return f"{name}-1", check
