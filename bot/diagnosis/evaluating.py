"""One run of one playbook, with its findings bounded and its plans guarded."""

from datetime import datetime

from msgspec.structs import replace

from bot.cluster.state import ClusterState
from bot.cluster.view import Reading, View
from bot.diagnosis.bounds import bounded
from bot.diagnosis.failures import failure
from bot.diagnosis.guards import guarded
from bot.diagnosis.library import Library
from bot.model.findings import Finding, Origin
from bot.model.oddities import NOT_INDEXED
from bot.model.tuning import Tuning


def evaluate(
    library: Library, origin: Origin, state: ClusterState, tuning: Tuning, now: datetime, reading: Reading
) -> tuple[Finding, ...]:
    playbook = library.playbooks[origin.playbook]
    view = View(state, library.reads[playbook.name], tuning, now, reading)
    found = [bounded(each) for each in playbook.diagnose(view, origin.ref)]
    blind = dict(reading.blind)
    findings = tuple(_guarded(each, view, library, origin, blind) for each in found)
    # What only the guards could not read withholds a plan, and the finding says so. It hides no symptom.
    reading.blind = blind
    for finding in findings:
        if finding.code not in library.codes:
            raise LookupError(f"no playbook declares the code {finding.code}")
    return findings


def _guarded(
    finding: Finding, view: View, library: Library, origin: Origin, blind: dict[str, str]
) -> Finding:
    """What an odd object keeps from being checked is not offered. The finding stands."""
    why = next((topic for topic, reason in blind.items() if reason.startswith(NOT_INDEXED)), "")
    if not (why and finding.plans):
        try:
            return guarded(finding, view, library.fixes)
        except Exception as error:
            why = f"what a fix would do to {finding.subject}"
            blind[why] = failure(origin.playbook, origin.ref, error)
    no_fix = f"No fix is offered, since the bot cannot judge {why}."
    return replace(guarded(replace(finding, plans=(), no_fix=no_fix), view, library.fixes), refused=True)
