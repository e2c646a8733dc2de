"""One odd object is a gap for itself alone, and its outage is still reported where that is possible."""

import dataclasses
import json
import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from bot.cluster.decoding import Decoder
from bot.cluster.state import ClusterState
from bot.diagnosis import engine as engine_module
from bot.diagnosis.declarative.compiler import compile_file
from bot.diagnosis.engine import Engine
from bot.diagnosis.gaps import blind_gaps
from bot.diagnosis.library import Library
from bot.diagnosis.symptoms import Symptoms
from bot.model.kinds import POD, define
from bot.model.objects.meta import ManagedObject, Shape
from bot.playbook import Code, Finding, Playbook, Trigger, Tuning
from tests.support.objects import NOW
from tests.support.scripted import see_everything

YAML = {
    "code": "widget-broken",
    "watch": {"apiVersion": "a.example.com/v1", "kind": "Widget"},
    "when": "object.spec.errors > 0",
    "since": "object.spec.since",
    "summary": "Broken: ${object.spec.why}",
    "evidence": ["${object.spec.parts + 1} parts"],
    "hold": "1m",
}


class Spec(Shape):
    errors: int


class Widget(ManagedObject, kw_only=True):
    spec: Spec


WIDGET = define("a.example.com/v1", "Widget", Widget)


def in_python(judge=lambda widget: {}):
    def diagnose(view, ref):
        if (widget := view.get(WIDGET, ref.name, ref.namespace)) and widget.spec.errors:
            words = {"title": "Broken", "summary": "Broken"} | judge(widget)
            yield Finding(code="widget-broken", subject=ref, severity="warning", **words)

    trigger = Trigger(WIDGET, lambda widget: widget.ref if widget.spec.errors else None)
    code = Code("widget-broken", "", "", hold=timedelta(minutes=1))
    return Playbook("widget-broken", (code,), (trigger,), diagnose, source="mine.py")


class Watching:
    def __init__(self, playbook):
        library = Library([playbook])
        self.kind = library.kinds[WIDGET.id]
        self.state = ClusterState(library.kinds.values())
        see_everything(self.state)
        self.engine, self.symptoms = Engine(self.state, library, Tuning()), Symptoms(library, Tuning())
        self.now = NOW

    def put(self, name, **spec):
        document = {"metadata": {"name": name, "namespace": "shop"}, "spec": spec}
        self.state.put(WIDGET.id, Decoder(self.kind).from_json(json.dumps(document).encode()))

    def alerts(self):
        """By name, once holds and clear times are over."""
        for _ in range(2):
            self.now += timedelta(minutes=6)
            self.engine.run(self.now)
            found = {finding.key: (finding, origin) for finding, origin in self.engine.findings()}
            self.symptoms.update(found, self.engine, self.now, set())
        return {key[1].name: each for key, each in self.symptoms.current.items() if each.served}

    @property
    def gaps(self):
        return " ".join(blind_gaps(self.engine))


@pytest.fixture
def in_yaml(tmp_path):
    (tmp_path / "mine.yaml").write_text(json.dumps(YAML))
    return compile_file(tmp_path / "mine.yaml")[0]


@pytest.mark.parametrize(
    "odd",
    [
        {"since": "last Tuesday"},
        {"since": 1700000000},
        {"since": "9999-12-31T23:59:59-12:00"},
        {"since": "0001-01-01T00:00:00+12:00"},
        {"parts": "many"},
        {"why": "a\0b\ud800" + "c" * 200_000},
    ],
    ids=lambda odd: ascii(odd)[:40],
)
def test_an_outage_with_one_odd_field_is_reported_like_any_other(in_yaml, odd):
    watching = Watching(in_yaml)
    watching.put("odd", errors=1, **odd)
    watching.put("plain", errors=1)
    alerts = watching.alerts()
    assert set(alerts) == {"odd", "plain"}
    assert NOW < alerts["odd"].since < watching.now
    stored = msgspec.json.encode(alerts["odd"])
    assert b"\\u0000" not in stored
    assert len(stored) < 20_000


