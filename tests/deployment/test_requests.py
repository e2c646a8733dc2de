"""All five requests on the real control plane, by a bot that has only the chart's rules for them."""

from bot.sandbox.admin import path_of
from bot.sandbox.stage import container
from tests.deployment.test_least_privilege import install  # noqa: F401
from tests.support.diagnosing import library
from tests.support.requesting import request
from tests.support.scenarios import main_container, uids, unique


async def test_each_request_works_and_the_next_deploy_goes_through(install, stage, channel):  # noqa: F811
    name, client = unique("cart"), stage.admin.client
    await stage.namespace("shop")

    async def deploy(version):
        """As Helm does it, and without force."""
        template = {
            "metadata": {"labels": {"app": name}},
            "spec": {"containers": [container(name, image=f"registry.example.com/cart:{version}")]},
        }
        spec = {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template}
        meta = {"name": name, "namespace": "shop", "annotations": {"meta.helm.sh/release-name": "shop"}}
        body = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": meta, "spec": spec}
        options = {"query": {"fieldManager": "helm"}, "content_type": "application/apply-patch+yaml"}
        await client.send("PATCH", path_of(body), body, **options)
        return body

    async def done(command):
        card = await request(channel, command)
        await channel.click(card, "approve")
        await channel.shows(card, "✅ Done")
        return card

    async def is_cordoned():
        return (await stage.admin.get(node))["spec"].get("unschedulable", False)

    bot, _ = await install([id for id, fix in library().fixes.items() if fix.on_request])
    await deploy(1)
    await bot.start()
    deployment = await deploy(2)
    node = (await stage.admin.all("Node"))[0] | {"apiVersion": "v1", "kind": "Node"}
    try:
        await stage.rolled_out(deployment)
        await bot.ready()
        await done(f"rollback deploy/shop/{name}")
        assert (await main_container(stage, deployment))["image"].endswith(":1")

        before = await uids(stage, deployment)
        await done(f"restart {name}")
        assert not before & await uids(stage, deployment)

        await done(f"scale {name} 3")
        assert len(await uids(stage, deployment)) == 3
        await deploy(3)

        await done(f"cordon {node['metadata']['name']}")
        assert await is_cordoned()
        await done(f"uncordon {node['metadata']['name']}")
        assert not await is_cordoned()
    finally:
        await stage.admin.patch(node, {"spec": {"unschedulable": None}})
        await stage.admin.destroy(deployment)
