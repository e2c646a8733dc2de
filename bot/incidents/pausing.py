"""The switch that stops all fixes."""

from msgspec import Struct

from bot.model.events import Paused, Resumed
from bot.settings.schema import Settings
from bot.store import facts
from bot.store.database import Tx


class Pause(Struct, frozen=True):
    by: str = ""  # nobody, when it is the settings
    reason: str = ""


async def current(tx: Tx, settings: Settings) -> Pause | None:
    if by := await facts.get(tx, facts.PAUSED_BY):
        return Pause(by, await facts.get(tx, facts.PAUSE_REASON) or "")
    return Pause() if settings.paused else None


async def pause(tx: Tx, actor: str, reason: str) -> None:
    await facts.put(tx, facts.PAUSED_BY, actor)
    await facts.put(tx, facts.PAUSE_REASON, reason)
    await tx.emit(Paused(actor=actor, reason=reason))


async def resume(tx: Tx, settings: Settings, actor: str) -> None:
    await facts.put(tx, facts.PAUSED_BY, None)
    await facts.put(tx, facts.PAUSE_REASON, None)
    await tx.emit(Resumed(actor=actor, still_paused=settings.paused))


async def follow_settings(tx: Tx, settings: Settings) -> None:
    """A restart that sets or clears `paused` is news like any other pause."""
    if settings.paused != bool(await facts.get(tx, facts.PAUSED_IN_SETTINGS)):
        await facts.put(tx, facts.PAUSED_IN_SETTINGS, settings.paused)
        by_person = bool(await facts.get(tx, facts.PAUSED_BY))
        await tx.emit(Paused() if settings.paused else Resumed(still_paused=by_person))
