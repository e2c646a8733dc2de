"""Begins and ends silences."""

from collections.abc import Collection, Sequence
from datetime import datetime

from bot.incidents.silence_reach import named_place, silenced_until, touches
from bot.model.events import Silenced, Unsilenced
from bot.model.scopes import Scope
from bot.model.tuning import matches_any
from bot.store import incidents, silences
from bot.store.database import Tx
from bot.store.silences import Silence


def limits_for(pattern: str, own: Sequence[Scope], clusters: Collection[str]) -> tuple[Scope, ...] | None:
    """What this approver's silence is confined to. None if the pattern names a place that is not theirs."""
    if Scope() in own:
        return ()
    place = named_place(pattern, clusters)
    fitting = tuple(
        scope
        for scope in own
        if all(not scope.clusters or matches_any(name, scope.clusters) for name in place.clusters)
        and all(not scope.namespaces or matches_any(name, scope.namespaces) for name in place.namespaces)
    )
    return fitting or None


def may_end(silence: Silence, own: Sequence[Scope]) -> bool:
    """Only if all that it can ever cover is theirs."""
    place = named_place(silence.pattern)
    reach = (
        Scope(place.clusters or limit.clusters, place.namespaces or limit.namespaces)
        for limit in silence.scopes or (Scope(),)
    )
    return all(any(scope.contains(part) for scope in own) for part in reach)


async def begin(
    tx: Tx, actor: str, pattern: str, reason: str, until: datetime, scopes: tuple[Scope, ...] = ()
) -> Silence:
    made = await silences.add(tx, pattern, reason, actor, until, scopes)
    within = tuple(map(str, scopes))
    await tx.emit(
        Silenced(actor=actor, silence=made.id, pattern=pattern, until=until, reason=reason, within=within)
    )
    return made


async def end(tx: Tx, actor: str, silence: Silence) -> None:
    await silences.end(tx, silence)
    await tx.emit(Unsilenced(actor=actor, silence=silence.id, pattern=silence.pattern, until=silence.until))


async def count_matching(tx: Tx, silence: Silence) -> tuple[int, int]:
    """Of the open incidents that it names, those that are now quiet and those that reach further."""
    active = await silences.active(tx)
    named = [each for each in await incidents.still_open(tx) if touches(silence, each)]
    quiet = sum(bool(silenced_until(each, active)) for each in named)
    return quiet, len(named) - quiet
