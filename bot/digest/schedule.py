"""Sends each digest's slot once. APScheduler only wakes this up; the database says what is owed."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim
from msgspec.structs import replace

from bot.digest.report import compile_digest
from bot.model.digests import Digest
from bot.model.events import DigestDue
from bot.model.tuning import matches_any
from bot.settings import schema
from bot.store import facts
from bot.store.database import Database, Tx


class CronTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own takes day 0 for Monday, and fires twice when the clocks go back."""

    def __init__(self, digest: schema.Digest) -> None:
        self._digest = digest

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return next(slots(self._digest, previous or now), None)


def slots(digest: schema.Digest, moment: datetime, *, backwards: bool = False) -> Iterator[datetime]:
    """Those after the moment, or going back, those up to and including it."""
    start = moment + timedelta(seconds=1) if backwards else moment
    for slot in CronSim(digest.cron, start.astimezone(ZoneInfo(digest.timezone)), reverse=backwards):
        # In the hour that the clocks repeat, cronsim can name a slot on the wrong side of the moment.
        if (slot.astimezone(UTC) <= moment) == backwards:
            yield slot.astimezone(UTC)


async def current_digests(tx: Tx, settings: schema.Settings) -> list[tuple[str, Digest]]:
    """For each channel, the digest of one period that ends now. Without a schedule, the period is a day."""
    digests = []
    for digest in settings.digests or [schema.Digest(cron="0 0 * * *")]:
        last, before = islice(slots(digest, tx.now, backwards=True), 2)
        compiled = await _compiled(tx, tx.now - (last - before), tx.now, digest, settings)
        digests.append((digest.channel or settings.slack.channel, compiled))
    return digests


async def _compiled(
    tx: Tx, start: datetime, end: datetime, digest: schema.Digest, settings: schema.Settings
) -> Digest:
    confined = []
    for cluster in settings.clusters:
        name = cluster.name or cluster.context
        if cluster.namespaces and (not (name and digest.clusters) or matches_any(name, digest.clusters)):
            confined.append(cluster.reach.where + (f" of {name}" if name else ""))
    return replace(
        await compile_digest(tx, start, end, digest.timezone, digest.clusters), confined=tuple(confined)
    )


def start_scheduler(database: Database, settings: schema.Settings) -> AsyncIOScheduler:
    scheduler = AsyncIOScheduler(timezone=UTC)
    for digest in settings.digests:
        scheduler.add_job(
            send_due, CronTrigger(digest), (database, settings), misfire_grace_time=None, coalesce=True
        )
    scheduler.start()
    return scheduler


async def send_due(database: Database, settings: schema.Settings) -> None:
    """Slots that were missed are caught up in one digest that covers them all."""

    async def queue(tx: Tx) -> None:
        for digest in settings.digests:
            channel = digest.channel or settings.slack.channel
            name = f"digest/{channel}/{digest.timezone}/{digest.cron}/{','.join(digest.clusters)}"
            slot, stored = next(slots(digest, tx.now, backwards=True)), await facts.get(tx, name)
            last = datetime.fromisoformat(stored) if stored else None
            if last is None or slot > last:
                await facts.put(tx, name, slot.isoformat())
            if last is not None and slot > last:
                compiled = await _compiled(tx, last, slot, digest, settings)
                await tx.emit(DigestDue(channel=channel, digest=compiled))

    if settings.digests:
        await database.write_eventually(queue)
