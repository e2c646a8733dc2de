"""Begins and ends silences."""

from datetime import datetime

from bot.diagnosis.matching import pattern_matches
from bot.model.events import Silenced, Unsilenced
from bot.store import incidents, silences
from bot.store.database import Tx
from bot.store.silences import Silence


async def begin(tx: Tx, actor: str, pattern: str, reason: str, until: datetime) -> Silence:
    made = await silences.add(tx, pattern, reason, actor, until)
    await tx.emit(Silenced(actor=actor, silence=made.id, pattern=pattern, until=until, reason=reason))
    return made


async def end(tx: Tx, actor: str, silence: Silence) -> None:
    await silences.end(tx, silence)
    await tx.emit(Unsilenced(actor=actor, silence=silence.id, pattern=silence.pattern, until=silence.until))


async def count_matching(tx: Tx, pattern: str) -> int:
    return sum(
        pattern_matches(pattern, each.cluster, each.code, each.tree.root.subject, each.id)
        for each in await incidents.still_open(tx)
    )
