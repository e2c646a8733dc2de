"""The control plane with one real node: a kubelet, containerd and a registry."""

import os
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from ipaddress import ip_network
from pathlib import Path

import aiohttp

from bot.sandbox.admin import Admin, manifest
from bot.sandbox.control_plane import ControlPlane
from bot.sandbox.node import configuration, images, network
from bot.sandbox.node.debian import unpacked
from bot.sandbox.node.isolation import require_isolation
from bot.sandbox.processes import Daemons, until
from bot.sandbox.programs import CONTROL_PLANE, installed


class Node:
    """To stage an outage, stop one of `daemons` by its program's name, and end it with its `start_` method."""

    def __init__(self, plane: ControlPlane, kubernetes: Path, debian: Path) -> None:
        require_isolation()
        self.plane = plane
        self.daemons = Daemons(plane.folder)
        self._kubernetes, self._debian = kubernetes, debian

    async def start(self) -> None:
        await self.start_registry()
        await self.add_image(images.PAUSE_IMAGE, ["sleep", "infinity"])
        await self.start_containerd()
        await self.start_kubelet()

    async def add_image(self, image: str, command: Sequence[str], scripts: Mapping[str, str] = {}) -> None:
        """`image` is in `network.REGISTRY`. It holds BusyBox, and the scripts in /bin."""
        await images.push(image, images.busybox_layer(self._debian / "bin/busybox", scripts), command)

    async def start_registry(self) -> None:
        settings = configuration.registry(self.plane.folder)
        await self.daemons.start(self._debian / "usr/bin/docker-registry", "serve", settings)
        await until(self._registry_answers, "the registry to answer")

    async def start_containerd(self) -> None:
        programs = self._debian / "usr/bin"
        settings = configuration.containerd(self.plane.folder, self._debian / "usr/lib/cni")
        await self.daemons.start(
            programs / "containerd", "--config", settings, PATH=f"{programs}:{os.defpath}"
        )
        await until(self._containerd_answers, "containerd to answer")

    async def start_kubelet(self) -> None:
        await self.daemons.start(
            self._kubernetes / "kubelet",
            f"--config={configuration.kubelet(self.plane.folder)}",
            f"--kubeconfig={self.plane.admin_kubeconfig}",
            f"--node-ip={network.NODE_ADDRESS}",
        )
        await until(self._takes_pods, "the node to be ready", 180)

    @contextmanager
    def out_of_addresses(self) -> Iterator[None]:
        """Leaves new pods only the gateway's address, which none can have."""
        gateway = str(next(ip_network(network.PODS).hosts()))
        configuration.pod_network(self.plane.folder, rangeStart=gateway, rangeEnd=gateway)
        try:
            yield
        finally:
            configuration.pod_network(self.plane.folder)

    def check_running(self) -> None:
        self.plane.check_running()
        self.daemons.check_running()

    async def _registry_answers(self) -> bool:
        self.check_running()
        try:
            async with aiohttp.request("GET", f"http://{network.REGISTRY}/v2/") as answer:
                return answer.ok
        except aiohttp.ClientConnectionError:
            return False

    def _containerd_answers(self) -> bool:
        self.check_running()
        with socket.socket(socket.AF_UNIX) as caller:
            return caller.connect_ex(str(configuration.CONTAINERD_SOCKET)) == 0

    async def _takes_pods(self) -> bool:
        self.check_running()
        node = await Admin(self.plane.client).get(manifest("Node", network.NODE_NAME))
        if node is None or node["spec"].get("taints"):
            return False
        return any(
            (each["type"], each["status"]) == ("Ready", "True") for each in node["status"]["conditions"]
        )


@asynccontextmanager
async def node_cluster() -> AsyncIterator[Node]:
    """Once in a set of namespaces: its containers end only with them."""
    require_isolation()
    async with AsyncExitStack() as stack:
        # Running containers hold mounts in the folder, so it too goes with the namespaces.
        folder = Path(tempfile.mkdtemp(prefix="cluster-"))
        plane = ControlPlane(folder, network.API_ADDRESS, network.API_PORT, network.SERVICES)
        stack.push_async_callback(plane.stop)
        await plane.start()
        node = Node(plane, await installed(CONTROL_PLANE), await unpacked())
        stack.push_async_callback(node.daemons.stop_all)
        await node.start()
        yield node
