"""Whom an incident concerns, kept so that its cards and pointers can be worded without the cluster."""

import msgspec
from msgspec import Struct

from bot.model.events import Effect
from bot.store import facts
from bot.store.database import Tx

POINTER = "pointer-"  # with an incident's id, the topic of its pointers among the cards


class Audience(Struct, frozen=True, omit_defaults=True):
    labels: dict[str, str] = {}  # the root's, for links
    channels: dict[str, str] = {}  # by namespace, as annotations first chose them; "" for no choice
    victims: dict[str, tuple[Effect, ...]] = {}  # by channel, with some that have left the incident


async def get(tx: Tx, incident: str) -> Audience:
    return msgspec.convert(await facts.get(tx, facts.AUDIENCE + incident) or {}, Audience)


async def put(tx: Tx, incident: str, audience: Audience) -> None:
    await facts.put(tx, facts.AUDIENCE + incident, audience)
