"""`diagnose -n`, `--for` and `--fail-on`, and what the output opens with."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from msgspec.structs import replace as changed
from typer.main import get_group
from typer.testing import CliRunner

from bot.cli import rendering
from bot.cli.kubectl_plugin import arguments_for
from bot.cli.main import app
from bot.cluster.dumps.dump import Dump
from bot.diagnosis.live import diagnose_live
from bot.diagnosis.offline import diagnose_dump
from bot.errors import UserError
from bot.model.changes import Change
from bot.model.tuning import Tuning
from tests.support import objects
from tests.support.command_line import in_process
from tests.support.diagnosing import library
from tests.support.objects import NOW
from tests.support.tenancy import LOGS, TenantApi, crashing, selection, shop_and_its_database


def from_dump(*more, **asked):
    dump = Dump([*library().kinds.values(), *library().queried.values()])
    dump.add([*shop_and_its_database(), *more])
    dump.logs.update({key: text.encode for key, text in LOGS.items()})
    return diagnose_dump(dump, library(), Tuning(), NOW, selection(**asked))


async def live(rights, **asked):
    api = TenantApi(rights, *shop_and_its_database())
    return await diagnose_live(api, library(), Tuning(), NOW, selection(**asked))


def subjects(report):
    """Of each alert, the root first."""
    return [
        list(dict.fromkeys(each.finding.subject.qualified_name for each in tree.symptoms))
        for tree in report.alerts
    ]


@pytest.mark.parametrize(
    "asked",
    [
        {"namespaces": ["shop"]},
        {"objects": ["ns/shop"]},
        {"objects": ["deployment.apps/cart"]},
        {"objects": ["deploy/cart"], "namespaces": ["shop"]},
        {"objects": ["pod/shop/cart-5d8f-0"]},
        {"objects": ["svc/cart"]},
    ],
)
def test_a_victim_comes_with_its_cause_and_without_the_other_victims(asked):
    report = from_dump(**asked)
    assert subjects(report) == [["data/db", "shop/cart"]]
    assert "more effects outside" in rendering.markdown(report)


def test_a_node_is_the_cause_of_what_it_ran():
    lost = objects.workload("mail", "post", ready=False)
    lost[-1]["spec"]["nodeName"] = "node-b"
    report = from_dump(objects.node("node-b", "Unknown"), *lost, namespaces=["post"])
    assert subjects(report) == [["node-b", "post/mail"]]


def test_what_is_well_has_no_alert_even_if_the_cache_keeps_only_failing_ones():
    ready = {"conditions": [objects.condition("Ready", True)]}
    queue = objects.make("example.com/v1", "Queue", "orders", "shop", status=ready)
    assert not from_dump(queue, objects=["deploy/web", "queue/orders"]).incidents


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"namespaces": ["shpo"]}, "nothing of a namespace shpo. Did you mean shop"),
        ({"namespaces": ["a,b"]}, "not the name of a namespace"),
        ({"objects": ["deploy/carts"]}, "no deploy/carts in the dump. Did you mean deployment/shop/cart"),
        ({"objects": ["deploy/db"], "namespaces": ["shop"]}, "no deploy/db in shop"),
        ({"objects": ["sts/db"]}, "Cannot see sts/db: not in the dump"),
        ({"objects": ["secret/db"]}, "no kind that is diagnosed"),
        ({"objects": ["deploy/web"]}, "ambiguous"),
    ],
)
def test_what_is_not_there_is_an_error(asked, message):
    with pytest.raises(UserError, match=message):
        from_dump(*objects.workload("web", "data"), **asked)


async def test_a_tenant_gets_the_cause_wherever_it_may_look_and_a_gap_where_not():
    assert subjects(await live({"shop", "data"}, namespaces=["shop"])) == [["data/db", "shop/cart"]]

    alone = await live({"shop"}, home="shop")
    assert (subjects(alone), alone.scope.fell_back) == ([["shop/cart"]], True)
    assert not [word for word in ("not exist", "no longer", "gone") if word in str(alone.as_json())]
    assert [line.partition(".")[0] for line in alone.main_gaps] == [
        "Cannot see nodes (not allowed)",
        "Only shop could be read, so a cause elsewhere is not seen",
    ]


async def test_one_refused_namespace_among_several_is_a_gap():
    report = await live({"shop"}, namespaces=["shop", "data"])
    assert "Namespace data cannot be seen, so it is not diagnosed." in report.main_gaps


async def test_a_named_namespace_that_is_refused_never_passes(monkeypatch):
    report = await live({"shop"}, objects=["deploy/shop/web", "ns/data"])
    monkeypatch.setattr("bot.cli.diagnose._live", lambda *_: report)
    ran = await in_process("diagnose")
    assert (ran.status, "No alerts in what could be seen" in ran.out) == (2, True)
    assert "namespace data" in ran.err


@pytest.mark.parametrize(
    ("rights", "asked", "message"),
    [
        ({"shop"}, {}, "may not list pods in the whole cluster, so"),
        ({"shop"}, {"home": "default"}, "nor in namespace default"),
        ({"shop"}, {"namespaces": ["data"], "home": "shop"}, "nor in namespace data"),
        ({"shop"}, {"objects": ["ns/data"], "home": "shop"}, "nor in namespace data"),
        ({"shop"}, {"objects": ["node/node-a"], "home": "shop"}, "Cannot see node/node-a"),
        (None, {"namespaces": ["shpo"]}, "There is no namespace shpo"),
    ],
)
async def test_seeing_nothing_is_never_no_alerts(rights, asked, message):
    with pytest.raises(UserError, match=message):
        await live(rights, **asked)


def test_output_opens_with_the_cluster_and_an_index_and_shows_changes(capsys):
    report = replace(from_dump(), cluster="prod-eu")
    (tree,) = report.incidents
    change = Change(
        subject=tree.root.subject, at=NOW - timedelta(hours=1), summary="image db:1 → db:2", manager="helm",
        cause="@all upgrade", diff=("- image: db:1", "+ image: db:2"),
    )  # fmt: skip
    symptom = changed(tree.symptom, finding=changed(tree.root, changes=(change,)))
    report = replace(report, incidents=[changed(tree, symptom=symptom)])
    rendering.print_tree(report)
    text, markdown = capsys.readouterr().out, rendering.markdown(report)

    for shown in (text, markdown):
        opening = [line for line in shown.splitlines() if line.strip()][:3]
        assert ("prod-eu" in opening[0], "1 alert" in opening[1], "+2 affected" in opening[2]) == (True,) * 3
        assert ("1 h ago by helm" in shown, "+ image: db:2" in shown, "Certificate" in shown) == (
            True,
            True,
            False,
        )
    assert "Certificate" in rendering.markdown(report, verbose=True)
    assert report.as_json()["incidents"][0]["changes"][0]["diff"] == list(change.diff)


async def test_fail_on_sets_the_exit_status(tmp_path):
    half_down = objects.workload("web", "shop", replicas=2)
    half_down[-1]["status"] = crashing("web", "shop")[-1]["status"]
    half_down[0]["status"]["readyReplicas"] = 1
    (tmp_path / "dump.json").write_text(json.dumps(half_down))
    statuses = [
        (await in_process("diagnose", tmp_path, "--fail-on", severity)).status
        for severity in ("critical", "warning", "info", "fatal")
    ]
    assert statuses == [0, 1, 1, 2]


def test_every_command_takes_h():
    commands = [[]]
    for name, command in get_group(app).commands.items():
        commands += [[name], *([name, inner] for inner in getattr(command, "commands", ()))]
    assert not [words for words in commands if CliRunner().invoke(app, [*words, "-h"]).exit_code]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("", "diagnose"),
        ("-h", "-h"),
        ("-n=shop -ojson", "diagnose -n shop -ojson"),
        ("-n demo", "diagnose -n demo"),
        ("-A --context run diagnose", "diagnose -A --context run"),
        ("dump.yaml", "diagnose dump.yaml"),
        ("playbook list", "playbook list"),
    ],
)
def test_the_plugin_takes_kubectls_habits(given, meant):
    assert arguments_for(given.split()) == meant.split()
