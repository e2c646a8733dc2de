"""Each stretch of time for which an incident was an alert, and how it ended, read from the audit log.

An incident's row holds only its latest state. A spell begins once and ends once, so sums of spells balance.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from bot.model.digests import Ending
from bot.model.traces import DOWNGRADED, RECOVERED
from bot.store.chain import Entry
from bot.store.incidents import Headline

_OTHER_ENDINGS: dict[str, Ending] = {"merged": "merged", "abandoned": "abandoned", DOWNGRADED: "downgraded"}
_OF_RUNS = ("verifying", "holding", "verified", "ineffective", "unverified", "failed", "interrupted")
EVENTS = ("detected", "changed", "resolved", RECOVERED, *_OTHER_ENDINGS, "approved", "undone", *_OF_RUNS)


@dataclass
class Spell:
    incident: str
    cluster: str
    began: datetime
    follows: Ending | None  # how the incident's previous spell ended
    diagnosis: Mapping[str, str]  # the latest: code, subject, severity and title
    ended: datetime | None = None
    ending: Ending | None = None
    held_at: datetime | None = None  # when the fix that was holding at its end was verified
    after_change: bool = False
    runs: dict[str, str] = field(default_factory=dict)  # by offer, its state

    def is_open_at(self, moment: datetime) -> bool:
        return self.began <= moment and (self.ended is None or self.ended > moment)


def spells_of(entries: Iterable[Entry], still_open: Mapping[str, Headline]) -> list[Spell]:
    """`entries` are in order, and whole for each incident. `still_open` holds the alerts that are open now."""
    replay = _Replay()
    for entry in entries:
        replay.read(entry)
    for id, spell in replay.latest.items():
        # Earlier releases kept no entry for a downgrade, so its time is unknown.
        if spell.ended is None and id not in still_open:
            spell.ended, spell.ending = spell.began, "downgraded"
    return replay.spells


class _Replay:
    def __init__(self) -> None:
        self.spells: list[Spell] = []
        self.latest: dict[str, Spell] = {}
        self._undoes: dict[str, str] = {}
        self._awaiting_verdict: dict[str, list[Spell]] = {}  # by offer

    def read(self, entry: Entry) -> None:
        event, detail, spell = entry.event, entry.details, self.latest.get(entry.incident)
        if event == "approved":
            self._undoes[detail.get("offer")] = detail.get("undoes") or ""
        elif event == "undone":
            self._advance(entry, self._undoes.get(detail.get("offer"), ""), "undone")
        elif event in _OF_RUNS:
            if not self._undoes.get(detail.get("offer")):
                self._advance(entry, detail.get("offer"), _state_of_run(entry))
        elif spell is None or spell.ended:
            if event == "detected":
                follows = spell.ending if spell else None
                spell = Spell(entry.incident, entry.cluster, entry.moment, follows, detail)
                self.latest[entry.incident] = spell
                self.spells.append(spell)
        elif event in ("detected", "changed"):
            spell.diagnosis = detail
        elif event == RECOVERED:
            spell.after_change = bool(detail.get("after_change"))
        else:
            spell.ended, spell.ending = entry.moment, _OTHER_ENDINGS.get(event) or _recovery(spell)
            for offer, state in spell.runs.items():
                if spell.ending == "holding" and state == "holding":
                    self._awaiting_verdict.setdefault(offer, []).append(spell)

    def _advance(self, entry: Entry, offer: str, state: str) -> None:
        """What becomes of a fix later does not change how a spell ended, except the verdict on one that held."""
        spell = self.latest.get(entry.incident)
        if spell and spell.ended is None:
            spell.runs[offer] = state
        for ended in self._awaiting_verdict.pop(offer, []) if state != "holding" else ():
            ended.runs[offer] = state if state != "undone" else "unverified"
            ended.ending = _recovery(ended)
            ended.held_at = ended.held_at or (entry.moment if state == "fixed" else None)


def _state_of_run(entry: Entry) -> str:
    if entry.event == "verified":
        return "cause-remains" if entry.details.get("cause_remains") else "fixed"
    results = set((entry.details.get("results") or {}).values())
    return "not-run" if "untouched" in results and results <= {"untouched", "skipped"} else entry.event


def _recovery(spell: Spell) -> Ending:
    states = set(spell.runs.values()) - {"undone", "not-run"}
    if "fixed" in states:
        return "fixed"
    if "holding" in states:
        return "holding"
    if spell.after_change:
        return "after-change"
    return "unconfirmed" if states else "unexplained"
