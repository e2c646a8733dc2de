"""Posts or edits one card, as its incident stands at that moment."""

import hashlib
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import msgspec
import structlog

from bot.incidents import pausing
from bot.model.requests import is_request
from bot.notify.storms import note_post
from bot.settings.schema import Settings
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.cards import incident_card, minimal_card
from bot.slack.linked_history import load_history
from bot.slack.pacer import HOPELESS, SUSPECT, Pacer
from bot.slack.pointer_message import pointer_messages
from bot.slack.request_cards import request_messages
from bot.slack.storm_summary import summary_message
from bot.store import incidents, outbox, storms
from bot.store.audiences import POINTER
from bot.store.database import Database, Tx
from bot.store.outbox import Card

log = structlog.get_logger()

_EDIT_GAP = timedelta(seconds=1)
_MESSAGE_LOST = {"message_not_found", "cant_update_message", "edit_window_closed"}
_EVENT_TYPE = "svcat_card"


class CardSender:
    def __init__(self, database: Database, api: SlackApi, settings: Settings, pacer: Pacer) -> None:
        self._database = database
        self._clock = database.clock
        self._api = api
        self._settings = settings
        self._pacer = pacer
        self._edited: dict[str, datetime] = {}

    def next_edit(self, card: Card) -> datetime:
        now = self._clock.now()
        self._edited = {ts: moment for ts, moment in self._edited.items() if moment > now}
        return self._edited.get(card.ts, card.due_at)

    async def send(self, card: Card) -> None:
        versions, revision = await self._render(card), card.revision
        if card.failures > SUSPECT and card.failures % 2 and not card.ts:
            versions, revision = versions[-1:], 0  # the full card stays owed, as an edit
        content_hash = hashlib.sha256(msgspec.json.encode(versions[:1])).hexdigest()
        sent: dict[str, Any] = {"sent_revision": revision, "failures": 0, "content_hash": content_hash}
        sent["due_at"] = self._clock.now()  # to the back of the queue, so that a busy card starves no other
        if not versions and not card.ts:
            sent["requested"] = False  # should it be wanted again, silences and storms apply again
        bucket = self._pacer.edits if card.ts else self._pacer.posts[card.channel]
        refusal: SlackError | None = None
        try:
            if not card.ts and versions:
                sent |= await self._post_card(card, versions)
            elif versions and content_hash != card.content_hash:
                self._edited[card.ts] = self._clock.now() + _EDIT_GAP
                await self._pacer.attempt(
                    bucket, versions, partial(self._api.update, card.channel_id, card.ts)
                )
        except SlackError as error:
            if card.ts and error.code in _MESSAGE_LOST:
                sent = {"ts": "", "attempted_at": None, "requested": True}
            else:
                due_at = self._pacer.back_off(error, bucket, card.failures, card.channel)
                sent = {"failures": card.failures + 1, "due_at": due_at}
                refusal = None if error.passing else error

        async def record(tx: Tx) -> None:
            await outbox.change_card(tx, card, **sent)
            if sent.get("ts"):
                await note_post(tx, card)
            if refusal:
                await self._after_refusal(tx, card, refusal)

        await self._database.write_eventually(record)

    async def _after_refusal(self, tx: Tx, card: Card, error: SlackError) -> None:
        """A channel that cannot be used must neither swallow an alert nor be tried for ever."""
        default = self._settings.slack.channel
        incident = await incidents.get(tx, card.topic)
        is_open = incident is not None and incident.state == "open"
        is_summary = card.topic.startswith(storms.SUMMARY)
        is_needed = is_open if card.ts else not is_summary and not card.topic.startswith(POINTER)
        if is_needed and all(each.channel != default for each in await outbox.cards_of(tx, card.topic)):
            await outbox.want_card(tx, card.topic, default, tx.now, card.priority, card.mentions)
        is_last_resort = card.channel == default and not card.ts and (is_open or is_summary)
        if card.failures >= HOPELESS and not is_last_resort and not error.is_about_token:
            log.error("a card is given up until it changes", channel=card.channel, reason=str(error))
            await outbox.change_card(tx, card, sent_revision=card.revision)

    async def _render(self, card: Card) -> list[Message]:
        """The card, then a simpler one in case Slack rejects it."""
        async with self._database.read() as tx:
            if card.topic.startswith(storms.SUMMARY):
                return [await summary_message(tx, card.channel)]
            if card.topic.startswith(POINTER):
                return await pointer_messages(tx, card, self._api.identity.url)
            if is_request(card.topic):
                return await request_messages(tx, card.topic, self._settings)
            history = await load_history(tx, card.topic, self._api.identity.url, card.channel)
            pause = await pausing.current(tx, self._settings)
        if history is None:
            return []
        try:
            return [incident_card(replace(history, pause=pause), self._settings), minimal_card(history)]
        except Exception:
            log.exception("a card cannot be built", incident=card.topic)
            return [minimal_card(history)]

    async def _post_card(self, card: Card, versions: list[Message]) -> dict[str, Any]:
        if card.attempted_at and (ts := await self._find_earlier_post(card, card.attempted_at)):
            return {
                "channel_id": card.channel,
                "ts": ts,
                "posted_at": card.attempted_at,
                "sent_revision": 0,
                "content_hash": "",
            }
        async with self._database.write() as tx:
            await outbox.change_card(tx, card, attempted_at=card.attempted_at or tx.now)
        metadata = {"event_type": _EVENT_TYPE, "event_payload": {"topic": card.topic}}
        post = partial(self._api.post, card.channel, metadata=metadata)
        channel_id, ts = await self._pacer.attempt(self._pacer.posts[card.channel], versions, post)
        return {"channel_id": channel_id, "ts": ts, "posted_at": self._clock.now()}

    async def _find_earlier_post(self, card: Card, attempted_at: datetime) -> str | None:
        """A post has no idempotency key. With the optional history scope, one whose answer was lost is found."""
        scopes = self._api.identity.scopes
        if scopes and not {"channels:history", "groups:history"} & set(scopes):
            return None
        query = {
            "channel": card.channel,
            "oldest": f"{attempted_at.timestamp() - 60:.6f}",
            "include_all_metadata": "true",
        }
        try:
            history = await self._api.call("conversations.history", as_form=True, **query)
        except SlackError as error:
            if error.passing and error.retry_after is None and not error.code.startswith("HTTP 4"):
                raise
            return None
        for message in history.get("messages") or ():
            topic = (message.get("metadata") or {}).get("event_payload", {}).get("topic")
            if (
                topic == card.topic
                and message.get("bot_id", self._api.identity.bot) == self._api.identity.bot
            ):
                return str(message["ts"])
        return None
