"""Reading a cluster for someone in Slack: in bounded time, and with words for each way that it can fail."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from bot.cluster.live.client import ApiError
from bot.cluster.live.confined_client import OutOfReach
from bot.diagnosis.inspection import look_up
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.naming import BadName, Name, Written, is_kind
from bot.model.objects.meta import Object
from bot.slack.naming import clusters_meant, out_of_sight
from bot.slack.parsing import Misuse

_SECONDS = 20


@asynccontextmanager
async def reading(cluster: str, what: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_SECONDS):
            yield
    except TimeoutError as error:
        raise Misuse(f"{cluster} did not give {what} within {_SECONDS} s. Try again in a moment.") from error
    except ApiError as error:
        raise Misuse(_failure(cluster, what, error)) from error


async def uncached(monitors: Mapping[str, Monitor], written: Written) -> list[tuple[Monitor, Object]]:
    """What the name means among the kinds that the bot does not keep."""
    name, found = written.readings[0], []
    for monitor in clusters_meant(monitors, written) if name.kind else ():
        if out_of_sight([monitor]) or _keeps_all(monitor, name):
            continue
        try:
            async with reading(monitor.name, str(written)):
                found += [(monitor, obj) for obj in await look_up(monitor, name)]
        except BadName as error:
            raise Misuse(str(error)) from error
    return found


def _keeps_all(monitor: Monitor, name: Name) -> bool:
    return any(
        is_kind(name.kind, table.kind.resource)
        and table.kind.keep is None
        and table.sight.state == "seen"
        and table.sight.covers(name.namespace or None)
        for table in monitor.state.tables.values()
    )


def _failure(cluster: str, what: str, error: ApiError) -> str:
    if isinstance(error, OutOfReach):
        return f"The bot does not read {what} in {cluster}: {error}."
    if error.status == 403:
        return f"The bot's role in {cluster} does not let it read {what} (403). Whoever runs the bot can grant that."
    if error.status == 404:
        return f"{cluster} no longer has {what}."
    if error.status == 0:
        return f"The bot cannot reach {cluster}: {error}."
    return f"{cluster} could not give {what}: {error}."
