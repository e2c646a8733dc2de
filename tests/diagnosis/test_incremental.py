"""Incremental diagnosis must never drift from a fresh one."""

from datetime import timedelta
from functools import cache
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.cluster.decoding import Decoder
from bot.cluster.dumps.dump import Dump
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.diagnosis.cases import cases_under
from bot.diagnosis.engine import Engine
from bot.diagnosis.report import report
from bot.model.changes import TELL_OF_CHANGES
from bot.model.checks import ApiAnswer, ApiProbe, Unknown
from bot.model.kinds import POD
from bot.model.tuning import Tuning
from tests.support import objects
from tests.support.diagnosing import library
from tests.support.scripted import see_everything

CASES = cases_under(Path(__file__).parents[2] / "playbooks")


@cache
def objects_of(case):
    dump = Dump(library().kinds.values())
    dump.read([str(case / "dump")])
    watched = [
        (ref, document) for ref, (_, document) in dump.objects.items() if ref.kind_id in library().kinds
    ]
    return watched, dump.times()[0]


class Cluster(ClusterState):
    def __init__(self):
        super().__init__(library().kinds.values())
        self.api_status = 200
        see_everything(self)

    def answer(self, check):
        return self.answers.setdefault(
            check, ApiAnswer(self.api_status) if isinstance(check, ApiProbe) else Unknown("no")
        )

    def apis_answer(self, status):
        self.api_status = status
        for check in [check for check in self.answers if isinstance(check, ApiProbe)]:
            self.set_answer(check, ApiAnswer(status))

    def add(self, kind_id, document):
        obj = Decoder(library().kinds[kind_id]).from_dict(document)
        if kind_id in TELL_OF_CHANGES:
            obj.source = None  # the history of changes is meant to depend on the way here
        self.put(kind_id, obj)


@settings(max_examples=200)
@given(st.sampled_from(range(len(CASES))), st.randoms(use_true_random=True))
def test_after_any_events_it_equals_a_fresh_diagnosis(first, random):
    # Neighbouring cases are of one family, so they hold other versions of the same objects.
    cases = [CASES[first], CASES[first - 1], random.choice(CASES)]
    pool, now = (
        [each for case in cases for each in objects_of(case)[0]],
        objects_of(cases[0])[1] - timedelta(minutes=30),
    )
    state, final = Cluster(), {}
    engine = Engine(state, library(), Tuning())
    for ref, document in [*random.sample(pool, len(pool)), *random.choices(pool, k=25)] if pool else ():
        match random.choices(("put", "remove", "sight", "time", "answer"), (14, 2, 1, 2, 1))[0]:
            case "put":
                state.add(ref.kind_id, document)
                final[ref] = document
            case "remove":
                state.remove(ref.kind_id, ref.namespace, ref.name)
                final.pop(ref, None)
            case "sight":
                state.set_sight(ref.kind_id, random.choice([SEEN, Sight("blind", "forbidden")]))
            case "time":
                now += timedelta(minutes=random.choice([1, 6, 16]))
            case "answer":
                state.apis_answer(random.choice([200, 503]))
        if random.random() < 0.7:
            engine.run(now)

    fresh = Cluster()
    fresh.api_status = state.api_status
    for ref in sorted(final):
        fresh.add(ref.kind_id, final[ref])
    for kind_id, table in state.tables.items():
        fresh.set_sight(kind_id, table.sight)
    incremental, expected = report(engine, now), report(Engine(fresh, library(), Tuning()), now)
    assert incremental.incidents == expected.incidents
    assert not [gap for gap in incremental.gaps if "playbook failed" in gap or "set aside" in gap]


def test_an_event_reruns_only_what_it_touches():
    state = Cluster()
    engine = Engine(state, library(), Tuning())
    crashing = {"restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    for number in range(50):
        for obj in objects.workload("web", f"ns-{number}", ready=False, status=crashing):
            state.add("Pod" if obj["kind"] == "Pod" else f"{obj['kind']}.apps", obj)
    engine.run(objects.NOW)
    at_start = engine.evaluations_run

    state.add(
        POD.id, {**obj, "metadata": {**obj["metadata"], "resourceVersion": "2", "annotations": {"a": "b"}}}
    )
    engine.run(objects.NOW)
    assert engine.evaluations_run == at_start

    obj["status"]["containerStatuses"][0]["restartCount"] = 10
    state.add(POD.id, obj)
    engine.run(objects.NOW)
    assert 0 < engine.evaluations_run - at_start <= at_start / 50


def test_in_a_storm_a_look_at_all_failing_pods_is_not_repeated_for_each_change():
    state = Cluster()
    engine = Engine(state, library(), Tuning())
    waiting = {"reason": "ErrImagePull", "message": "dial tcp 203.0.113.5:443: connect: connection refused"}
    pods = []
    for number in range(100):
        for obj in objects.workload(
            "web", f"ns-{number}", ready=False, status={"state": {"waiting": waiting}}
        ):
            state.add("Pod" if obj["kind"] == "Pod" else f"{obj['kind']}.apps", obj)
        pods.append(obj)

    def summary():
        return next((each.summary for each, _ in engine.findings() if each.code == "registry-failing"), "")

    def remove(pod):
        state.remove(POD.id, pod["metadata"]["namespace"], pod["metadata"]["name"])

    engine.run(objects.NOW, 60)
    remove(pods.pop())
    engine.run(objects.NOW, 60)
    assert summary().startswith("100 workloads")
    assert not engine.busy
    due = engine.next_timer
    assert due <= objects.NOW + timedelta(seconds=2)

    engine.run(due, 60)
    assert summary().startswith("99 workloads")

    remove(pods.pop())
    engine.run(due, 60)
    engine.run(due)
    assert summary().startswith("98 workloads")

    for pod in pods:
        remove(pod)
    engine.run(due, 60)
    assert not summary()
