"""Posts a digest, a notice, or the notes that are waiting for one thread."""

from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

import msgspec
import structlog

from bot.model.digests import Digest
from bot.notify.muting import Muting
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.digest_message import digest_message
from bot.slack.linked_history import permalink
from bot.slack.notes import calls_everyone, notes_message, with_link_to_card
from bot.slack.pacer import BAD_CONTENT, HOPELESS, Pacer
from bot.store import incidents, outbox, silences
from bot.store.database import Database
from bot.store.outbox import Note, Queued

log = structlog.get_logger()

_AWAIT_CARD = timedelta(seconds=1)
_STILL_IN_VIEW = timedelta(minutes=5)  # a note on a card this new is not repeated in the channel
_NOTES_AT_ONCE = 8


class MessageSender:
    def __init__(self, database: Database, api: SlackApi, pacer: Pacer, muting: Muting) -> None:
        self._database = database
        self._api = api
        self._pacer = pacer
        self._muting = muting

    async def send(self, messages: list[Queued]) -> None:
        first, bucket = messages[0], self._pacer.posts[messages[0].channel]
        later: datetime | None = None
        if first.kind == "digest":
            message, post = (
                digest_message(msgspec.convert(first.content, Digest)),
                partial(self._api.post, first.channel),
            )
        elif first.kind == "notice":
            messages, message = [first], notes_message([msgspec.convert(first.content, Note)])
            post = partial(self._api.post, first.channel)
        else:
            notes = [msgspec.convert(each.content, Note) for each in messages[:_NOTES_AT_ONCE]]
            notes = (
                list(takewhile(lambda note: not (note.broadcast or calls_everyone(note)), notes)) or notes[:1]
            )
            messages, message = messages[: len(notes)], notes_message(notes)
            async with self._database.read() as tx:
                (card,) = (c for c in await outbox.cards_of(tx, first.topic) if c.channel == first.channel)
                scrolled_away = card.posted_at and tx.now - card.posted_at > _STILL_IN_VIEW
                incident = (
                    await incidents.get(tx, first.topic) if notes[0].broadcast and scrolled_away else None
                )
                aloud = incident is not None and not self._muting.quiet_until(
                    incident, await silences.active(tx), tx.now
                )
            post = partial(self._api.post, card.channel_id, thread_ts=card.ts, reply_broadcast=aloud)
            if calls_everyone(notes[0]):  # in a thread, @here and @channel cannot be relied on to notify
                message = with_link_to_card(message, permalink(self._api.identity.url, card))
                post = partial(self._api.post, card.channel_id)
            if not card.ts:
                await self._settle(
                    messages, max(card.due_at, tx.now + _AWAIT_CARD) if card.failures < HOPELESS else None
                )
                return
        try:
            await self._pacer.attempt(bucket, [message, Message(message.text)], post)
        except SlackError as error:
            if error.passing or (error.code not in BAD_CONTENT and first.failures < HOPELESS):
                later = self._pacer.back_off(error, bucket, first.failures, first.channel)
            else:
                log.error("a message is given up", channel=first.channel, reason=str(error))
        await self._settle(messages, later)

    async def _settle(self, messages: list[Queued], later: datetime | None) -> None:
        await self._database.write_eventually(
            partial(outbox.settle_queued, messages=messages, postponed_until=later)
        )
