"""Runs the built-in playbooks over objects in memory."""

from functools import cache

from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.state import DumpState
from bot.cluster.state import SEEN, Sight
from bot.diagnosis.engine import Engine
from bot.diagnosis.loading import load_library
from bot.diagnosis.report import plans_of, report
from bot.model import checks
from bot.model.tuning import Tuning
from tests.support.objects import NOW


@cache
def library():
    return load_library()


class AsIfLive(DumpState):
    """Every kind is seen unless named in `blind`, and `answer(check)` may stand in for the cluster."""

    live = True

    def __init__(self, dump, blind, answer):
        super().__init__(dump, library().kinds, library().queried)
        self._stand_in = answer
        dump.collected.update(library().queried)
        for kind_id in self.tables:
            forbidden = kind_id in {kind.id for kind in blind}
            self.set_sight(kind_id, Sight("blind", "forbidden") if forbidden else SEEN)

    def answer(self, check):
        given = self._stand_in(check) if self._stand_in else None
        if given is not None:
            return given
        found = super().answer(check)
        return checks.Contents(found.objects) if isinstance(found, checks.Contents) else found


class Diagnosis:
    def __init__(self, result):
        self.report = result
        self.gaps = result.gaps
        self.findings = [symptom.finding for tree in result.incidents for symptom in tree.symptoms]
        self.alerts = [f"{tree.root.code} {tree.root.subject.slashed}" for tree in result.alerts]
        self.plans = [plan for tree in result.incidents for plan in plans_of(tree)]
        self.steps = [f"{step.verb} {step.target.slashed}" for plan in self.plans for step in plan.steps]
        # The safety net lies under most faults, so it counts only where nothing explains it.
        self.codes = {finding.code for finding in self.findings} - {"workload-unavailable"}
        self.codes |= {tree.root.code for tree in result.incidents}
        self.text = str(result.as_json()["incidents"])

    def only(self, code):
        (finding,) = [finding for finding in self.findings if finding.code == code]
        return finding


def diagnose(*objects, logs=None, live=False, blind=(), answer=None, tuning=None, now=NOW):
    """`objects` may be nested lists and discovery documents; `logs` is by (namespace, pod, container, previous)."""
    dump = Dump([*library().kinds.values(), *library().queried.values()])
    dump.add(list(objects))
    dump.logs.update({key: text.encode for key, text in (logs or {}).items()})
    state = AsIfLive(dump, blind, answer) if live else DumpState(dump, library().kinds, library().queried)
    result = report(Engine(state, library(), tuning or Tuning()), now, dump.gaps)
    assert not [gap for gap in result.gaps if "playbook failed" in gap or "set aside" in gap]
    return Diagnosis(result)
