"""A playbook's case as the service would see it, whole or confined."""

from bot.cluster.dumps.dump import Dump
from bot.cluster.live.coverage import OUTSIDE
from bot.cluster.state import Sight
from bot.diagnosis.confined_engine import ConfinedEngine
from bot.diagnosis.engine import Engine
from bot.diagnosis.report import report
from bot.model import checks
from bot.model.kinds import NAMESPACE
from bot.model.reach import LOGS_NOT_READ, NOT_IN_REACH
from bot.model.tuning import Tuning
from tests.support.diagnosing import AsIfLive, Diagnosis, library
from tests.support.objects import NOW


def read_case(case):
    dump = Dump([*library().kinds.values(), *library().queried.values()])
    dump.read([str(case / "dump")])
    return dump


def diagnose_within(dump, reach):
    state = AsIfLive(dump, (), lambda check: _refusal(check, reach))
    engine = (ConfinedEngine if reach.namespaces else Engine)(state, library(), Tuning(reach=reach))
    for kind_id, table in state.tables.items() if reach.namespaces else ():
        for obj in list(table):
            if not reach.has(obj.ref):
                state.remove(kind_id, obj.namespace, obj.name)
        if table.kind.resource.namespaced or kind_id == NAMESPACE.id:
            state.set_sight(kind_id, Sight("seen", namespaces=frozenset(reach.namespaces)))
        elif not reach.places(table.kind.resource):
            state.set_sight(kind_id, OUTSIDE)
    return Diagnosis(report(engine, next(iter(dump.times()), NOW), []))


def _refusal(check, reach):
    if isinstance(check, checks.LogTail) and not reach.has_logs_of(check.namespace):
        return checks.Unknown(LOGS_NOT_READ)
    if hasattr(check, "namespace") and not reach.has_namespace(check.namespace):
        return checks.Unknown(NOT_IN_REACH)
    return None
