"""Slack as a notifier: which cards and thread notes an event calls for."""

import asyncio

import structlog
from msgspec.structs import replace

from bot.backoff import backoff
from bot.model import events
from bot.model.findings import SEVERITY_ORDER
from bot.model.requests import is_request
from bot.notify.muting import Muting
from bot.notify.routing import destinations
from bot.settings.schema import Settings
from bot.slack import pointing, request_notices
from bot.slack.api import SlackApi, SlackError
from bot.slack.delivery import Delivery
from bot.slack.notes import EVERYONE
from bot.slack.wording import note_for, pause_notice, reminder
from bot.store import audiences, offers, outbox
from bot.store.audiences import POINTER
from bot.store.database import Database, Tx
from bot.store.events import Recorded

log = structlog.get_logger()

_MOST_CALLED = 10
_SHOWN_BY_POINTERS = (
    events.Diagnosed, events.Resolved, events.Merged, events.Abandoned, events.Owned, events.Released,
)  # fmt: skip


class SlackNotifier:
    def __init__(self, database: Database, api: SlackApi, settings: Settings, muting: Muting) -> None:
        self.identified = asyncio.Event()
        self._clock = database.clock
        self._api = api
        self._settings = settings
        self._delivery = Delivery(database, api, settings, muting)

    @property
    def problem(self) -> str:
        """Why the last message did not get through, if it did not."""
        return self._delivery.pacer.problem

    @property
    def outage(self) -> str:
        """The problem, unless it is only that of a channel whose cards go to `slack.channel` instead."""
        return self.problem if self._delivery.pacer.refused_in in ("", self._settings.slack.channel) else ""

    async def accept(self, tx: Tx, recorded: Recorded) -> None:
        event = recorded.event
        if is_request(event.incident):
            await request_notices.accept(tx, recorded, self._settings)
            return
        if note := note_for(event, recorded.audit_head):
            await outbox.note(tx, event.incident, note)
        if event.incident and not isinstance(event, events.Unattended):
            await outbox.touch(tx, event.incident)
        if isinstance(event, _SHOWN_BY_POINTERS):
            await outbox.touch(tx, POINTER + event.incident)
        match event:
            case events.Diagnosed() if pointing.needs_audience(self._settings):
                await self._route_and_point(tx, event)
            case events.Diagnosed():
                await self._route(tx, event)
            case events.Merged():
                await _pass_on(tx, event)
            case events.Unattended():
                await self._remind(tx, event)
            case events.Unsilenced():
                await outbox.look_again_at_cards_due_from(tx, event.until)
            case events.Paused() | events.Resumed():
                await outbox.announce(tx, self._settings.slack.channel, pause_notice(event))
                await outbox.touch_posted(tx, await offers.incidents_awaiting_approval(tx))
            case events.DigestDue():
                await outbox.send_digest(tx, event.channel, event.digest)

    async def deliver(self) -> None:
        failures = 0
        while not self._api.identity.team:
            try:
                await self._api.identify()
                break
            except SlackError as error:
                failures += 1
                log.error("Slack cannot be reached", reason=str(error))
                await self._clock.sleep(backoff(failures, 15))
        self.identified.set()
        await self._delivery.run()

    async def _route_and_point(self, tx: Tx, event: events.Diagnosed) -> None:
        audience = await audiences.get(tx, event.incident)
        diagnosis = pointing.with_first_choices(event.diagnosis, audience, self._settings)
        event = replace(event, diagnosis=diagnosis)
        await self._route(tx, event)
        await pointing.point(tx, event, audience, self._settings)

    async def _route(self, tx: Tx, event: events.Diagnosed) -> None:
        if not event.is_fresh:
            await outbox.look_again_at_postponed(
                tx, event.incident, event.seen_at + self._settings.group_wait
            )
        if not event.is_fresh and not self._settings.alert_namespaces:
            return
        known = {card.channel: card for card in await outbox.cards_of(tx, event.incident)}
        if known and not event.is_fresh:
            return  # one with no card yet may have spread beyond its tenant
        wanted = destinations(self._settings, event.cluster, event.diagnosis)
        priority, due_at = SEVERITY_ORDER[event.diagnosis.severity], event.seen_at + self._settings.group_wait
        for channel, mentions in wanted.items():
            card = known.get(channel)
            if card is None:
                await outbox.want_card(tx, event.incident, channel, due_at, priority, mentions)
            elif card.ts or card.requested:
                await outbox.change_card(tx, card, priority=priority)
            else:
                # What silenced or summarised the old diagnosis may not apply to this one.
                again = {"due_at": min(card.due_at, due_at), "summarised": False}
                await outbox.change_card(tx, card, priority=priority, mentions=mentions, **again)
        for channel, card in known.items():
            if channel not in wanted and not card.ts and not card.requested:
                await outbox.drop_card(tx, card)

    async def _remind(self, tx: Tx, event: events.Unattended) -> None:
        cards = await outbox.cards_of(tx, event.incident)
        routed = [who for card in cards for who in card.mentions]
        otherwise = self._settings.slack.mention or event.approvers or ["here"]
        for card in cards:
            # One route's @here means the people in its channel, and must not wake those in another.
            own = [who for who in routed if who not in EVERYONE or who in card.mentions]
            call = dict.fromkeys(own if routed else otherwise)
            await outbox.note_on(tx, card, reminder(event, tuple(call)[:_MOST_CALLED]))


async def _pass_on(tx: Tx, event: events.Merged) -> None:
    """People who saw the folded card must find the one that it points to, and the others wait no longer."""
    for card in await outbox.cards_of(tx, event.incident):
        if card.ts:
            await outbox.request_card(tx, event.into, card.channel)
        for heir in await outbox.cards_of(tx, event.into):
            if not card.ts and not heir.ts and card.due_at < heir.due_at:
                await outbox.change_card(tx, heir, due_at=card.due_at)
