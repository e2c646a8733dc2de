"""The node runs real containers, and cannot change the host."""

import os
import socket
from pathlib import Path

from bot.sandbox.admin import path_of
from bot.sandbox.stage import Stage
from tests.node.workloads import Workload, app


async def test_a_container_is_pulled_probed_and_logged(node):
    stage = Stage(node.plane)
    await stage.namespace("plain")
    workload = await Workload.create(stage.admin, "Deployment", "plain", app({"START": 1}))

    [pod] = await workload.until_serving()

    assert pod["status"]["containerStatuses"][0]["containerID"].startswith("containerd://")
    assert (
        await node.plane.client.read(path_of(pod, "log"), accept="*/*")
        == b"starting\nlistening on 0.0.0.0:8080\n"
    )
    await stage.admin.delete(workload.created)


def test_the_hosts_cgroups_settings_and_files_are_not_writable():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    cgroups = [
        place for _, place, kind, *_ in mounts if kind.startswith("cgroup") and place.startswith("/sys/")
    ]

    assert cgroups
    assert all(os.statvfs(place).f_flag & os.ST_RDONLY for place in cgroups)
    for path in ("/proc/sys/vm/overcommit_memory", "/proc/sys/kernel/panic", "/etc", __file__):
        assert not os.access(path, os.W_OK), path


def test_no_route_leads_out(node):
    routes = [line.split() for line in Path("/proc/net/route").read_text().splitlines()[1:]]

    assert {interface for interface, *_ in routes} <= {"eth0", "cni0"}
    assert {gateway for _, _, gateway, *_ in routes} == {"00000000"}
    assert "veth0" in dict(socket.if_nameindex()).values(), "the other end of eth0 is outside"
