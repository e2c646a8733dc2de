"""YAML playbooks that look up related objects and state links."""

import json
import re
from pathlib import Path

import pytest
import yaml

from bot.cluster.decoding import Decoder
from bot.cluster.dumps.dump import Dump
from bot.cluster.state import ClusterState, Sight
from bot.diagnosis.declarative.compiler import compile_file
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.diagnosis.offline import diagnose_dump
from bot.errors import UserError
from bot.model.tuning import Tuning
from tests.support import objects
from tests.support.diagnosing import Diagnosis
from tests.support.scripted import see_everything

API = "a.example.com/v1"
GEAR = {"apiVersion": API, "kind": "Gear"}
BASE = {
    "code": "widget-odd",
    "watch": {"apiVersion": API, "kind": "Widget"},
    "when": "true",
    "summary": "Odd",
}
BY_NAME = {"gear": GEAR | {"name": "${object.spec.gear}"}}


def make(kind, name, namespace="shop", owner=None, labels=None, **body):
    owners = [{"apiVersion": API, "kind": owner[0], "name": owner[1]}] if owner else []
    metadata = {"labels": labels or {}, "ownerReferences": owners}
    return objects.make(API, kind, name, namespace, metadata=metadata, **body)


WIDGET = make("Widget", "w", spec={"gear": "g", "on": True, "selector": {"app": "a"}})


@pytest.fixture
def load(tmp_path):
    def loaded(*others, **changes):
        path = tmp_path / "mine.yaml"
        path.write_text(yaml.safe_dump_all([BASE | changes, *others], sort_keys=False))
        return Library(compile_file(path))

    return loaded


def diagnose(library, *given):
    dump = Dump(library.kinds.values())
    dump.add(list(given))
    found = Diagnosis(diagnose_dump(dump, library, Tuning(), objects.NOW))
    assert not [gap for gap in found.gaps if "set aside" in gap]
    return found


@pytest.mark.parametrize(
    ("when", "there", "absent"),
    [
        ("related.gear == null", False, True),
        ("related.gear != null", True, False),
        ("related.gear.spec.size == 1", True, False),
        ("!(related.gear.spec.size == 2)", True, False),
        ("!has(related.gear.spec.colour)", True, False),
        ("related.gear == null || related.gear.spec.size == 1", True, True),
    ],
)
def test_absent_is_null_and_unseen_matches_nothing(load, when, there, absent):
    library = load(related=BY_NAME, when=when)
    assert bool(diagnose(library, WIDGET, make("Gear", "g", spec={"size": 1})).alerts) == there
    assert bool(diagnose(library, WIDGET, make("Gear", "other")).alerts) == absent
    assert diagnose(library, WIDGET).alerts == []
    assert diagnose(library, make("Widget", "nameless"), make("Gear", "other")).alerts == []


def test_a_dump_can_be_distrusted_and_text_can_ask_what_is_seen(load):
    related = {"gear": BY_NAME["gear"] | {"trust_dumps": False}}
    assert not diagnose(load(related=related, when="related.gear == null"), WIDGET, make("Gear", "x")).alerts
    library = load(related=BY_NAME, evidence=["${has(related.gear)}", "${related.gear.spec.size}"])
    assert diagnose(library, WIDGET).only("widget-odd").evidence == ("false",)


@pytest.mark.parametrize(
    ("lookup", "names"),
    [
        ({}, "a, b"),
        ({"namespace": "*"}, "c, a, b"),
        ({"namespace": "other"}, "c"),
        ({"selector": "${object.spec.selector}"}, "a"),
        ({"selector": {"app": "a"}, "namespace": "*"}, "c, a"),
        ({"selector": {"matchExpressions": [{"key": "app", "operator": "DoesNotExist"}]}}, "b"),
        ({"owned_by": "object"}, "b"),
    ],
)
def test_lists(load, lookup, names):
    library = load(related={"gears": GEAR | lookup}, summary="${related.gears.map(g, g.spec.id)}")
    gears = [
        make("Gear", "a", labels={"app": "a"}, spec={"id": "a"}),
        make("Gear", "b", owner=("Widget", "w"), spec={"id": "b"}),
        make("Gear", "c", "other", ("Widget", "w"), {"app": "a"}, spec={"id": "c"}),
    ]
    assert diagnose(library, WIDGET, *gears).only("widget-odd").summary == names


def test_lookups_follow_owners_down_and_up(load):
    related = {
        "gears": GEAR | {"owned_by": "object"},
        "teeth": {"apiVersion": API, "kind": "Tooth", "owned_by": "gears"},
        "back": GEAR | {"owner_of": "teeth"},
    }
    library = load(related=related, summary="${related.teeth[0].spec.says} ${related.back.metadata.name}")
    chain = (
        make("Gear", "g", owner=("Widget", "w")),
        make("Tooth", "t", owner=("Gear", "g"), spec={"says": "ow"}),
    )
    assert diagnose(library, WIDGET, *chain).only("widget-odd").summary == "ow g"


def test_only_the_named_fields_of_a_list_are_cached(load):
    when = "related.gears.exists(g, g.status.conditions.exists(c, c.status == 'False'))"
    library = load(related={"gears": GEAR}, when=when, summary="${related.gears[0].spec.size}")
    kept = library.kinds["Gear.a.example.com"].fields
    assert kept == {("metadata", "name"), ("status", "conditions"), ("spec", "size")}


