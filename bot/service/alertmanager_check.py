"""`doctor`'s look at each cluster's Alertmanager."""

from collections.abc import AsyncIterator

from bot.cluster.alerts.api import list_alerts, started_at
from bot.cluster.alerts.decoding import Unreadable
from bot.model.alerts import NO_OBJECT
from bot.model.checkups import Result
from bot.model.words import count
from bot.settings.alertmanager import Alertmanager
from bot.settings.schema import Settings


async def check(settings: Settings) -> AsyncIterator[Result]:
    for cluster in settings.clusters:
        if cluster.alertmanager:
            name = cluster.name or cluster.context
            async for result in _check(
                cluster.alertmanager, f"Alertmanager of {name}" if name else "Alertmanager"
            ):
                yield result


async def _check(settings: Alertmanager, topic: str) -> AsyncIterator[Result]:
    try:
        listing = await list_alerts(settings)
    except Unreadable as error:
        yield Result("FAIL", topic, f"{error}.")
        return
    alerts = [report.alert for report in listing.reports.values()]
    if listing.total and not alerts:
        yield Result(
            "warn", topic, f"`labels` matches none of its {count(listing.total, 'alert')}. Is that right?"
        )
    else:
        placed = sum(alert.about.kind != NO_OBJECT for alert in alerts)
        selected = sum(alert.selected for alert in alerts)
        yield Result(
            "ok", topic, f"{count(len(alerts), 'alert')}: {placed:,} about objects, {selected:,} selected"
        )
    if listing.skipped:
        yield Result("warn", topic, f"{count(listing.skipped, 'alert')} left out: malformed, or too many.")
    if await started_at(settings) is None:
        yield Result(
            "warn",
            topic,
            "/api/v2/status gives no uptime, so its restarts are hard to tell. Allow that path.",
        )
