"""Posts a digest, or the notes that are waiting for one thread."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

import msgspec
import structlog

from bot.digest.report import Digest
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.digest_message import digest_message
from bot.slack.line import BAD_CONTENT, HOPELESS, Line
from bot.slack.notes import notes_message
from bot.store import incidents, outbox, silences
from bot.store.database import Database
from bot.store.incidents import Incident
from bot.store.outbox import Letter, Note
from bot.store.tables import cards

log = structlog.get_logger()

_AWAIT_CARD = timedelta(seconds=1)
_STILL_IN_VIEW = timedelta(minutes=5)  # a note on a card this new is not repeated in the channel
_NOTES_AT_ONCE = 8

QuietUntil = Callable[[list[silences.Silence], datetime, Incident], datetime | None]


class LetterSender:
    def __init__(self, database: Database, api: SlackApi, line: Line, quiet_until: QuietUntil) -> None:
        self._database = database
        self._api = api
        self._line = line
        self._quiet_until = quiet_until

    async def send(self, letters: list[Letter]) -> None:
        first, bucket = letters[0], self._line.posts[letters[0].channel]
        later: datetime | None = None
        if first.kind == "digest":
            message, post = (
                digest_message(msgspec.convert(first.content, Digest)),
                partial(self._api.post, first.channel),
            )
        else:
            notes = [msgspec.convert(letter.content, Note) for letter in letters[:_NOTES_AT_ONCE]]
            notes = list(takewhile(lambda note: not note.broadcast, notes)) or notes[:1]
            letters, message = letters[: len(notes)], notes_message(notes)
            async with self._database.read() as tx:
                (card,) = await outbox.find_cards(
                    tx, cards.c.topic == first.topic, cards.c.channel == first.channel
                )
                scrolled_away = card.posted_at and tx.now - card.posted_at > _STILL_IN_VIEW
                incident = (
                    await incidents.get(tx, first.topic) if notes[0].broadcast and scrolled_away else None
                )
                aloud = incident is not None and not self._quiet_until(
                    await silences.active(tx), tx.now, incident
                )
            post = partial(self._api.post, card.channel_id, thread_ts=card.ts, reply_broadcast=aloud)
            if not card.ts:
                await self._settle(
                    letters, max(card.due_at, tx.now + _AWAIT_CARD) if card.failures < HOPELESS else None
                )
                return
        try:
            await self._line.attempt(bucket, [message, Message(message.text)], post)
        except SlackError as error:
            if error.passing or (error.code not in BAD_CONTENT and first.failures < HOPELESS):
                later = self._line.back_off(error, bucket, first.failures, first.channel)
            else:
                log.error("a message is given up", channel=first.channel, reason=str(error))
        await self._settle(letters, later)

    async def _settle(self, letters: list[Letter], later: datetime | None) -> None:
        await self._database.write_eventually(
            partial(outbox.settle_letters, letters=letters, postponed_until=later)
        )
