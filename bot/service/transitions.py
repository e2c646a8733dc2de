"""Writes one change of an incident: its row, its audit entry, and what Slack is owed."""

from datetime import datetime
from typing import Any

from bot.diagnosis.matching import Labels
from bot.diagnosis.tracker import Transition
from bot.model.findings import SEVERITY_ORDER
from bot.model.incidents import CauseTree
from bot.remediation import lifecycle
from bot.settings.schema import Settings
from bot.slack.routing import destinations
from bot.store import incidents, offers, outbox
from bot.store.database import Tx
from bot.store.incidents import Incident
from bot.store.outbox import Note


class Scribe:
    def __init__(self, settings: Settings, cluster: str, labels: Labels) -> None:
        self._settings = settings
        self._cluster = cluster
        self._labels = labels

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
        else:
            await self._change(tx, old, tree)
        if tree.severity != "info" and (old is None or old.severity == "info" or old.state != "open"):
            await self._audit(tx, "detected", id, tree, split_from=transition.split_from or None)
        if old is None or (old.tree.root.key, old.severity, old.state) != (
            tree.root.key,
            tree.severity,
            "open",
        ):
            await self._route(tx, id, tree, now, is_new=old is None)
        elif self._settings.alert_namespaces and not await outbox.cards_of(tx, id):
            await self._route(tx, id, tree, now, is_new=False)  # it may have spread beyond its tenant

    async def _change(self, tx: Tx, old: Incident, tree: CauseTree) -> None:
        columns, note = incidents.columns_for(tree), None
        worse = SEVERITY_ORDER[tree.severity] < SEVERITY_ORDER[old.severity]
        new_root = tree.root.key != old.tree.root.key
        if old.state != "open":
            columns |= {"state": "open", "ended_at": None, "reopened": old.reopened + 1}
            if not old.reopened and not old.dismissed_by and not old.snoozed_by:
                note = Note(
                    "This is back. While it keeps flapping, only the card is updated:",
                    detail=tree.root.title,
                    broadcast=True,
                )
        elif worse:
            note = Note(f"This has become {tree.severity}:", detail=tree.root.title, broadcast=True)
        elif new_root:
            note = Note("The root cause is now:", detail=tree.root.title)
        if old.state == "open" and (worse or new_root):
            await self._audit(tx, "changed", old.id, tree)
        grew = {s.finding.key for s in tree.symptoms} - {s.finding.key for s in old.tree.symptoms}
        until_change = old.snoozed_by and old.snoozed_until is None
        if worse or new_root or (until_change and grew):
            columns |= incidents.AWAKE
            if old.snoozed_by or old.dismissed_by:
                note = Note(
                    "This has changed, so it is no longer muted:", detail=tree.root.title, broadcast=True
                )
        if old.state == "open":
            await self._notice_relapse(tx, old, tree)
        await incidents.change(tx, old.id, **columns)
        await outbox.touch(tx, old.id)
        if note:
            await outbox.note(tx, old.id, note)

    async def _notice_relapse(self, tx: Tx, old: Incident, tree: CauseTree) -> None:
        had_gone = {symptom.finding.key for symptom in old.tree.symptoms if symptom.gone_since}
        back = had_gone & {s.finding.key for s in tree.symptoms if not s.gone_since and not s.out_of_sight}
        for offer in await offers.of_incident(tx, old.id) if back else ():
            await lifecycle.take_back(tx, offer, back)

    async def _route(self, tx: Tx, id: str, tree: CauseTree, now: datetime, *, is_new: bool) -> None:
        known = {} if is_new else {card.channel: card for card in await outbox.cards_of(tx, id)}
        wanted = destinations(self._settings, self._cluster, tree, self._labels)
        priority, due_at = SEVERITY_ORDER[tree.severity], now + self._settings.group_wait
        for channel, mentions in wanted.items():
            card = known.get(channel)
            if card is None:
                await outbox.want_card(tx, id, channel, due_at, priority, mentions)
            elif card.ts or card.requested:
                await outbox.change_card(tx, card, priority=priority)
            else:
                # What silenced or summarised the old diagnosis may not apply to this one.
                again = {"due_at": min(card.due_at, due_at), "summarised": False}
                await outbox.change_card(tx, card, priority=priority, mentions=mentions, **again)
        for channel, card in known.items():
            if channel not in wanted and not card.ts and not card.requested:
                await outbox.drop_card(tx, card)

    async def _end(self, tx: Tx, old: Incident, heir: str) -> None:
        state = "merged" if heir else "resolved"
        await incidents.change(tx, old.id, state=state, ended_at=tx.now, merged_into=heir)
        if old.severity != "info":
            await self._audit(tx, state, old.id, old.tree, **({"into": heir} if heir else {}))
        await outbox.touch(tx, old.id)
        if not heir:
            return
        await offers.hand_over(tx, old.id, heir)
        survivor = await incidents.get(tx, heir)
        if survivor and old.owner and not survivor.owner:
            await incidents.change(tx, heir, owner=old.owner)
        for card in await outbox.cards_of(tx, old.id):
            # People who saw the folded card must find the one that it points to.
            if card.ts:
                await outbox.request_card(tx, heir, card.channel)

    async def _audit(self, tx: Tx, event: str, id: str, tree: CauseTree, **more: Any) -> None:
        root = tree.root
        about = {
            "code": root.code,
            "subject": root.subject.slashed,
            "severity": tree.severity,
            "title": root.title,
        }
        await tx.audit(event, cluster=self._cluster, incident=id, **about, summary=root.summary, **more)
