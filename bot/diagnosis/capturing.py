"""Captures a live read, and replays it at once to learn whether masking has changed the diagnosis."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from bot.cluster.captures.contents import Extent
from bot.cluster.captures.format import Header
from bot.cluster.captures.recording import Recording
from bot.cluster.captures.writing import capture_text
from bot.cluster.dumps.documents import parse_exactly
from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.files import LARGEST_FILE, MIB
from bot.diagnosis.engine import Engine
from bot.diagnosis.offline import diagnose_dump
from bot.diagnosis.report import Report, plans_of
from bot.errors import UserError


@dataclass(frozen=True)
class Capture:
    text: str
    replayed: Report
    differences: list[str]  # from the live diagnosis
    extent: Extent


def capture(engine: Engine, recording: Recording, live: Report, cluster: str) -> Capture:
    """Other namespaces than those of the report are left out, unless the diagnosis rests on their objects."""
    if not live.scope.is_narrow:
        return _attempt(engine, recording, live, cluster, Extent())
    involved = _involved(live) - set(live.unseen)
    least_first = (
        Extent(objects=involved, logs_and_events=involved),
        Extent(objects=involved, logs_and_events=involved, rest_is_empty=True),
        Extent(logs_and_events=involved),
    )
    attempts = []
    for extent in least_first:
        attempts.append(_attempt(engine, recording, live, cluster, extent))
        if not attempts[-1].differences:
            break
    return min(attempts, key=lambda attempt: len(attempt.differences))


def differences(live: Report, replayed: Report) -> Iterator[str]:
    before, after = _by_root(live), _by_root(replayed)
    yield from (f"{root} is missing" for root in before if root not in after)
    yield from (f"{root} is new" for root in after if root not in before)
    for root, incident in before.items():
        for field, value in incident.items() if root in after else ():
            if value != after[root].get(field):
                yield f"{root} differs in its {field.replace('_', ' ')}"


def expectation(report: Report) -> dict[str, Any]:
    """A case's `expect.json` that this report meets."""
    symptoms = [symptom for tree in report.incidents for symptom in tree.symptoms]
    steps = [step for tree in report.incidents for plan in plans_of(tree) for step in plan.steps]
    return {
        "about": "The diagnosis when it was captured. Change what should have been different.",
        "alerts": len(report.alerts),
        "roots": sorted({tree.root.subject.slashed for tree in report.alerts}),
        "finds": sorted({f"{each.finding.code} {each.finding.subject.slashed}" for each in symptoms}),
        "offers": sorted({f"{step.verb} {step.target.slashed}" for step in steps}),
    }


def _attempt(engine: Engine, recording: Recording, live: Report, cluster: str, extent: Extent) -> Capture:
    library, namespaces = engine.library, tuple(sorted(live.scope.namespaces))
    header = Header(cluster, live.now, namespaces, written_by=f"svcat-bot {version('svcat-bot')}")
    text = capture_text(engine.state, recording, library.queried, header, extent)
    if len(text.encode()) > LARGEST_FILE:
        raise UserError(
            f"The capture is past the {LARGEST_FILE // MIB} MiB that can be read. Narrow it with -n."
        )
    dump = Dump([*library.kinds.values(), *library.queried.values()])
    dump.add(parse_exactly(text))
    replayed = diagnose_dump(dump, library, engine.tuning)
    return Capture(text, replayed, list(differences(live, replayed)), extent)


def _involved(report: Report) -> frozenset[str]:
    refs = [symptom.finding.subject for tree in report.incidents for symptom in tree.symptoms]
    refs += [step.target for tree in report.incidents for plan in plans_of(tree) for step in plan.steps]
    return report.scope.namespaces | {ref.home for ref in refs if ref.home}


def _by_root(report: Report) -> dict[str, dict[str, Any]]:
    pairs = zip(report.incidents, report.as_json()["incidents"], strict=True)
    return {f"{tree.root.code} {tree.root.subject.slashed}": incident for tree, incident in pairs}
