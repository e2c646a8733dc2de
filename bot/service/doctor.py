"""Checks an install piece by piece. It posts nothing and writes to no cluster."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from pathlib import Path

from bot.clock import Clock
from bot.cluster.live.client import ApiError, Client
from bot.diagnosis.fresh import check_reachable
from bot.diagnosis.library import Library
from bot.diagnosis.loading import problems_of
from bot.errors import UserError
from bot.forges import checkup as forges_checkup
from bot.model.checkups import Result
from bot.notify.paging import checkup as paging_checkup
from bot.remediation import permissions
from bot.remediation.permissions import Right
from bot.service import alertmanager_check, slack_check
from bot.service.assembly import library_for, sources_for
from bot.settings.schema import Settings
from bot.slack.api import SlackError
from bot.store import audit
from bot.store.database import Database, Unavailable

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


async def examine(settings: Settings) -> AsyncIterator[Result]:
    if settings.fixes and not (settings.approvers or settings.cli_approvers):
        yield Result("warn", "Approvers", "there are none, so no fix can run. Add Slack ids to `approvers`.")
    parts = {
        "Slack": slack_check.check,
        "Clusters": _clusters,
        "Alertmanager": alertmanager_check.check,
        "Notifiers": paging_checkup.check,
        "Repositories": forges_checkup.check,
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
    for name, source in sources_for(settings).items():
        async with aclosing(Client(source)) as client:
            try:
                await check_reachable(client, name)
                yield Result("ok", f"Cluster {name}", f"{client.host} answers")
                async for result in _rights(client, name, library, settings):
                    yield result
            except (UserError, ApiError) as error:
                yield Result("FAIL", f"Cluster {name}", str(error))


async def _rights(
    client: Client, cluster: str, library: Library, settings: Settings
) -> AsyncIterator[Result]:
    if lacking := await _lacking(client, permissions.all_read_rights(library)):
        cure = "Install the chart's ClusterRole, and add your own playbooks' kinds to rbac.extraRead."
        yield Result(
            "FAIL", f"Reading {cluster}", f"not allowed: {'; '.join(permissions.describe(lacking))}. {cure}"
        )
    else:
        yield Result("ok", f"Reading {cluster}", "every playbook has its rights")
    config_maps = [("", "configmaps", verb, True) for verb in ("list", "watch")]
    if settings.config_map_changes and await _lacking(client, config_maps):
        cure = "Set config.config_map_changes in the chart, which grants that."
        yield Result("FAIL", f"ConfigMaps of {cluster}", f"not allowed: list, watch: configmaps. {cure}")
    for fix in library.fixes.values():
        if not settings.enables(fix.id):
            continue
        topic, lacking = f"Fix {fix.id} on {cluster}", await _lacking(client, permissions.fix_rights(fix))
        if not lacking:
            content = (
                "; it can clear only the groups in rbac.clearGroups" if permissions.content_verbs(fix) else ""
            )
            yield Result("ok", topic, f"allowed{content}")
            continue
        # Rights that were granted in chosen namespaces do not show in a cluster-wide review.
        chosen = all(namespaced for *_, namespaced in lacking)
        cure = (
            "That is as it should be if rbac.fixNamespaces narrows it. Otherwise, name" if chosen else "Name"
        )
        missing = "; ".join(permissions.describe(lacking))
        text = f"not allowed cluster-wide: {missing}. {cure} it in the chart's config.fixes."
        yield Result("warn" if chosen else "FAIL", topic, text)


async def _lacking(client: Client, rights: Iterable[Right]) -> list[Right]:
    slots = asyncio.Semaphore(8)

    async def allowed(right: Right) -> bool:
        resource, _, subresource = right[1].partition("/")
        attributes = {"group": right[0], "resource": resource, "subresource": subresource, "verb": right[2]}
        review = {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": attributes},
        }
        async with slots:
            return bool((await client.send("POST", _REVIEWS, review))["status"].get("allowed"))

    ordered = sorted(rights)
    return [
        right
        for right, ok in zip(ordered, await asyncio.gather(*map(allowed, ordered)), strict=True)
        if not ok
    ]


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
