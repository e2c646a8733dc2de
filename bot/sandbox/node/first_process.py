"""Process 1 of the node's namespaces. When it ends, the kernel ends every process and mount in them."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from bot.errors import UserError
from bot.sandbox.node import network
from bot.sandbox.node.commands import run
from bot.sandbox.node.debian import unpacked
from bot.sandbox.node.isolation import require_isolation

KUBELET_FOLDER = Path("/var/lib/kubelet")


def main(command: list[str]) -> int | str:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _prepare()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except (UserError, OSError) as error:
        return str(error)
    while True:
        pid, status = os.wait()  # also reaps containerd's shims, which have no other parent
        if pid == child.pid:
            return os.waitstatus_to_exitcode(status)


def _prepare() -> None:
    require_isolation()
    socket.sethostname(network.NODE_NAME)
    network.set_up(asyncio.run(unpacked()) / "bin" / "busybox")
    # Small and apart, so that the host's free space causes no disk pressure, and a test can.
    KUBELET_FOLDER.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", KUBELET_FOLDER)
    run("mount", "--make-rshared", "/")


def _end_with_parent() -> None:
    """The parent holds the other end of the input, so this works even when it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
