"""A sandbox cluster: the control plane with its stand-in kubelet, in a folder that goes with it."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.sandbox.admin import Admin
from bot.sandbox.control_plane import ControlPlane
from bot.sandbox.kubelet import Kubelet


@asynccontextmanager
async def sandbox_cluster(*, controllers: bool = True) -> AsyncIterator[ControlPlane]:
    with tempfile.TemporaryDirectory(prefix="svcat-sandbox-") as folder:
        plane = ControlPlane(Path(folder))
        try:
            # The stand-in kubelet shares its caller's event loop. A busy minute there must not lose the node for good.
            await plane.start(controllers=controllers, node_grace="24h")
            if controllers:
                plane.kubelet = asyncio.create_task(Kubelet(Admin(plane.client), plane.certificate).run())
            yield plane
        finally:
            await plane.stop()
