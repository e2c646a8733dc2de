"""Diagnoses a dump."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.state import DumpState
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.diagnosis.report import Report, report, timestamp
from bot.model.findings import FindingKey
from bot.model.tuning import Tuning


def diagnose_files(
    sources: Iterable[str], library: Library, tuning: Tuning, now: datetime | None = None
) -> Report:
    dump = Dump([*library.kinds.values(), *library.queried.values()])
    dump.read(sources)
    return diagnose_dump(dump, library, tuning, now)


def diagnose_dump(dump: Dump, library: Library, tuning: Tuning, now: datetime | None = None) -> Report:
    newest, *earlier = [now] if now else dump.times() or [datetime.now(UTC)]
    result = _diagnose_at(newest, dump, library, tuning)
    for moment in earlier:
        # What has just happened looks long past by a clock that runs ahead.
        other = _diagnose_at(moment, dump, library, tuning)
        if _alerting(other) - _alerting(result):
            doubt = f"One clock reads {timestamp(newest)}, far ahead of the others, so the dump is dated by those."
            return replace(other, gaps=[doubt, *other.gaps])
    return result


def _diagnose_at(now: datetime, dump: Dump, library: Library, tuning: Tuning) -> Report:
    engine = Engine(DumpState(dump, library.kinds, library.queried), library, tuning)
    return report(engine, now, dump.gaps)


def _alerting(result: Report) -> set[FindingKey]:
    return {s.finding.key for tree in result.alerts for s in tree.symptoms if s.severity != "info"}
