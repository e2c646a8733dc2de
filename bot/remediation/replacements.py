"""Between two evictions: the pods that came in place of the evicted ones must work, and go on working."""

from contextlib import suppress
from datetime import datetime, timedelta

from bot.clock import Clock
from bot.cluster.decoding import Decoder
from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.listing import decoded, pages
from bot.diagnosis.object_state import pod_state
from bot.model.kinds import DAEMON_SET, POD, REPLICA_SET, STATEFUL_SET
from bot.model.objects.pods import Pod
from bot.model.refs import Ref
from bot.model.words import span
from bot.remediation.journal import Stopped
from bot.remediation.patches import Json
from bot.remediation.waits import REPLACEMENT_TIME

# Without a readiness probe a pod is ready from its first moment, also when it is about to crash.
STEADY_TIME = timedelta(seconds=20)
_LOOP_RESTARTS = 3
_WITH_MIN_READY = {kind.resource.kind: kind.resource for kind in (REPLICA_SET, STATEFUL_SET, DAEMON_SET)}


class Replacements:
    """Of one controller's pods, in one run. `owner` is their reference to it."""

    def __init__(self, client: Client, clock: Clock, namespace: str, owner: Json, steady: timedelta) -> None:
        self._client = client
        self._clock = clock
        self._namespace = namespace
        self._owner = owner
        self._steady = steady
        self._known: set[str] = set()
        self._passed: dict[str, int] = {}  # by UID, the restarts that each had by then

    async def before_eviction(self) -> None:
        self._known = {pod.metadata.uid for pod in await self._pods()}
        if self._owner["apiVersion"] == "apps/v1" and (resource := _WITH_MIN_READY.get(self._owner["kind"])):
            controller = await self._client.get(resource.path(self._namespace, self._owner["name"]))
            self._steady = max(self._steady, timedelta(seconds=controller["spec"].get("minReadySeconds", 0)))

    async def wait(self, evicted: Ref) -> None:
        """Raises `Stopped`."""
        most = REPLACEMENT_TIME + self._steady
        deadline, new = self._clock.now() + most, list[Pod]()
        ready_since: dict[tuple[str, int], datetime] = {}  # a restart begins the count anew
        while self._clock.now() < deadline:
            with suppress(ApiError):
                new, now = self._new(await self._pods()), self._clock.now()
                runs = [(pod.metadata.uid, pod.restarts) for pod in new if pod.ready]
                ready_since = {run: ready_since.get(run, now) for run in runs}
                if steady := [run for run, since in ready_since.items() if now - since >= self._steady]:
                    self._passed.update(steady)
                    return
            await self._clock.sleep(1)
        seen = f" (the new pod {new[0].name}: {pod_state(new[0])})" if new else ""
        raise Stopped(f"no pod replaced {evicted} and stayed ready within {span(most)}{seen}")

    def _new(self, pods: list[Pod]) -> list[Pod]:
        """Raises `Stopped` if they, or those that came for earlier evictions, fail."""
        staying = [pod for pod in pods if not pod.deleting]
        for pod in staying:
            restarts = self._passed.get(pod.metadata.uid)
            if restarts is not None and (pod.restarts > restarts or not pod.ready):
                raise Stopped(f"the new pod {pod.name} was ready, and has failed since")
        new = [pod for pod in staying if pod.metadata.uid not in self._known]
        if looping := next((pod for pod in new if pod.restarts >= _LOOP_RESTARTS and not pod.ready), None):
            raise Stopped(f"the new pod {looping.name} keeps restarting")
        return new

    async def _pods(self) -> list[Pod]:
        decoder, uid, found = Decoder(POD), self._owner["uid"], []
        async for page in pages(self._client, POD.resource.path(self._namespace), POD.page_size):
            pods = (decoded(decoder, raw) for raw in page.items or ())
            found += [pod for pod in pods if any(each.uid == uid for each in pod.metadata.owner_references)]
        return found
