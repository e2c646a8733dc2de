"""Users' playbooks."""

import json
import re
import shlex
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from bot.cluster.decoding import Decoder
from bot.cluster.dumps.dump import Dump
from bot.cluster.state import ClusterState
from bot.diagnosis.engine import Engine
from bot.diagnosis.loading import load_library
from bot.diagnosis.offline import diagnose_dump
from bot.errors import UserError
from bot.model.tuning import Tuning
from tests.support import objects
from tests.support.bot import svcat_bot
from tests.support.diagnosing import Diagnosis
from tests.support.scripted import see_everything
from tests.support.widgets import GROUP, WIDGET_PLAYBOOK, broken_widget

BASE = {
    "code": "widget-odd",
    "watch": {"apiVersion": "a.example.com/v1", "kind": "Widget"},
    "when": "true",
    "summary": "Odd",
}
CRASHING = {"restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}


def widget(name="w", metadata=None, **body):
    return objects.make("a.example.com/v1", "Widget", name, "shop", metadata=metadata, **body)


@pytest.fixture
def load(tmp_path):
    def loaded(**changes):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(BASE | changes, sort_keys=False))
        return load_library([tmp_path])

    return loaded


def diagnose(library, *given):
    dump = Dump(library.kinds.values())
    dump.add(list(given))
    return Diagnosis(diagnose_dump(dump, library, Tuning(), objects.NOW))


def fix(*steps, **more):
    return {"fixes": [{"id": "mine", "title": "Mend", "steps": list(steps), **more}]}


def test_a_missing_field_is_no_match_and_no_evidence(load):
    library = load(
        when="object.status.items[0].bad", evidence=["${object.spec.size} parts", "${ {'a': '}'}.a } $${x}"]
    )
    found = diagnose(
        library,
        widget("bare"),
        widget("empty", status={"items": []}),
        widget("bad", status={"items": [{"bad": True}]}),
    )
    assert found.alerts == ["widget-odd Widget/shop/bad"]
    assert found.only("widget-odd").evidence == ("} ${x}",)


def test_since_sets_the_hold_and_now_is_followed(load):
    made = {"creationTimestamp": objects.ago(minutes=3)}
    assert (
        diagnose(load(since="object.metadata.creationTimestamp", hold="10m"), widget(metadata=made)).alerts
        == []
    )

    library = load(when="now - timestamp(object.metadata.creationTimestamp) > duration('5m')")
    state = ClusterState(library.kinds.values())
    see_everything(state)
    engine = Engine(state, library, Tuning())
    kind = library.kinds["Widget.a.example.com"]
    state.put(kind.id, Decoder(kind).from_json(json.dumps(widget(metadata=made)).encode()))
    for minutes, expected in ((0, 0), (3, 1)):
        engine.run(objects.NOW + timedelta(minutes=minutes))
        assert len(engine.findings()) == expected


def test_only_the_fields_that_it_names_are_cached(load):
    kind = load(when="has(object.spec.a.b) && object.metadata.labels['x.y/z'].startsWith('q')").kinds[
        "Widget.a.example.com"
    ]
    cached = Decoder(kind).from_dict(
        widget(metadata={"labels": {"x.y/z": "q", "k": "v"}}, spec={"a": {"b": 1, "c": 2}, "d": 3})
    )
    assert cached.fields == {"metadata": {"name": "w", "labels": {"x.y/z": "q"}}, "spec": {"a": {"b": 1}}}


def test_blame_joins_a_built_in_finding(load):
    library = load(blame={"apiVersion": "apps/v1", "kind": "Deployment", "name": "${object.spec.server}"})
    found = diagnose(
        library, widget(spec={"server": "db"}), objects.workload("db", "shop", ready=False, status=CRASHING)
    )
    assert (found.alerts, "widget-odd" in found.codes) == (["crash-loop Deployment/shop/db"], True)


def test_on_pods_it_reads_any_field_and_speaks_of_the_workload(load):
    library = load(
        watch={"apiVersion": "v1", "kind": "Pod"}, when="object.spec.containers[0].stdin", **fix("evict")
    )
    found = diagnose(library, objects.workload("web", "shop", replicas=2, container={"stdin": True}))
    assert (found.alerts, found.steps) == (["widget-odd Deployment/shop/web"], ["evict Pod/shop/web-5d8f-0"])


