"""Sends what the outbox owes, within Slack's rate limits, the most urgent first."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

import msgspec
import structlog
from sqlalchemy import func, select

from bot.backoff import backoff
from bot.diagnosis.monitor import Monitor
from bot.digest.report import Digest
from bot.pacing import Bucket
from bot.settings.schema import Settings
from bot.slack import storms
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.cards import incident_card, minimal_card
from bot.slack.digest_message import digest_message
from bot.slack.notes import notes_message
from bot.slack.routing import quiet_until
from bot.slack.story import load_story
from bot.store import incidents, outbox, silences
from bot.store.database import Database, Tx, Unavailable
from bot.store.incidents import Incident
from bot.store.outbox import IS_OWED, IS_POSTED, Card, Letter, Note
from bot.store.tables import cards

log = structlog.get_logger()

_IDLE = timedelta(seconds=5)  # another process, such as `svcat-bot fix`, may have written
_EDIT_GAP = timedelta(seconds=1)
_STILL_IN_VIEW = timedelta(minutes=5)  # a note on a card this new is not repeated in the channel
_NOTES_AT_ONCE = 8
_SUSPECT = 3  # failures after which the message itself may be the trouble
_HOPELESS = 30
_BAD_CONTENT = {
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_too_long",
    "invalid_arguments",
}
_MESSAGE_LOST = {"message_not_found", "cant_update_message", "edit_window_closed"}
_EVENT_TYPE = "svcat_card"

R = TypeVar("R")
Job = tuple[datetime, Bucket, Callable[[], Awaitable[None]]]


class Delivery:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self.wake = asyncio.Event()
        self.problem = ""  # the last failure, until something gets through
        self._database = database
        self._clock = database.clock
        self._api = api
        self._settings = settings
        self._monitors = monitors
        self._posts: dict[str, Bucket] = defaultdict(lambda: Bucket(1, burst=3))
        self._edits = Bucket(40 / 60, burst=10)  # at most 50 in any minute, for all channels together
        self._edited: dict[str, datetime] = {}
        self._failures = 0

    async def run(self) -> None:
        while True:
            try:
                again = await self.step()
            except Unavailable as error:
                log.error("the outbox cannot be read", reason=str(error))
                again = self._clock.now() + timedelta(seconds=1)
            if again > self._clock.now():
                await self._clock.wait(self.wake, again)

    async def step(self) -> datetime:
        """Do the most urgent thing that may be done now. Returns when there may be more."""
        async with self._database.read() as tx:
            waiting = await outbox.find_cards(tx, storms.is_waiting(tx.now), most=1)
            jobs = [] if waiting else await self._jobs(tx)
            next_card = await tx.scalar(
                select(func.min(cards.c.due_at)).where(IS_OWED, cards.c.due_at > tx.now)
            )
        if waiting:
            await self._triage()
            return tx.now
        soonest = min(tx.now + _IDLE, next_card or tx.now + _IDLE)
        for due_at, bucket, send in jobs:
            ready_at = max(due_at, datetime.fromtimestamp(max(bucket.ready_at, 0), UTC))
            if ready_at <= self._clock.now():
                await send()
                return tx.now
            soonest = min(soonest, ready_at)
        return soonest

    async def _jobs(self, tx: Tx) -> list[Job]:
        due = (IS_OWED, cards.c.due_at <= tx.now)
        self._edited = {ts: moment for ts, moment in self._edited.items() if moment > tx.now}
        jobs: list[Job] = [
            (tx.now, self._posts[card.channel], partial(self._send_card, card))
            for card in await outbox.find_cards(tx, *due, ~IS_POSTED, most=200)
        ]
        jobs += [
            (self._edited.get(card.ts, tx.now), self._edits, partial(self._send_card, card))
            for card in await outbox.find_cards(tx, *due, IS_POSTED, most=50)
        ]
        threads: dict[tuple[str | int, str], list[Letter]] = {}
        for letter in await outbox.letters(tx, 500):
            threads.setdefault((letter.topic or letter.id, letter.channel), []).append(letter)
        return jobs + [
            (letters[0].due_at, self._posts[channel], partial(self._send_letters, letters))
            for (_, channel), letters in threads.items()
        ]

    async def _triage(self) -> None:
        async with self._database.write() as tx:
            active = await silences.active(tx)
            until = (
                partial(self._quiet_until, active, tx.now) if active or self._settings.maintenance else None
            )
            await storms.triage(tx, self._settings.limits.cards_per_minute, until)

    def _quiet_until(
        self, active: list[silences.Silence], now: datetime, incident: Incident
    ) -> datetime | None:
        monitor = self._monitors.get(incident.cluster)
        return quiet_until(
            self._settings, active, incident, monitor.labels_of if monitor else lambda ref: {}, now
        )

    async def _send_card(self, card: Card) -> None:
        versions, revision = await self._render(card), card.revision
        if card.failures > _SUSPECT and card.failures % 2 and not card.ts:
            versions, revision = versions[-1:], 0  # the full card stays owed, as an edit
        content_hash = hashlib.sha256(msgspec.json.encode(versions[:1])).hexdigest()
        sent: dict[str, Any] = {"sent_revision": revision, "failures": 0, "content_hash": content_hash}
        bucket, unusable = self._edits if card.ts else self._posts[card.channel], False
        try:
            if not card.ts and versions:
                sent |= await self._post_card(card, versions)
            elif versions and content_hash != card.content_hash:
                self._edited[card.ts] = self._clock.now() + _EDIT_GAP
                await self._attempt(bucket, versions, partial(self._api.update, card.channel_id, card.ts))
        except SlackError as error:
            if card.ts and error.code in _MESSAGE_LOST:
                sent = {"ts": "", "attempted_at": None, "requested": True}
            else:
                due_at = self._back_off(error, bucket, card.failures, card.channel)
                sent, unusable = (
                    {"failures": card.failures + 1, "due_at": due_at},
                    not error.passing and not card.ts,
                )

        async def record(tx: Tx) -> None:
            await outbox.change_card(tx, card, **sent)
            # A route to a channel that the bot is not in must not swallow the alert.
            default = self._settings.slack.channel
            if (
                unusable
                and not card.topic.startswith(storms.SUMMARY)
                and all(each.channel != default for each in await outbox.cards_of(tx, card.topic))
            ):
                await outbox.want_card(tx, card.topic, default, tx.now, card.priority, card.mentions)

        await self._database.write_eventually(record)

    async def _render(self, card: Card) -> list[Message]:
        """The card, then a simpler one in case Slack rejects it."""
        async with self._database.read() as tx:
            if card.topic.startswith(storms.SUMMARY):
                return [await storms.summary_message(tx, card.channel)]
            story = await load_story(tx, card.topic, self._api.identity.url, card.channel)
        if story is None:
            return []
        try:
            return [incident_card(story, self._settings), minimal_card(story)]
        except Exception:
            log.exception("a card cannot be built", incident=card.topic)
            return [minimal_card(story)]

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
        channel_id, ts = await self._attempt(self._posts[card.channel], versions, post)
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

    async def _send_letters(self, letters: list[Letter]) -> None:
        first, bucket = letters[0], self._posts[letters[0].channel]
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
                    letters, max(card.due_at, tx.now + _EDIT_GAP) if card.failures < _HOPELESS else None
                )
                return
        try:
            await self._attempt(bucket, [message, Message(message.text)], post)
        except SlackError as error:
            if error.passing or (error.code not in _BAD_CONTENT and first.failures < _HOPELESS):
                later = self._back_off(error, bucket, first.failures, first.channel)
            else:
                log.error("a message is given up", channel=first.channel, reason=str(error))
        await self._settle(letters, later)

    async def _settle(self, letters: list[Letter], later: datetime | None) -> None:
        await self._database.write_eventually(
            partial(outbox.settle_letters, letters=letters, postponed_until=later)
        )

    async def _attempt(
        self, bucket: Bucket, versions: list[Message], send: Callable[[Message], Awaitable[R]]
    ) -> R:
        bucket.take(self._clock.now().timestamp())
        try:
            result = await send(versions[0])
        except SlackError as error:
            if error.code not in _BAD_CONTENT or len(versions) == 1:
                raise
            log.error("Slack rejected a message, so a simpler one is sent", reason=error.code)
            return await self._attempt(bucket, versions[1:], send)
        self.problem, self._failures = "", 0
        return result

    def _back_off(self, error: SlackError, bucket: Bucket, failures: int, channel: str) -> datetime:
        """Returns when to try the same message again."""
        now = self._clock.now()
        self.problem = f"{channel}: {error}"
        log.warning("a message has to wait", channel=channel, reason=str(error))
        if not error.passing:
            return now + timedelta(seconds=backoff(failures + 1, 120, first=4))
        self._failures += 1
        pause = error.retry_after if error.retry_after is not None else backoff(self._failures, 15)
        # Retry-After is for the method, whatever the channel.
        for each in [bucket] if bucket is self._edits else self._posts.values():
            each.block_until(now.timestamp() + pause)
        # One that keeps failing steps aside, so that the others get their turn.
        return (
            now + timedelta(seconds=pause + 3) if failures >= _SUSPECT and error.retry_after is None else now
        )
