"""Decides which waiting cards are posted, which wait out a silence, and which a summary stands in for."""

from collections.abc import Sequence
from datetime import timedelta

from bot.notify.muting import Muting
from bot.notify.pointer_muting import victims_quiet_until
from bot.settings.schema import Maintenance, Settings
from bot.store import audiences, incidents, outbox, silences, storms
from bot.store.audiences import POINTER
from bot.store.database import Tx
from bot.store.incidents import Incident
from bot.store.outbox import Card
from bot.store.silences import Silence

WINDOW = timedelta(minutes=1)
_SUMMARY_LIFE = timedelta(hours=1)  # an older one has scrolled away, so a new storm gets a new one
_SUMMARY_EDITS = timedelta(seconds=5)


async def triage(tx: Tx, settings: Settings, muting: Muting) -> None:
    """Afterwards no card is waiting: each is let through, postponed, summarised or dropped."""
    await storms.drop_needless(tx)
    active = await silences.active(tx)
    if active or muting.has_windows:
        for incident in await storms.waiting_incidents(tx):
            if until := muting.quiet_until(incident, active, tx.now):
                await storms.postpone(tx, incident.id, until)
            else:
                await _postpone_pointers(tx, incident, active, settings.maintenance)

    per_minute = settings.limits.cards_per_minute
    for channel in await storms.waiting_channels(tx):
        fresh = await storms.fresh_cards(tx, channel, most=per_minute + 2)
        for card in _let_through(fresh, await _recent(tx, channel), per_minute):
            await outbox.change_card(tx, card, requested=True)
        newly_held = await storms.summarise_fresh(tx, channel)
        if await storms.settle_waiting(tx, channel):
            await _touch_summary(tx, channel, grew=bool(newly_held))
        else:
            await _refresh_summary(tx, channel)


async def note_post(tx: Tx, card: Card) -> None:
    if card.topic.startswith(storms.SUMMARY):
        # Its edits are few and speak for many, so they go before all others.
        await outbox.change_card(tx, card, priority=-1)
        return
    if card.requested:
        await _refresh_summary(tx, card.channel)
    if not card.topic.startswith(POINTER):
        # Pointers that went out before it have something to link to now.
        await outbox.touch_posted(tx, [POINTER + id for id in await incidents.family(tx, card.topic)])


async def release(tx: Tx, per_minute: int) -> None:
    """Once a storm has passed, what outlasts it gets its cards if it is little: all of it, or else the critical."""
    for only_critical in (False, True):
        for channel, number in (await storms.held_by_channel(tx, only_critical=only_critical)).items():
            if number <= _few(per_minute) and await _recent(tx, channel) + number <= _few(per_minute):
                await storms.release(tx, channel, only_critical=only_critical)
                await _touch_summary(tx, channel, grew=False)


async def _postpone_pointers(
    tx: Tx, incident: Incident, active: Sequence[Silence], windows: Sequence[Maintenance]
) -> None:
    pointers = await storms.fresh_pointers(tx, incident.id)
    victims = (await audiences.get(tx, incident.id)).victims if pointers else {}
    for pointer in pointers:
        if until := victims_quiet_until(incident, victims.get(pointer.channel, ()), active, windows, tx.now):
            await outbox.change_card(tx, pointer, due_at=until)


def _few(per_minute: int) -> int:
    return max(1, per_minute * 5 // 8)


def _let_through(waiting: list[Card], recent: int, per_minute: int) -> list[Card]:
    if recent + len(waiting) <= per_minute:
        return waiting
    worst = waiting[: max(0, _few(per_minute) - recent)]
    # A storm of warnings must leave room for a critical incident that comes in the middle of it.
    critical = [card for card in waiting[len(worst) :] if card.priority == 0]
    room = per_minute + 1 - recent - len(worst)
    return worst + (critical if len(critical) <= room else [])


async def _recent(tx: Tx, channel: str) -> int:
    return await storms.posted_since(tx, channel, tx.now - WINDOW)


async def _touch_summary(tx: Tx, channel: str, *, grew: bool) -> None:
    latest = await storms.latest_summary(tx, channel)
    if latest is None or (grew and latest.posted_at and tx.now - latest.posted_at > _SUMMARY_LIFE):
        # Behind every card that was let through, so that "above" is true.
        await outbox.want_card(tx, f"{storms.SUMMARY}{tx.now:%Y%m%d%H%M%S}", channel, tx.now, priority=9)
    else:
        await _refresh_summary(tx, channel)


async def _refresh_summary(tx: Tx, channel: str) -> None:
    latest = await storms.latest_summary(tx, channel)
    if latest is None:
        return
    if latest.revision == latest.sent_revision:
        await outbox.change_card(tx, latest, revision=latest.revision + 1, due_at=tx.now + _SUMMARY_EDITS)
    else:
        await outbox.change_card(tx, latest, revision=latest.revision + 1)