@pytest.mark.parametrize(
    "when",
    [
        "object.spec.size > 'big'",
        "object.spec.size",
        "object.spec.list.all(a, object.spec.list.all(b, a + b >= 0))",
    ],
    ids=["throws", "not-boolean", "runs-long"],
)
def test_one_that_fails_leaves_a_gap_and_the_others_go_on(when, load):
    given = (
        widget(spec={"size": 1, "list": list(range(500))}),
        objects.workload("db", "shop", ready=False, status=CRASHING),
    )
    found = diagnose(load(when=when), *given)
    assert found.alerts == ["crash-loop Deployment/shop/db"]
    assert [gap for gap in found.gaps if gap.startswith("Cannot see Widget shop/w: the playbook failed")]


def test_a_fix_is_not_offered_on_what_would_be_reverted_and_a_delete_is_high_risk(load):
    flux = {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}
    found = diagnose(load(**fix({"patch": {"/spec/size": 2}})), widget(metadata=flux))
    assert (found.steps, "Flux" in found.only("widget-odd").no_fix) == ([], True)
    assert [plan.risk for plan in diagnose(load(**fix("delete")), widget()).plans] == ["high"]


def test_it_may_share_a_built_in_code(load):
    assert diagnose(load(code="crash-loop"), widget()).alerts == ["crash-loop Widget/shop/w"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"when": "obj.spec.x"}, "mine.yaml:5: when: undeclared reference"),
        ({"when": "1 + 1"}, "is not true or false"),
        ({"summary": "${object.x"}, "mine.yaml:6: summary: the ${"),
        ({"hodl": "1m"}, "mine.yaml:7: hodl: no such key; did you mean hold?"),
        ({"watch": {"apiVersion": "v1", "kind": "Secret"}}, "Secrets are never read"),
        (fix({"exec": "sh"}), "a step is one of"),
        (
            fix({"create": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "a"}}}),
            "never created",
        ),
        (fix("evict"), "only a pod can be evicted"),
        (fix({"patch": {"/metadata/finalizers": []}}), "cannot be patched"),
        (fix({"patch": {"/spec/at": "${now}"}}), "cannot use `now`"),
        (fix("delete", id="bump-probe"), "the fix id bump-probe is taken"),
        (
            fix(
                {
                    "create": {
                        "apiVersion": "rbac.authorization.k8s.io/v1",
                        "kind": "Role",
                        "metadata": {"name": "a"},
                    }
                }
            ),
            "may not write",
        ),
        ({"watch": {"apiVersion": "v1", "kind": "Node"}, **fix("delete")}, "a Node is never deleted"),
        (
            {"watch": {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService"}, **fix("delete")},
            "may not write",
        ),
    ],
)
def test_a_mistake_is_reported_at_load(changes, message, load):
    with pytest.raises(UserError, match=re.escape(message)):
        load(**changes)


async def test_the_tutorial(tmp_path):
    """Each block that follows a path is saved there, and each `console` block is run."""
    page = (Path(__file__).parents[2] / "docs" / "writing-playbooks.md").read_text()
    ran = 0
    for path, language, block in re.findall(
        r"(?:`(my-playbooks/\S+)`:\n\n)?```(\w+)\n(.*?)```", page, re.DOTALL
    ):
        if path:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(block)
        for command, shown in (
            re.findall(r"^\$ svcat-bot (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE)
            if language == "console"
            else ()
        ):
            result = await svcat_bot(*shlex.split(command), cwd=tmp_path)
            assert result.status in (0, 1), result.err
            for line in shown.splitlines():
                assert line == "…" or " ".join(line.split()) in " ".join(result.out.split()), (
                    command,
                    result.out,
                )
            ran += 1
    assert ran >= 4


async def test_a_users_fix_on_a_custom_resource_and_one_that_fails(stage, channel, make_bot, tmp_path):
    (tmp_path / "mine").mkdir()
    faulty = BASE | {
        "watch": {"apiVersion": f"{GROUP}/v1", "kind": "Widget"},
        "when": "object.spec.repairs > 'none'",
    }
    (tmp_path / "mine" / "widgets.yaml").write_text(f"{WIDGET_PLAYBOOK}---\n{yaml.safe_dump(faulty)}")
    bot = make_bot(playbooks=[str(tmp_path / "mine")])
    await bot.start()
    await bot.ready()
    await stage.definition(GROUP, "Widget")
    broken = await stage.create(broken_widget("gear"))

    card = await channel.fix("Widget gear is broken")

    assert (await stage.admin.get(broken))["spec"] == {"broken": False, "repairs": 1}
    assert "the playbook failed with" in await channel.ask("status")
    await channel.click(card, "undo")
    await bot.audited("undone")
    assert (await stage.admin.get(broken))["spec"] == {"broken": True, "repairs": 0}
