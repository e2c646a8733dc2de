"""A bot confined to namespaces: what the chart grants, and the bot at work with only that."""

import json
import re
from functools import partial

import yaml

from bot.sandbox.admin import manifest, path_of
from bot.sandbox.processes import until
from bot.sandbox.slack.workspace import APPROVER
from bot.sandbox.stage import container
from tests.deployment.conftest import CHART
from tests.support.proxy import faulty_proxy
from tests.support.scenarios import main_container, unique

RBAC = "rbac.authorization.k8s.io"
NAMES_NO_OBJECT = re.compile(r"/api(/v1)?|/apis(/[^/]+){0,2}|.*/selfsubjectaccessreviews")


def grants(documents):
    """(namespace, resource) for each rule. The namespace of a ClusterRole is ""."""
    roles = [each for each in documents if each["kind"] in ("Role", "ClusterRole")]
    return {
        (role["metadata"].get("namespace", ""), resource)
        for role in roles
        for rule in role["rules"]
        for resource in rule["resources"]
    }


def places_of(resource, documents):
    return {namespace for namespace, granted in grants(documents) if granted == resource}


async def test_the_rights_follow_the_chosen_clusters_settings(helm):
    clusters = [
        {"name": "eu", "read_logs_in": ["kube-system"]},
        {"name": "us", "kubeconfig": "us", "namespaces": ["shop", "pay"], "cluster_resources": ["nodes"]},
        {"name": "ap", "kubeconfig": "ap", "namespaces": '["shop"]', "read_logs": "No"},
    ]
    config = {"clusters": clusters, "fixes": ["request-restart", "request-cordon", "clear-namespace"]}
    render = partial(helm.render, config=config, kubeconfigs={"existingSecret": "clusters"})

    eu = await render()
    us = await render(rbac={"cluster": "us"})
    ap = await render(rbac={"cluster": "ap", "withoutGroups": ["keda.sh"]})

    assert (places_of("pods/log", eu), places_of("pods", eu)) == ({"kube-system"}, {""})
    assert {resource for namespace, resource in grants(us) if not namespace} == {"nodes"}
    assert places_of("pods/log", us) == places_of("pods/eviction", us) == {"shop", "pay"}
    assert places_of("pods/log", ap) == places_of("scaledobjects", ap) == places_of("nodes", ap) == set()
    assert places_of("pods", ap) == {"shop"}
    assert all(each["metadata"].get("namespace") for each in ap)


async def bad_release(stage, namespace):
    good = container(unique("checkout"))
    deployment = await stage.deployment(namespace, good, replicas=2)
    await stage.rolled_out(deployment)
    bad = {**good, "image": f"{good['image']}-missing"}
    await stage.admin.patch(deployment, {"spec": {"template": {"spec": {"containers": [bad]}}}})
    return deployment, good


async def make_admin(stage, plane, user, namespace):
    """Real add-ons extend the role `admin`. Those that other tests have left on the plane do not."""
    served = {each["name"] for each in (await plane.client.get("/apis"))["groups"]}
    add_ons = served.intersection(yaml.safe_load((CHART / "files/rights.yaml").read_text())["addOnGroups"])
    rules = [{"apiGroups": [each], "resources": ["*"], "verbs": ["*"]} for each in add_ons]
    await stage.create(manifest("Role", "add-ons", namespace, rules=rules))
    subjects = [{"apiGroup": RBAC, "kind": "User", "name": user}]
    for kind, name in (("ClusterRole", "admin"), ("Role", "add-ons")):
        role = {"apiGroup": RBAC, "kind": kind, "name": name}
        await stage.create(manifest("RoleBinding", name, namespace, roleRef=role, subjects=subjects))


async def test_a_namespaces_admin_installs_it_and_it_stays_inside(helm, stage, plane, make_bot, channel):
    home, other, name = unique("team"), unique("other"), unique("svcat-bot")
    await stage.namespace(home)
    await make_admin(stage, plane, "lea", home)
    config = {
        "clusters": [{"name": "prod-eu", "namespaces": [home]}],
        "fixes": ["roll-back-deployment", "request-restart"],
        "approvers": [APPROVER],
        "hold": "1s",
        "group_wait": "1s",
        "config_map_changes": True,
        "ignore": [{"names": [f"{name}*"]}],  # its own pod has no storage here
    }
    as_lea = ("--namespace", home, "--kubeconfig", plane.admin_kubeconfig, "--kube-as-user", "lea")
    ran = await helm.run("install", name, *as_lea, values={"config": config})
    assert ran.status == 0, ran.err
    settings = yaml.safe_load(
        (await stage.admin.get(manifest("ConfigMap", name, home)))["data"]["config.yaml"]
    )
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
    token = await plane.client.send("POST", path_of(manifest("ServiceAccount", name, home), "token"), request)
    _, outside = await bad_release(stage, other)
    deployment, inside = await bad_release(stage, home)

    async with faulty_proxy(plane) as proxy:
        kubeconfig = plane.kubeconfig(name, port=proxy.port, token=token["status"]["token"])
        settings["clusters"][0]["kubeconfig"] = str(kubeconfig)
        bot = make_bot(**{key: value for key, value in settings.items() if key not in ("http", "database")})
        await bot.start()

        await channel.fix(inside["name"], fix="roll-back-deployment")
        assert (await main_container(stage, deployment))["image"] == inside["image"]
        await bot.assert_fixed_on_record()
        assert outside["name"] not in json.dumps(await bot.audit())

        status = await channel.ask("status")
        assert f"confined to namespace {home}" in status
        assert "cannot see" not in status.lower()
        assert "confined to" in await channel.ask(f"logs deploy/{other}/{outside['name']}")
        assert "confined to" in await channel.ask(f"explain configmap/{other}/settings")
        assert "kube-root-ca.crt" in await channel.ask("explain configmap/kube-root-ca.crt")
        assert inside["name"] in await channel.ask(f"events ns/{home}")
        await channel.ask(f"restart deploy/{home}/{inside['name']}")
        await until(lambda: bot.audit("requested"), "the request's card")
        ready = json.loads((await bot.get("/readyz"))[1])
        assert ready["confined"] == {"prod-eu": {"namespaces": [home], "unseen": {}}}
        metrics = (await bot.get("/metrics"))[1]
        assert set(re.findall(r"svcat_kind_visible\{.*\} (\S+)", metrics)) == {"1.0"}
        doctor = await bot.cli("doctor")
        assert (doctor.status, "warn" in doctor.out) == (0, False), doctor.out
        await bot.kill()

    paths = {each.partition("?")[0] for each in proxy.requests}
    # `explain` tries a get, and then lists.
    assert proxy.forbidden == [f"/api/v1/namespaces/{home}/configmaps/kube-root-ca.crt"]
    assert [
        each for each in paths if f"/namespaces/{home}" not in each and not NAMES_NO_OBJECT.fullmatch(each)
    ] == []
