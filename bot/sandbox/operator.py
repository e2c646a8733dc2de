"""A stand-in operator that keeps a ClusterOperator, and whose view of its API can go stale."""

import asyncio
from contextlib import suppress

from bot.cluster.live.client import ApiError
from bot.sandbox.admin import Json, manifest, stamp
from bot.sandbox.stage import Stage, container

RELEASE = "4.16.3"
_GROUP = "config.openshift.io"


class Operator:
    def __init__(self, stage: Stage, name: str, api_service: str = "") -> None:
        self.name = name
        self.namespace = f"openshift-{name}-operator"
        self.object = manifest("ClusterOperator", name, spec={})
        self.deployment: Json = {}
        self.version = RELEASE
        self.restart_cures = True
        self._stage = stage
        self._api_service = api_service
        self._confused: set[str] = set()  # the pods whose view is wrong
        self._reported: bool | None = None

    async def start(self) -> None:
        stage = self._stage
        for kind in ("ClusterOperator", "ClusterVersion"):
            await stage.definition(_GROUP, kind, namespaced=False)
        version = manifest("ClusterVersion", "version", spec={})
        with suppress(ApiError):  # another operator has made it
            await stage.create(version)
            history = [
                {"state": "Completed", "version": RELEASE, "startedTime": stamp(), "completionTime": stamp()}
            ]
            await stage.admin.set_status(version, desired={"version": RELEASE}, history=history)
        self.deployment = await stage.deployment(self.namespace, container(self.namespace))
        await stage.rolled_out(self.deployment)
        await stage.create(self.object)
        stage.keep_running(self._run())

    async def go_stale(self) -> None:
        """Its running pod now believes that the API answers 503, and keeps believing it."""
        self._confused = await self._ready_pods()
        await self._stage.has_condition(self.object, "Available", "False")

    async def _ready_pods(self) -> set[str]:
        pods = await self._stage.pods(self.deployment)
        running = (pod for pod in pods if pod["status"]["phase"] == "Running")
        return {pod["metadata"]["uid"] for pod in running if "deletionTimestamp" not in pod["metadata"]}

    async def _run(self) -> None:
        while True:
            with suppress(ApiError):
                if pods := await self._ready_pods():
                    stale = bool(self._confused) and (bool(pods & self._confused) or not self.restart_cures)
                    if stale != self._reported:
                        await self._report(stale)
                        self._reported = stale
            await asyncio.sleep(0.3)

    async def _report(self, stale: bool) -> None:
        fine = {"reason": "AsExpected", "lastTransitionTime": stamp()}
        available = {"type": "Available", "status": "True", **fine}
        if stale:
            message = f"Available: {self._api_service} is not ready: 503"
            available |= {"status": "False", "reason": "Available", "message": message}
        related = [
            {"group": "", "resource": "namespaces", "name": n}
            for n in (self.namespace, f"openshift-{self.name}")
        ]
        await self._stage.admin.set_status(
            self.object,
            conditions=[
                available,
                *({"type": type, "status": "False", **fine} for type in ("Degraded", "Progressing")),
            ],
            relatedObjects=related,
            versions=[{"name": "operator", "version": self.version}],
        )
