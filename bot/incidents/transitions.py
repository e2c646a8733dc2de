"""Writes one change of an incident: its row, and the event that tells of it."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from bot.diagnosis.matching import Labels
from bot.diagnosis.tracker import Transition
from bot.incidents import handling
from bot.model.events import BOT, Changed, Detected, Diagnosis, Effect, Merged, News, Resolved, Updated
from bot.model.findings import SEVERITY_ORDER
from bot.model.incidents import CauseTree
from bot.remediation import lifecycle
from bot.store import incidents, offers
from bot.store.database import Tx
from bot.store.incidents import Incident


class TransitionWriter:
    def __init__(
        self, cluster: str, labels: Labels, asked_channel: Callable[[str], str] = lambda namespace: ""
    ) -> None:
        self._cluster = cluster
        self._labels = labels
        self._asked_channel = asked_channel

    async def record(self, tx: Tx, transition: Transition, now: datetime) -> None:
        """Safe to repeat. `now` is when the change was seen, the same for all that were seen together."""
        id, tree = transition.incident, transition.tree
        old = await incidents.get(tx, id)
        if tree is None:
            if old and old.state == "open":
                await self._end(tx, old, transition.merged_into)
            return

        if old is None:
            await incidents.add(tx, id, self._cluster, tree)
        news = await _change(tx, old, tree) if old else None
        before = old if old and old.state == "open" else None
        is_fresh = before is None or (before.tree.root.key, before.severity) != (tree.root.key, tree.severity)
        changed = before is not None and _is_worse_or_other(before, tree)
        detected = tree.severity != "info" and (before is None or before.severity == "info")

        about: dict[str, Any] = {
            "cluster": self._cluster,
            "incident": id,
            "diagnosis": self._diagnosis(tree),
            "seen_at": now,
            "is_fresh": is_fresh,
        }
        if changed:
            await tx.emit(Changed(**about, news=news))
        if detected:
            await tx.emit(Detected(**about, news=None if changed else news, split_from=transition.split_from))
        if not changed and not detected:
            await tx.emit(Updated(**about, news=news))

    async def _end(self, tx: Tx, old: Incident, heir: str) -> None:
        state = "merged" if heir else "resolved"
        owner = old.owner if heir else ""  # a folded incident is not over, and may open again
        await incidents.change(tx, old.id, state=state, ended_at=tx.now, merged_into=heir, owner=owner)
        diagnosis = self._diagnosis(old.tree)
        if not heir:
            await tx.emit(Resolved(cluster=self._cluster, incident=old.id, diagnosis=diagnosis))
            return
        await offers.hand_over(tx, old.id, heir)
        survivor = await incidents.get(tx, heir)
        # Whoever took one victim has not taken the wider outage.
        if survivor and old.owner and not survivor.owner and survivor.subject == old.subject:
            await handling.change_owner(tx, survivor, BOT, old.owner)
        await tx.emit(Merged(cluster=self._cluster, incident=old.id, diagnosis=diagnosis, into=heir))

    def _diagnosis(self, tree: CauseTree) -> Diagnosis:
        return diagnosis_of(tree, self._labels, self._asked_channel)


def diagnosis_of(tree: CauseTree, labels_of: Labels, asked_channel: Callable[[str], str]) -> Diagnosis:
    root, labels = tree.root, labels_of(tree.root.subject)
    namespaces = frozenset(symptom.finding.subject.namespace for symptom in tree.symptoms)
    effects = tuple(
        Effect(
            each.finding.code, each.finding.subject, tree.severity_of(each), labels_of(each.finding.subject)
        )
        for each in tree.symptoms[1:]
        if each.severity != "info"
    )
    homes = {symptom.finding.subject.home for symptom in tree.symptoms}
    asked = {home: channel for home in homes if (channel := asked_channel(home))}
    words = tree.title, root.summary
    return Diagnosis(root.code, root.subject, tree.severity, *words, labels, namespaces, effects, asked)


async def _change(tx: Tx, old: Incident, tree: CauseTree) -> News | None:
    columns, muted = incidents.columns_for(tree), bool(old.dismissed_by or old.snoozed_by)
    grew = {s.finding.key for s in tree.symptoms} - {s.finding.key for s in old.tree.symptoms}
    snoozed_until_change = bool(old.snoozed_by) and old.snoozed_until is None
    wakes = _is_worse_or_other(old, tree) or (snoozed_until_change and bool(grew))
    if wakes:
        columns |= incidents.AWAKE
    if old.state == "open":
        await _notice_relapse(tx, old, tree)
    else:
        reopened = old.reopened + (old.state != "merged")
        columns |= {"state": "open", "ended_at": None, "merged_into": "", "reopened": reopened}
        columns["owner"] = old.owner if old.state == "merged" else ""  # an earlier release kept it
    await incidents.change(tx, old.id, **columns)

    if muted:
        return "unmuted" if wakes else None
    if old.state == "merged":
        return "unfolded"
    if old.state != "open":
        return None if old.reopened else "returned"
    if _is_worse(old, tree):
        return "worse"
    return "new-root" if tree.root.key != old.tree.root.key else None


def _is_worse(old: Incident, tree: CauseTree) -> bool:
    return SEVERITY_ORDER[tree.severity] < SEVERITY_ORDER[old.severity]


def _is_worse_or_other(old: Incident, tree: CauseTree) -> bool:
    return _is_worse(old, tree) or tree.root.key != old.tree.root.key


async def _notice_relapse(tx: Tx, old: Incident, tree: CauseTree) -> None:
    had_gone = {symptom.finding.key for symptom in old.tree.symptoms if symptom.gone_since}
    back = had_gone & {s.finding.key for s in tree.symptoms if not s.gone_since and not s.out_of_sight}
    for offer in await offers.of_family(tx, old.id) if back else ():
        await lifecycle.take_back(tx, offer, back)
