"""The product's image on the real node, installed as docs/install.md says. Run it with `make test-image`."""

import asyncio
import os
import sqlite3
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bot.sandbox.admin import Admin, manifest
from bot.sandbox.node.configuration import CONTAINERD_SOCKET
from bot.sandbox.node.debian import unpacked
from bot.sandbox.node.network import NODE_ADDRESS, NODE_NAME
from bot.sandbox.processes import LOOPBACK, until
from bot.sandbox.programs import POSTGRESQL, installed
from bot.sandbox.receivers import SECRET, WebhookServer
from bot.sandbox.stage import Stage
from tests.node.product_image import ARCHIVE, REPOSITORY, TAG
from tests.node.workloads import IMAGE, Workload, slow_health_check
from tests.support.bot import run
from tests.support.channel import Channel
from tests.support.install_page import Reader, commands, needs_a_pod
from tests.support.postgres import NOBODY, ORDINARY, Postgres

IN_POD = "kubectl -n svcat-bot exec deploy/svcat-bot --"

pytestmark = pytest.mark.timeout(900)


async def for_pods(url, stack):
    """The stand-ins listen on loopback, and a pod has its own. This relays from the node's address."""
    port = urlsplit(url).port

    async def copy(source, target):
        with closing(target), suppress(ConnectionError):
            while data := await source.read(65536):
                target.write(data)

    async def relay(from_pod, to_pod):
        from_server, to_server = await asyncio.open_connection(LOOPBACK, port)
        await asyncio.gather(copy(from_pod, to_server), copy(from_server, to_pod))

    stack.callback((await asyncio.start_server(relay, NODE_ADDRESS, port)).close)
    return url.replace(LOOPBACK, NODE_ADDRESS)


async def add_volume(admin, folder):
    """It belongs to root, like fresh block storage."""
    here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE_NAME]}
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": str(folder)},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}},
    }
    await admin.create(manifest("PersistentVolume", "data", spec=spec))


@pytest.fixture(scope="module")
async def webhook():
    async with WebhookServer() as server:
        yield server


@pytest.fixture
async def postgres():
    """From the cache, since nothing can be installed in here, and in a folder that its user can enter."""
    folder = Path("/run/postgres")
    folder.mkdir()
    os.chown(folder, NOBODY, NOBODY)
    server = Postgres(folder, await installed(POSTGRESQL))
    await server.create()
    await server.start()
    await server.execute(f"CREATE ROLE {ORDINARY} LOGIN")
    yield server
    await server.stop()


@pytest.fixture(scope="module")
async def reader(node, slack, webhook, tmp_path_factory):
    """Who has come as far as `helm install`."""
    ctr = (await unpacked() / "usr/bin/ctr", "--address", CONTAINERD_SOCKET, "--namespace", "k8s.io")
    loaded = await run(*ctr, "images", "import", ARCHIVE)
    assert loaded.status == 0, loaded.err
    await add_volume(Admin(node.plane.client), tmp_path_factory.mktemp("volume"))
    placeholders = {
        "REGISTRY/svcat-bot": REPOSITORY,
        "--image=busybox": f"--image={IMAGE}",
        "--atomic --timeout 3m": "--atomic --timeout 90s",  # one test waits it out
    }
    reading = await Reader.at(tmp_path_factory.mktemp("reader"), node.plane.admin_kubeconfig, placeholders)
    async with AsyncExitStack() as stack:
        slack.url = slack.workspace.url = await for_pods(slack.url, stack)
        slack.socket_url = slack.socket_url.replace(LOOPBACK, NODE_ADDRESS)
        notifier = {
            "type": "webhook",
            "url": await for_pods(webhook.url, stack),
            "secret_file": "/secrets/tools/webhook",
        }
        config = {"slack": {"api_url": slack.api_url}, "notifiers": [notifier]}
        reading.copy_values("2. The image and the chart")
        reading.add_values({"image": {"tag": TAG, "pullPolicy": "Never"}, "secretFiles": ["tools"]})
        reading.add_values({"config": config})
        await reading.type(
            *commands("2. The image and the chart"),
            f"kubectl -n svcat-bot create secret generic tools --from-literal=webhook={SECRET}",
            "kubectl -n svcat-bot rollout status deploy/svcat-bot --timeout 3m || "
            "{ kubectl -n svcat-bot describe pods; kubectl -n svcat-bot logs deploy/svcat-bot; false; }",
        )
        yield reading


async def test_doctor_passes_and_the_pod_posts_a_card_and_runs_a_fix(reader, node, slack, webhook):
    stage, channel = Stage(node.plane), Channel(slack)
    await stage.namespace("shop")
    workload = await Workload.create(stage.admin, "Deployment", "shop", slow_health_check())

    said = await reader.type(*commands("3. The first card"))

    assert "Notifier webhook-" in said
    assert "FAIL" not in said
    await channel.card("default/crasher", seconds=300)
    card = await channel.card("shop/web", button="approve:bump-probe", seconds=300)
    await channel.click(card, "approve:bump-probe")
    await channel.shows(card, "✅ Fixed", 420)
    assert await workload.serving()
    await until(lambda: webhook.events, "a message that is signed with the mounted secret")
    assert not webhook.refusals
    assert "Traceback" not in await reader.type("kubectl -n svcat-bot logs deploy/svcat-bot")


async def test_the_image_leaves_the_sandbox_out(reader):
    listed = await reader.type(f"{IN_POD} sh -c 'cd /opt/svcat-bot/lib/*/site-packages && ls -d * bot/*'")
    demo = await reader.attempt(f"{IN_POD} svcat-bot demo")

    assert {"bot/service", "bot/sandbox", "rattler", "pip"} & set(listed.split()) == {"bot/service"}
    assert (demo.status, "image leaves" in demo.err, "Traceback" in demo.err) == (2, True, False), demo.err


async def test_a_mistake_that_only_the_bot_can_see_is_rolled_back(reader):
    reader.add_values({"config": {"digests": [{"cron": "@daily", "timezone": "Europe/Berlim"}]}})
    upgrade = asyncio.create_task(reader.attempt(*commands("Changing settings")))

    async def named():
        return "not a time zone" in (await reader.attempt("kubectl -n svcat-bot logs deploy/svcat-bot")).out

    await until(named, "the new pod to name the mistake", 150, every=5)
    assert "rolled back" in (await upgrade).err
    await reader.type(f"{IN_POD} svcat-bot doctor")
    reader.add_values({"config": {"digests": [{"cron": "@daily", "timezone": "Europe/Berlin"}]}})
    await reader.type(*commands("Changing settings"))


async def test_a_backup_the_move_to_postgresql_and_uninstalling(reader, slack, postgres):
    *backing_up, uninstall = commands("Backup and upgrade")
    await reader.type(*backing_up)
    with closing(sqlite3.connect(reader.folder / "backup.db")) as backup:
        assert any("bump-probe" in line for line in backup.iterdump())

    async with AsyncExitStack() as stack:
        url = await for_pods(await postgres.new_database(), stack)
        reader.placeholders["postgresql://USER:PASSWORD@HOST/NAME"] = url
        reader.copy_values("Replicas")
        *copying, verify = commands("Replicas")
        await reader.type(*copying, *commands("Changing settings"), verify)
        assert "bump-probe" in await reader.type(f"{IN_POD} svcat-bot audit export")
        await reader.type(uninstall)

    assert set(filter(needs_a_pod, commands())) <= reader.typed
