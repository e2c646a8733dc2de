"""Diagnoses a dump."""

from collections.abc import Iterable
from datetime import UTC, datetime

from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.state import DumpState
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.diagnosis.report import Report, report
from bot.model.tuning import Tuning


def diagnose_files(
    sources: Iterable[str], library: Library, tuning: Tuning, now: datetime | None = None
) -> Report:
    dump = Dump([*library.kinds.values(), *library.queried.values()])
    dump.read(sources)
    return diagnose_dump(dump, library, tuning, now)


def diagnose_dump(dump: Dump, library: Library, tuning: Tuning, now: datetime | None = None) -> Report:
    now = now or dump.taken_at() or datetime.now(UTC)
    engine = Engine(DumpState(dump, library.kinds, library.queried), library, tuning)
    return report(engine, now, dump.gaps)