@pytest.mark.parametrize("language", ["yaml", "python"])
def test_what_cannot_be_judged_is_a_gap_for_itself_and_never_a_recovery(in_yaml, language):
    playbook = in_yaml if language == "yaml" else in_python()
    watching = Watching(playbook)
    watching.put("odd", errors=1)
    watching.put("mended", errors=1)
    watching.alerts()

    watching.put("odd", errors="lots")
    watching.put("mended", errors=0)
    watching.put("later", errors=1)
    alerts = watching.alerts()
    assert {name: each.out_of_sight for name, each in alerts.items()} == {"odd": True, "later": False}
    assert "Widget shop/odd" in watching.gaps

    restarted = Watching(playbook)
    restarted.symptoms.current = watching.symptoms.current
    restarted.put("odd", errors="lots")
    assert set(restarted.alerts()) == {"odd"}

    watching.put("odd", errors=0)
    assert set(watching.alerts()) == {"later"}
    assert not watching.gaps


def test_a_playbook_that_fails_on_everything_is_one_line(in_yaml):
    watching = Watching(in_yaml)
    for number in range(200):
        watching.put(f"odd-{number}", errors="lots")
    assert not watching.alerts()
    assert len(blind_gaps(watching.engine)) == 1
    assert len(watching.gaps) < 600


def test_one_slow_object_waits_and_only_many_set_the_playbook_aside(monkeypatch):
    spent = [0]

    def judge(widget):
        spent[0] += widget.spec.errors > 1
        return {}

    monkeypatch.setattr(time, "thread_time", lambda: spent[0])
    watching = Watching(in_python(judge))
    for errors in range(2, 9):
        watching.put("huge", errors=errors)
        watching.engine.run(NOW)
    assert spent == [1]
    watching.put("plain", errors=1)
    assert set(watching.alerts()) == {"plain"}
    assert "Widget shop/huge" in watching.gaps

    watching.put("huge", errors=1)
    assert set(watching.alerts()) == {"plain", "huge"}

    for number in range(50):
        watching.put(f"huge-{number}", errors=2)
    watching.alerts()
    assert "is set aside" in watching.gaps
    assert spent[0] < 20


def test_a_finding_outlives_what_is_added_to_it(monkeypatch):
    monkeypatch.setattr(engine_module, "with_changes", lambda *given: 1 / 0)
    odd = {"since": datetime.max.replace(tzinfo=UTC), "hold": timedelta.min}
    watching = Watching(dataclasses.replace(in_python(lambda widget: odd), source=""))
    watching.put("odd", errors=1)
    assert set(watching.alerts()) == {"odd"}


@pytest.mark.parametrize(
    "odd",
    [
        rb'"x": "\ud800"',
        b'"spec": {"nodeName": "\xff"}',
        b'"spec": 5, "x": 1e999',
        b'"spec": 5, "x": 1' + b"0" * 5000,
        b'"spec": 5, "x": ' + b"[" * 900 + b"]" * 900,
        b'"x": ' + b'{"a":' * 9000 + b'"]}"' + b"}" * 9000,
    ],
    ids=lambda odd: ascii(odd[:24]),
)
def test_json_that_the_decoder_refuses_costs_only_its_own_field(odd):
    pod = Decoder(POD).from_json(b'{"metadata": {"name": "a"}, %s, "status": {"phase": "Failed"}}' % odd)
    assert (pod.name, pod.status.phase) == ("a", "Failed")


def test_a_time_at_the_calendars_end_is_no_time_but_a_deletion_stays_one():
    end = "9999-12-31T23:59:59Z"
    status = {"conditions": [{"lastTransitionTime": end}], "startTime": "0001-01-01T00:00:00Z"}
    pod = Decoder(POD).from_dict({"metadata": {"deletionTimestamp": end}, "status": status})
    assert (pod.status.conditions[0].last_transition_time, pod.status.start_time) == (None, None)
    assert pod.metadata.deletion_timestamp + timedelta(days=3650) > NOW
