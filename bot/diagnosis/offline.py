"""Diagnoses a dump."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from bot.cluster.decoding import Decoder
from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.state import DumpState
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.diagnosis.report import Report, report, timestamp
from bot.diagnosis.selection import NO_SELECTION, Selection
from bot.errors import UserError
from bot.model.findings import FindingKey
from bot.model.kinds import POD
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from bot.model.words import listing

_INFRASTRUCTURE = Ref("Infrastructure", "", "cluster", "config.openshift.io")


def diagnose_files(
    sources: Iterable[str],
    library: Library,
    tuning: Tuning,
    now: datetime | None = None,
    selection: Selection = NO_SELECTION,
) -> Report:
    paths = list(sources)
    dump = Dump([*library.kinds.values(), *library.queried.values()])
    dump.read(paths)
    result = diagnose_dump(dump, library, tuning, now, selection)
    files = listing(("standard input" if path == "-" else Path(path).resolve().name for path in paths), 3)
    context = "" if dump.cluster == "in-cluster" else dump.cluster  # a capture is named after its context
    return replace(result, cluster=dump.cluster or _openshift_name(dump), files=files, context=context)


def diagnose_dump(
    dump: Dump,
    library: Library,
    tuning: Tuning,
    now: datetime | None = None,
    selection: Selection = NO_SELECTION,
) -> Report:
    if dump.capture and selection == NO_SELECTION:
        selection = Selection(tuple(dump.capture.namespaces))
    newest, *earlier = [now] if now else dump.times() or [datetime.now(UTC)]
    result = _diagnose_at(newest, dump, library, tuning, selection)
    for moment in earlier:
        # What has just happened looks long past by a clock that runs ahead.
        other = _diagnose_at(moment, dump, library, tuning, selection)
        if _alerting(other) - _alerting(result):
            doubt = f"One clock reads {timestamp(newest)}, far ahead of the others, so the dump is dated by those."
            return replace(other, gaps=[doubt, *other.gaps], main_gaps=[doubt, *other.main_gaps])
    return result


def _diagnose_at(now: datetime, dump: Dump, library: Library, tuning: Tuning, selection: Selection) -> Report:
    state = DumpState(dump, library.kinds, library.queried)
    engine = Engine(state, library, tuning)
    _add_healthy_objects(state, dump, selection)
    scope = selection.resolve(state)
    covered = state.tables[POD.id].sight.namespaces
    if covered is not None and scope.homes and not scope.homes & covered:
        raise UserError(f"The dump does not cover namespace {listing(sorted(scope.homes))}.")
    held = dump.capture.emptied_except if dump.capture else ()
    if held and (emptied := scope.homes.difference(held)):
        raise UserError(f"The capture leaves out namespace {listing(sorted(emptied))}.")
    return report(engine, now, dump.gaps, scope)


def _add_healthy_objects(state: DumpState, dump: Dump, selection: Selection) -> None:
    """Of some kinds the cache keeps only what fails, and a healthy one that is asked about must be found."""
    for kind_id, table in state.tables.items():
        if table.kind.keep and selection.names_kind(table.kind):
            table.kind = selection.adapt(table.kind)
            for ref, (resource, document) in dump.objects.items():
                if ref.kind_id == kind_id:
                    with suppress(msgspec.ValidationError, RecursionError):  # already among the gaps
                        state.put(kind_id, Decoder(table.kind, resource).from_dict(document))


def _openshift_name(dump: Dump) -> str:
    dump.read_kinds(lambda group, plural: (group, plural) == (_INFRASTRUCTURE.group, "infrastructures"))
    match dump.objects.get(_INFRASTRUCTURE):
        case (_, {"status": {"infrastructureName": str(name)}}):
            return name
    return ""


def _alerting(result: Report) -> set[FindingKey]:
    return {s.finding.key for tree in result.alerts for s in tree.symptoms if s.severity != "info"}
