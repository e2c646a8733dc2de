"""Which channels get a pointer to an incident's card. A pointer is a row among the cards, and is sent as they are."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from bot.model.events import Diagnosed, Diagnosis, Effect
from bot.model.findings import SEVERITY_ORDER
from bot.notify.routing import allowed_channel, effect_destinations, names_a_team
from bot.settings.schema import Settings
from bot.store import audiences, outbox
from bot.store.audiences import POINTER, Audience
from bot.store.database import Tx
from bot.store.outbox import Card

_MOST_FORMER_VICTIMS = 20


def needs_audience(settings: Settings) -> bool:
    return bool(settings.links or settings.annotation_channels or any(map(names_a_team, settings.routes)))


def with_first_choices(diagnosis: Diagnosis, audience: Audience, settings: Settings) -> Diagnosis:
    """An annotation that changes moves no incident that is under way."""
    if not settings.annotation_channels:
        return replace(diagnosis, asked_channels={})
    homes = {diagnosis.subject.home, *(effect.subject.home for effect in diagnosis.effects)}
    now = {home: allowed_channel(settings, diagnosis.asked_channels.get(home, "")) or "" for home in homes}
    return replace(diagnosis, asked_channels=now | audience.channels)


async def point(tx: Tx, event: Diagnosed, before: Audience, settings: Settings) -> None:
    """To be called once the incident's cards are routed."""
    diagnosis, topic = event.diagnosis, POINTER + event.incident
    victims: dict[str, list[Effect]] = defaultdict(list)
    mentions: dict[str, list[str]] = defaultdict(list)
    for effect in diagnosis.effects:
        for channel, whom in effect_destinations(settings, event.cluster, diagnosis, effect).items():
            victims[channel].append(effect)
            mentions[channel] += whom
    with_card = {card.channel for card in await outbox.cards_of(tx, event.incident)} if victims else set()
    pointers = {each.channel: each for each in await outbox.cards_of(tx, topic)}
    kept: dict[str, tuple[Effect, ...]] = {}
    due_at = event.seen_at + settings.group_wait
    for channel in dict.fromkeys([*victims, *pointers]):
        pointer, hit, earlier = pointers.get(channel), victims[channel], before.victims.get(channel, ())
        if pointer and _is_out(pointer):
            kept[channel] = (*hit, *_without(earlier, hit)[:_MOST_FORMER_VICTIMS])
        elif hit and channel not in with_card:
            kept[channel] = tuple(hit)
            if pointer is None or _routed_by(hit) != _routed_by(earlier):
                await _want(tx, topic, channel, pointer, hit, mentions[channel], due_at)
        elif pointer:
            await outbox.drop_card(tx, pointer)
    after = Audience(diagnosis.labels if settings.links else {}, diagnosis.asked_channels, kept)
    if after != before:
        await audiences.put(tx, event.incident, after)
    if pointers:
        await outbox.look_again_at_postponed(tx, topic, due_at)


async def _want(
    tx: Tx,
    topic: str,
    channel: str,
    pointer: Card | None,
    hit: list[Effect],
    mentions: list[str],
    due_at: datetime,
) -> None:
    priority, whom = min(SEVERITY_ORDER[each.severity] for each in hit), tuple(dict.fromkeys(mentions))
    if pointer is None:
        await outbox.want_card(tx, topic, channel, due_at, priority, whom)
    else:
        # A storm that held it as a warning may have room for it now.
        summarised = pointer.summarised and priority >= pointer.priority
        await outbox.change_card(tx, pointer, priority=priority, mentions=whom, summarised=summarised)


def _is_out(pointer: Card) -> bool:
    """Posted, or perhaps being posted at this moment."""
    return bool(pointer.ts or pointer.requested or pointer.attempted_at)


def _routed_by(effects: Sequence[Effect]) -> set[object]:
    return {(each.key, each.severity) for each in effects}


def _without(effects: Sequence[Effect], others: Sequence[Effect]) -> list[Effect]:
    subjects = {each.subject for each in others}
    return [each for each in effects if each.subject not in subjects]
