"""For `doctor`: whether the bot has the rights that its settings call for, where they call for them."""

import asyncio
from collections.abc import AsyncIterator, Iterable

from bot.cluster.live.asking import Asker
from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.own_rights import may
from bot.diagnosis.interface import Fix
from bot.diagnosis.library import Library
from bot.model.checkups import Result
from bot.model.custom_kinds import is_custom_group
from bot.model.kinds import NAMESPACE
from bot.remediation import permissions
from bot.remediation.permissions import LOGS, Right
from bot.settings.schema import Settings

_CONFIG_MAPS: list[Right] = [("", "configmaps", verb, True) for verb in ("list", "watch")]
_OF_A_NAMESPACE: list[Right] = [
    ("", "namespaces", "get", True),
    ("authorization.k8s.io", "localsubjectaccessreviews", "create", True),
]


async def check(client: Client, cluster: str, library: Library, settings: Settings) -> AsyncIterator[Result]:
    reach, rights = reach_of(client), permissions.all_read_rights(library)
    if reach.in_words:
        yield Result("ok", f"Reach in {cluster}", reach.in_words)
    places = list(reach.namespaces) or [""]
    if reach.namespaces:
        rights = await _served(client, rights)
        for namespace in reach.namespaces:
            if problem := await _closed(client, namespace):
                places.remove(namespace)
                yield Result("FAIL", f"Namespace {namespace} of {cluster}", problem)
        if across := {each for each in rights if not each[3] and reach.has_cluster_resource(*each[:2])}:
            yield await _reading(client, f"Reading cluster_resources of {cluster}", across, "")
        rights = {each for each in rights if each[3]} | {*_OF_A_NAMESPACE}
    for place in places:
        where = f"{cluster}, namespace {place}" if place else cluster
        yield await _reading(
            client, f"Reading {where}", rights if reach.logs_in is None else rights - {LOGS}, place
        )
        if settings.config_map_changes and await _lacking(client, _CONFIG_MAPS, place):
            cure = "Set config.config_map_changes in the chart, which grants that."
            yield Result("FAIL", f"ConfigMaps of {where}", f"not allowed: list, watch: configmaps. {cure}")
        for fix in library.fixes.values():
            if settings.enables(fix.id):
                yield await _fixing(client, f"Fix {fix.id} on {where}", fix, place)
    for namespace in reach.logs_in or ():
        if await _lacking(client, [LOGS], namespace):
            cure = "Run `helm upgrade` with these settings, which grants that."
            yield Result("FAIL", f"Logs of {cluster}", f"not allowed in namespace {namespace}. {cure}")


async def _served(client: Client, rights: set[Right]) -> set[Right]:
    """A namespace's admin cannot grant rights on an add-on that is not installed."""
    discovery = await Asker(client, {}).discovery()
    return {each for each in rights if not is_custom_group(each[0]) or discovery.find(each[0], each[1])}


async def _closed(client: Client, namespace: str) -> str:
    if not await may(client, "list", "", "pods", namespace):
        return "it does not exist, or the bot has no Role there. Create it, then run `helm upgrade`."
    try:
        if await may(client, "get", "", "namespaces", namespace):
            await client.read(NAMESPACE.resource.path("", namespace))
    except ApiError as error:
        if error.status != 404:
            raise
        return "it does not exist. The bot begins to watch it once it does."
    return ""


async def _reading(client: Client, topic: str, rights: set[Right], namespace: str) -> Result:
    lacking = await _lacking(client, rights, namespace)
    if not lacking:
        return Result("ok", topic, "every playbook has its rights")
    missing = f"not allowed: {'; '.join(permissions.describe(lacking))}."
    if namespace and all(is_custom_group(group) for group, *_ in lacking):
        cure = (
            "These add-ons go unchecked. `helm upgrade` grants those that rbac.withoutGroups does not name."
        )
        return Result("warn", topic, f"{missing} {cure}")
    cure = f"Install the chart's {'Role' if namespace else 'ClusterRole'}, and add your own playbooks' kinds"
    return Result("FAIL", topic, f"{missing} {cure} to rbac.extraRead.")


async def _fixing(client: Client, topic: str, fix: Fix, namespace: str) -> Result:
    rights = permissions.fix_rights(fix)
    if namespace and not (rights := {each for each in rights if each[3]}):
        return Result("ok", topic, "never offered, since it writes outside the namespace")
    lacking = await _lacking(client, rights, namespace)
    if not lacking:
        content = (
            "; it can clear only the groups in rbac.clearGroups" if permissions.content_verbs(fix) else ""
        )
        return Result("ok", topic, f"allowed{content}")
    # Rights that were granted in chosen namespaces do not show in a review of others, or of the whole cluster.
    chosen = all(namespaced for *_, namespaced in lacking)
    cure = "That is as it should be if rbac.fixNamespaces narrows it. Otherwise, name" if chosen else "Name"
    missing = "; ".join(permissions.describe(lacking))
    text = f"not allowed{'' if namespace else ' cluster-wide'}: {missing}. {cure} it in the chart's config.fixes."
    return Result("warn" if chosen else "FAIL", topic, text)


async def _lacking(client: Client, rights: Iterable[Right], namespace: str) -> list[Right]:
    slots = asyncio.Semaphore(8)

    async def allowed(right: Right) -> bool:
        group, resource, verb, _ = right
        async with slots:
            return await may(client, verb, group, resource, namespace)

    ordered = sorted(rights)
    answers = await asyncio.gather(*map(allowed, ordered))
    return [right for right, ok in zip(ordered, answers, strict=True) if not ok]
