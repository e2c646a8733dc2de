"""What must be true between two writes."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from bot.clock import Clock
from bot.cluster.decoding import Decoder
from bot.cluster.live.asking import Asker
from bot.cluster.live.client import ApiError, Client
from bot.model.kinds import POD
from bot.model.plans import Step
from bot.model.words import listing, span
from bot.remediation.journal import Stopped

REPLACEMENT_TIME = timedelta(minutes=5)
OBSERVING_TIME = timedelta(minutes=1)
EMPTYING_TIME = timedelta(seconds=45)


async def await_namesake(client: Client, clock: Clock, eviction: Step) -> None:
    """A StatefulSet's pod is replaced by one of the same name."""

    async def replaced() -> bool:
        pod = Decoder(POD).from_dict(await client.get(_path(eviction)))
        return pod.ready and pod.metadata.uid != eviction.uid

    await _until(clock, replaced, REPLACEMENT_TIME, f"no ready pod replaced {eviction.target}")


async def await_observed(client: Client, clock: Clock, patch: Step) -> None:
    """Until its controller has seen a patch, an evicted pod would come back with the old template."""

    async def observed() -> bool:
        workload = await client.get(_path(patch))
        seen = workload.get("status", {}).get("observedGeneration", 0)
        return bool(seen >= workload["metadata"].get("generation", 0))

    await _until(clock, observed, OBSERVING_TIME, f"the controller of {patch.target} did not see the patch")


async def prove_empty(client: Client, clock: Clock, namespace: str) -> None:
    """The namespace's own conditions prove nothing, so the bot lists every type itself."""
    deadline = clock.now() + EMPTYING_TIME
    while True:
        contents = await Asker(client, {}).contents(namespace)
        if contents.unlisted:
            types = listing(f"{name} ({why})" for name, why in contents.unlisted)
            raise Stopped(f"namespace {namespace} cannot be proven empty, since the bot cannot list {types}")
        if contents.proven_empty:
            return
        if clock.now() >= deadline or not any(obj.deleting for obj in contents.objects):
            left = listing(f"{obj.resource.kind} {obj.name}" for obj in contents.objects)
            raise Stopped(f"namespace {namespace} still holds {left}")
        await clock.sleep(2)


async def _until(clock: Clock, holds: Callable[[], Awaitable[bool]], most: timedelta, failure: str) -> None:
    deadline = clock.now() + most
    while clock.now() < deadline:
        with suppress(ApiError):
            if await holds():
                return
        await clock.sleep(1)
    raise Stopped(f"{failure} within {span(most)}")


def _path(step: Step) -> str:
    return step.resource.path(step.target.namespace, step.target.name)
