"""Checks an install piece by piece. It posts nothing and writes to no cluster."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path

from bot.clock import Clock
from bot.cluster.live.client import ApiError
from bot.cluster.live.confined_client import client_for
from bot.diagnosis.fresh import check_reachable
from bot.diagnosis.loading import problems_of
from bot.errors import UserError
from bot.forges import checkup as forges_checkup
from bot.model.checkups import Result
from bot.notify.paging import checkup as paging_checkup
from bot.service import alertmanager_check, cluster_rights, heartbeat_check, slack_check
from bot.service.assembly import library_for, sources_for
from bot.settings.schema import Settings
from bot.slack.api import SlackError
from bot.store import audit
from bot.store.database import Database, Unavailable


async def examine(settings: Settings) -> AsyncIterator[Result]:
    if settings.fixes and not (settings.approvers or settings.cli_approvers):
        yield Result("warn", "Approvers", "there are none, so no fix can run. Add Slack ids to `approvers`.")
    parts = {
        "Slack": slack_check.check,
        "Clusters": _clusters,
        "Alertmanager": alertmanager_check.check,
        "Notifiers": paging_checkup.check,
        "Repositories": forges_checkup.check,
        "Heartbeat": heartbeat_check.check,
        "Database": _database,
    }
    for topic, part in parts.items():
        try:
            async for result in part(settings):
                yield result
        except (UserError, SlackError) as error:
            yield Result("FAIL", topic, str(error))


async def _clusters(settings: Settings) -> AsyncIterator[Result]:
    library = library_for(settings)
    yield Result("ok", "Playbooks", f"{len(library.playbooks)} loaded")
    for problem in problems_of(library):
        yield Result("warn" if problem.stray else "FAIL", "Playbooks", str(problem))
    for cluster, (name, source) in zip(settings.clusters, sources_for(settings).items(), strict=True):
        async with aclosing(client_for(source, cluster.reach)) as client:
            try:
                await check_reachable(client, name)
                acting = f"; the kubeconfig acts as {client.acting_as}" if client.acting_as else ""
                yield Result("ok", f"Cluster {name}", f"{client.host} answers{acting}")
                async for result in cluster_rights.check(client, name, library, settings):
                    yield result
            except (UserError, ApiError) as error:
                yield Result("FAIL", f"Cluster {name}", str(error))


async def _database(settings: Settings) -> AsyncIterator[Result]:
    async with aclosing(Database(settings.database, Clock())) as database:
        if database.is_sqlite and not Path(database.name).exists() and Path(database.name).parent.is_dir():
            yield Result("ok", "Database", f"{database.name} will be created at the first start")
            return
        await database.open()
        try:
            async with database.write():  # a read-only replica refuses even its lock
                pass
        except Unavailable as error:
            raise UserError(f"{database.name} cannot be written: {error}.") from error
        verdict = await audit.verify(database)
    if verdict.problem:
        yield Result(
            "FAIL",
            "Database",
            f"the audit log is broken: {verdict.problem}. Keep a copy, and restore a backup.",
        )
    else:
        yield Result(
            "ok",
            "Database",
            f"{database.name} can be written, and its {verdict.entries} audit entries verify",
        )
