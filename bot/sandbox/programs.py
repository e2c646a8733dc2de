"""Installs the programs that the sandbox runs from conda-forge, once, into the user's cache."""

import asyncio
import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from bot.errors import UserError

KUBERNETES = os.environ.get("SANDBOX_KUBERNETES", "").removeprefix("v") or "1.34.3"
CONTROL_PLANE = (f"kubernetes-server={KUBERNETES}", "etcd=3.4.16")
GITEA = ("gitea=1.25.5",)
HELM = ("kubernetes-helm=4.2.0",)
POSTGRESQL = ("postgresql=18.6",)

_ELSEWHERE = (
    "Try it in a Linux x86-64 virtual machine or container (WSL 2 will do). "
    "`svcat-bot diagnose` and `svcat-bot run` need none of these programs."
)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "svcat-bot"


async def installed(specs: tuple[str, ...]) -> Path:
    """The folder with the programs."""
    if sys.platform != "linux":
        raise UserError(f"conda-forge builds the Kubernetes control plane for Linux only. {_ELSEWHERE}")
    return await cached(specs, install_into) / "bin"


async def cached(specs: tuple[str, ...], install: Callable[[tuple[str, ...], Path], Awaitable[None]]) -> Path:
    """A folder that `install` has filled, now or in an earlier run."""
    import fcntl

    prefix = cache_folder() / hashlib.sha256(" ".join(specs).encode()).hexdigest()[:12]
    if (prefix / "complete").exists():
        return prefix  # without the lock, since the real node has the cache read-only
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            await install(specs, prefix)
            (prefix / "complete").touch()
    return prefix


async def install_into(specs: tuple[str, ...], prefix: Path) -> None:
    try:
        import rattler
        from rattler.exceptions import SolverError
    except ImportError as error:
        raise UserError(
            "The sandbox needs its extra: pip install '.[sandbox]', or run `make demo`."
        ) from error
    print(f"Installing {', '.join(specs)} from conda-forge into {prefix}", file=sys.stderr)
    try:
        records = await rattler.solve(
            ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=cache_folder() / "packages", show_progress=True)
    except SolverError as error:
        raise UserError(
            f"conda-forge has no {' and '.join(specs)} for {platform.machine()}. {_ELSEWHERE}"
        ) from error
    except Exception as error:
        raise UserError(
            f"The download from conda-forge failed: {error}. Check the network and the free space."
        ) from error