def test_it_follows_the_related_object_and_skips_the_healthy(load):
    library = load(related=BY_NAME, when="object.spec.on && related.gear == null")
    state = ClusterState(library.kinds.values())
    see_everything(state)
    engine = Engine(state, library, Tuning())

    def findings(*given):
        for each in given:
            kind = library.kinds[f"{each['kind']}.a.example.com"]
            state.put(kind.id, Decoder(kind).from_json(json.dumps(each).encode()))
        engine.run(objects.NOW)
        return len(engine.findings())

    assert (findings(make("Widget", "off", spec={"on": False})), engine.evaluations_run) == (0, 0)
    assert findings(WIDGET) == 1
    assert findings(make("Gear", "g")) == 0
    state.remove("Gear.a.example.com", "shop", "g")
    assert findings() == 1
    state.set_sight("Gear.a.example.com", Sight("blind", "forbidden"))
    assert findings() == 0


@pytest.mark.parametrize(
    "thing",
    [
        {"apiVersion": "v1", "kind": "Secret", "name": "${['x', 'tls']}"},
        {"host": "db.example.com"},
        {"need": "capacity"},
    ],
)
def test_what_one_lacks_and_another_denies_is_one_incident(load, thing):
    link = thing | {"reason": "It waits."}
    cause = BASE | {"code": "gear-odd", "watch": GEAR, "denies": link}
    found = diagnose(load(cause, lacks=link), WIDGET, make("Gear", "g"))
    assert found.alerts == ["gear-odd Gear/shop/g"]
    assert "Secret" not in load(cause, lacks=link).kinds
    assert len(diagnose(load(cause, lacks=link | {"when": "false"}), WIDGET, make("Gear", "g")).alerts) == 2


def test_links_to_a_lookup_to_a_host_as_root_and_between_equals(load):
    cause = BASE | {"code": "gear-odd", "watch": GEAR}
    library = load(cause, related=BY_NAME, lacks={"related": "gear", "reason": "r"})
    assert diagnose(library, WIDGET, make("Gear", "g")).alerts == ["gear-odd Gear/shop/g"]
    library = load(cause | {"subject": {"host": "db"}}, lacks={"host": "db", "reason": "r"})
    assert diagnose(library, WIDGET, make("Gear", "g")).alerts == ["gear-odd External/db"]
    library = load(shares={"apiVersion": "v1", "kind": "Secret", "name": "s", "reason": "r"})
    assert len(diagnose(library, WIDGET, make("Widget", "x"), make("Widget", "y", "other")).alerts) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"when": "related.gear == null"}, ":5: when: there is no lookup gear under `related`"),
        ({"related": BY_NAME, "when": "!has(related.gear)"}, ":5: when: what cannot be seen decides nothing"),
        ({"related": BY_NAME, "when": "'gear' in related"}, ":5: when: `related` needs a lookup's name"),
        (
            {"related": {"s": {"apiVersion": "v1", "kind": "Secret"}}},
            ":10: related.s.kind: Secrets are never",
        ),
        ({"related": {"a": GEAR | {"owned_by": "a"}}}, ":8: related.a: there is no lookup a above"),
        ({"related": {"a": GEAR | {"selector": "app=a"}}}, ":8: related.a: `selector` is labels"),
        ({"related": {"a": GEAR | {"ownedBy": "object"}}}, "did you mean owned_by?"),
        ({"related": {"a-b": GEAR}}, ":8: related.a-b: a lookup's name"),
        ({"lacks": [{"host": "db"}]}, ":8: lacks[0].reason: this key is required"),
        ({"lacks": [{"reason": "r"}]}, ":8: lacks[0]: give exactly one of"),
        ({"denies": [{"related": "x", "reason": "r"}]}, ":8: denies[0]: there is no lookup x"),
    ],
)
def test_mistakes_are_named_with_their_line(load, changes, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(**changes)


def test_a_loops_variable_may_still_be_called_related(load):
    assert diagnose(load(when="[object.spec].exists(related, related.on)"), WIDGET).alerts


def test_a_deployments_pods_are_its_own_and_a_cluster_scoped_kind_is_found(load):
    related = {
        "pods": {"apiVersion": "v1", "kind": "Pod", "owned_by": "object"},
        "gear": GEAR | {"name": "g"},
    }
    library = load(
        watch={"apiVersion": "apps/v1", "kind": "Deployment"},
        related=related,
        summary="${related.pods.map(p, p.metadata.name)} ${related.gear.metadata.name}",
    )
    pod = objects.make("v1", "Pod", "web-abc-x", "shop", metadata={"labels": {"pod-template-hash": "abc"}})
    given = objects.make("apps/v1", "Deployment", "web", "shop"), pod, make("Gear", "g", "")
    assert diagnose(library, *given).only("widget-odd").summary == "web-abc-x g"


def test_the_manuals_example(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/writing-playbooks.md").read_text()
    (tmp_path / "p.yaml").write_text(re.search(r"## Related objects.*?```yaml\n(.*?)```", manual, re.S)[1])
    spec = {"issuerRef": {"kind": "Issuer", "name": "gone"}, "secretName": "tls"}
    given = [
        objects.make("cert-manager.io/v1", kind, "c", "shop", spec=spec) for kind in ("Certificate", "Issuer")
    ]
    found = diagnose(Library(compile_file(tmp_path / "p.yaml")), *given)
    assert found.only("certificate-issuer-missing").denies[0].need.name == "Secret/shop/tls"
