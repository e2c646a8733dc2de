"""The container runtime's Debian packages, unpacked into the cache so that no service is installed."""

import sys
import tempfile
from pathlib import Path

from bot.sandbox.node.commands import run
from bot.sandbox.programs import cached

# No versions: Debian's archive keeps only the latest revision of each.
_PACKAGES = ("containerd", "runc", "containernetworking-plugins", "busybox-static", "docker-registry")


async def unpacked() -> Path:
    """The folder that the packages take for the root."""
    return await cached(_PACKAGES, unpack)


async def unpack(packages: tuple[str, ...], prefix: Path) -> None:
    print(f"Unpacking {', '.join(packages)} from Debian into {prefix}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="svcat-debian-") as name:
        folder = Path(name)
        (folder / "lists" / "partial").mkdir(parents=True)
        # With lists of its own, since the machine's may be missing or stale.
        apt = ("apt-get", "-qq", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}")
        run(*apt, "update")
        run(*apt, "download", *packages, cwd=folder)
        for package in folder.glob("*.deb"):
            run("dpkg", "-x", package, prefix)
