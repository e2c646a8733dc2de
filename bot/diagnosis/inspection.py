"""A closer look at a live cluster than the cache gives: a masked log, all events, an object of any kind."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from bot.cluster.decoding import Decoder
from bot.cluster.live.asking import Asker
from bot.cluster.live.client import Client
from bot.cluster.live.inspection import is_secret, read_events, read_log, read_named
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.naming import BadName, Name, is_kind
from bot.diagnosis.relatives import Family, cached
from bot.model.kinds import POD
from bot.model.masking import MASK, SECRET_KEY, mask
from bot.model.objects.core import Event
from bot.model.objects.meta import Object
from bot.model.objects.pods import Pod
from bot.model.refs import Ref

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_SHORTEST_SECRET = 6
_MOST_ASKED_SINGLY = 8
_MOST_KINDS = 4


class LivePod(Struct, frozen=True):
    pod: Pod
    default_container: str
    secrets: tuple[str, ...]  # the values of its variables that are named like credentials


class MaskedLog(Struct, frozen=True):
    lines: list[str]
    last_at: datetime | None


async def live_pod(client: Client, ref: Ref) -> LivePod:
    document = await client.get(POD.resource.path(ref.namespace, ref.name), seconds=10)
    annotations = document.get("metadata", {}).get("annotations") or {}
    secrets = _secret_values(document.get("spec", {}))
    return LivePod(Decoder(POD).from_dict(document), annotations.get(_DEFAULT_CONTAINER, ""), secrets)


async def masked_log(client: Client, live: LivePod, container: str, *, previous: bool) -> MaskedLog:
    lines = await read_log(client, live.pod.ref, container, previous=previous)
    # As one text, since a private key spans lines. In a thread, since a hostile log can make that slow.
    text = "\n".join(line.text for line in lines)
    for secret in live.secrets:
        text = text.replace(secret, MASK)
    masked = await asyncio.to_thread(mask, text)
    return MaskedLog(masked.split("\n") if lines else [], lines[-1].time if lines else None)


async def live_events(monitor: Monitor, refs: Sequence[Ref]) -> tuple[list[Event], bool]:
    """Of the objects and what is behind them, and whether some may be missing."""
    families = [Family(monitor.state, ref) for ref in refs]
    singly = [ref for ref in refs if not ref.namespace]
    events, partial = [], False
    if monitor.reach.namespaces:  # events of cluster-scoped objects lie in other namespaces
        partial, singly = any(not ref.home for ref in singly), []
    for namespace in sorted({namespace for family in families for namespace in family.namespaces}):
        found, more = await read_events(monitor.client, namespace)
        events += found
        if more:  # a list comes in the order of names, so the part that was cut off may hold all that matter
            partial = True
            members = (ref for family in families for ref in family.members if ref.namespace == namespace)
            singly += sorted(members, key=lambda ref: (ref not in refs, ref.kind_id != POD.id))
    for ref in singly[:_MOST_ASKED_SINGLY]:
        events += (await read_events(monitor.client, ref.namespace, ref))[0]
    unique = {event.ref: event for event in events}.values()
    return [event for event in unique if any(family.is_subject_of(event) for family in families)], partial


async def look_up(monitor: Monitor, name: Name) -> list[Object]:
    """Objects of a kind that is not cached, or not in full. Empty also when the cluster has no such kind."""
    discovery = await Asker(monitor.client, {}).discovery()
    resources = [
        each.resource
        for served in discovery.groups.values()
        for each in served
        if is_kind(name.kind, each.resource, each.short_names)
    ]
    if any(map(is_secret, resources)):
        raise BadName("The bot never reads Secrets.")
    # As with kubectl, `pods` are the core group's, not those of metrics.k8s.io.
    resources = [each for each in resources if not each.group] or resources
    found = []
    for resource in resources[:_MOST_KINDS]:
        # Where nothing is within reach, the client says so.
        for place in monitor.reach.places(resource, name.namespace) or (name.namespace,):
            found += await read_named(monitor.client, resource, place, name.name)
    return [cached(monitor.state, obj.ref) or obj for obj in found]


def _secret_values(spec: dict[str, Any]) -> tuple[str, ...]:
    containers = [*(spec.get("containers") or ()), *(spec.get("initContainers") or ())]
    variables = (variable for container in containers for variable in container.get("env") or ())
    values = {each.get("value") or "" for each in variables if SECRET_KEY.search(each["name"])}
    return tuple(sorted((value for value in values if len(value) >= _SHORTEST_SECRET), key=len, reverse=True))
