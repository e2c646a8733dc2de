"""What a bot that is confined to namespaces may ask, offer and report."""

import json
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
from pydantic import ValidationError

from bot.clock import Clock
from bot.cluster.alerts.decoding import decode
from bot.cluster.live.confined_client import ConfinedClient, objection
from bot.cluster.live.coverage import OUTSIDE
from bot.cluster.state import ClusterState, Sight
from bot.diagnosis.confined_engine import ConfinedEngine
from bot.diagnosis.library import Library
from bot.diagnosis.monitor import Monitor
from bot.digest.schedule import current_digests
from bot.errors import UserError
from bot.incidents.handling import abandon_outside
from bot.model.findings import Origin
from bot.model.kinds import NODE, POD
from bot.model.reach import Reach
from bot.model.tuning import Tuning
from bot.service.assembly import library_for
from bot.settings.alertmanager import Alertmanager
from bot.settings.schema import Cluster, Settings
from bot.slack.digest_message import digest_message
from tests.support.alertmanager import alert
from tests.support.diagnosing import library
from tests.support.scripted import SCRIPTED, put_fault, see_everything

REACH = Reach(("pay", "shop"), ("nodes",), ("shop",))


@pytest.mark.parametrize(
    ("request_line", "sent"),
    [
        ("GET /apis", True),
        ("GET /apis/apps/v1", True),
        ("GET /api/v1/nodes/a", True),
        ("GET /api/v1/namespaces/shop", True),
        ("GET /api/v1/namespaces/shop/pods/a/log", True),
        ("PATCH /apis/apps/v1/namespaces/pay/deployments/a", True),
        ("POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews", True),
        ("GET /api/v1/pods", False),
        ("GET /api/v1/namespaces", False),
        ("GET /api/v1/namespaces/shop-2/pods", False),
        ("GET /api/v1/namespaces/pay/pods/a/log", False),
        ("GET /apis/storage.k8s.io/v1/storageclasses", False),
        ("PATCH /api/v1/nodes/a", False),
        ("PATCH /api/v1/namespaces/shop", False),
        ("PUT /api/v1/namespaces/shop/finalize", False),
        ("POST /apis/authorization.k8s.io/v1/subjectaccessreviews", False),
    ],
)
def test_which_requests_are_sent(request_line, sent):
    assert (objection(REACH, *request_line.split()) is None) is sent


def test_logs_are_turned_off_on_their_own():
    reach = Cluster(read_logs=False).reach
    assert objection(reach, "GET", "/api/v1/namespaces/shop/pods/a/log")
    assert not objection(reach, "PATCH", "/api/v1/nodes/a")
    assert reach.in_words == "The bot reads no logs."


@pytest.mark.parametrize(
    ("cluster", "words"),
    [
        ({"namespaces": ["shop-*"]}, "list each one"),
        ({"cluster_resources": ["nodes"]}, "needs namespaces"),
        ({"namespaces": ["shop"], "read_logs_in": ["pay"]}, "not among"),
        ({"namespaces": ["shop"], "cluster_resources": ["namespaces"]}, "never the others"),
        ({"namespaces": ["shop"], "cluster_resources": ["pods"]}, "no cluster-scoped resource"),
        ({"namespaces": ["shop"], "cluster_resources": ["node"]}, "nodes"),
    ],
)
def test_mistaken_limits_are_named(cluster, words):
    with pytest.raises((ValidationError, UserError), match=words):
        library_for(Settings(slack={"channel": "C1"}, clusters=[cluster]))


def test_no_plan_writes_outside():
    scripted = Library([SCRIPTED])
    engine = ConfinedEngine(ClusterState(scripted.kinds.values()), scripted, Tuning(reach=REACH))
    see_everything(engine.state)
    for namespace in ("shop", "bank"):
        put_fault(engine.state, "cart", namespace, mend=["size"])
    engine.run(datetime.now(UTC))

    found = {finding.subject.namespace: finding for finding, _ in engine.findings()}
    assert (len(found["shop"].plans), found["bank"].plans) == (1, ())
    assert "outside namespaces pay and shop" in found["bank"].no_fix


def test_a_node_that_is_known_only_from_its_victims_can_alert():
    engine = ConfinedEngine(
        ClusterState(library().kinds.values()), library(), Tuning(reach=Reach(("a", "b")))
    )
    for kind_id, table in engine.state.tables.items():
        only_a = Sight("seen", namespaces=frozenset("a"))
        engine.state.set_sight(kind_id, only_a if table.kind.resource.namespaced else OUTSIDE)
    name = next(name for name, each in library().playbooks.items() if POD in [t.kind for t in each.triggers])

    assert not engine.stale(Origin(name, NODE.ref("worker")))
    assert [engine.stale(Origin(name, POD.ref("cart", each))) for each in "ab"] == [False, True]


def test_only_alerts_within_reach_count():
    monitor = Monitor("prod", ConfinedClient(Mock(), REACH), library(), Tuning(), Clock())
    settings = Alertmanager(url="http://127.0.0.1:1", select=["*"])
    monitor.poll_alerts(settings)
    alerts = [
        alert("Slow", namespace="shop"),
        alert("Slower", namespace="bank"),
        alert("KubeNodeNotReady", node="worker"),
        alert("EtcdDown"),
    ]
    listing = decode(
        json.dumps([each | {"status": {"state": "active"}} for each in alerts]).encode(), settings
    )
    monitor.alerts.poller.firing.take(listing, None, datetime.now(UTC))

    assert {finding.subject.name for finding, _ in monitor.alerts.findings()} == {"Slow", "worker"}


async def test_narrowing_abandons_what_lies_outside_and_the_digest_says_so(start_leader):
    leader = await start_leader()
    leader.fault("cart", "shop")
    leader.fault("ledger", "bank")
    await leader.idle()
    settings = Settings(slack={"channel": "C1"}, clusters=[{"name": "prod-eu", "namespaces": ["shop"]}])

    async with leader.database.write() as tx:
        await abandon_outside(tx, "prod-eu", settings.clusters[0].reach)
        ((_, digest),) = await current_digests(tx, settings)

    assert {each.title: each.state for each in await leader.incidents()} == {
        "shop · cart is broken": "open",
        "bank · ledger is broken": "abandoned",
    }
    assert "sees only namespace shop of prod-eu" in str(digest_message(digest))
