"""Runs a command in user, network, mount, pid, UTS and IPC namespaces of its own.

Its root is an unprivileged id on the host. The kubelet tries to set `vm.overcommit_memory` and `kernel.panic`, and
the kernel allows that by the host's id, so the namespace's root must never be the host's.
"""

import ctypes
import os
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bot.errors import UserError
from bot.sandbox.node.commands import run
from bot.sandbox.programs import cache_folder

_HOST_ID = 300_000
_ID_MAP = f"0 {_HOST_ID} 65536"
_CLONE_NEWNS = 0x20000
# The kubelet, containerd and the CNI plugins have paths in these built in.
_NODE_FOLDERS = (Path("/run"), Path("/var/lib"), Path("/var/log"))
_EMPTY = Path("/run/empty")
_SOURCES = Path(__file__).resolve().parents[3]


def require_isolation() -> None:
    if Path("/proc/self/uid_map").read_text().split() != _ID_MAP.split():
        raise UserError(
            "A real kubelet would change this machine, so it runs only in its own namespaces. "
            "Use `make test-node`, or `python -m bot.sandbox.node COMMAND`."
        )


def run_isolated(command: Sequence[str]) -> int:
    """Its exit status. It starts in the checkout, which is read-only; HOME and TMPDIR are a scratch folder."""
    if not Path(__file__).stat().st_mode & stat.S_IROTH:
        raise UserError(
            f"The real node runs as another user, who cannot read {_SOURCES}. Run chmod -R o+rX on it."
        )
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    needed = (Path(sys.base_prefix), Path(sys.prefix), _SOURCES, cache_folder())
    with tempfile.TemporaryDirectory(prefix="svcat-node-") as name, _private_mounts():
        scratch = Path(name).resolve()
        os.chown(scratch, _HOST_ID, _HOST_ID)
        _protect_cgroups()
        _expose({folder.resolve() for folder in needed}, scratch)
        with _user_namespace() as user:
            return _run_inside(user, command, scratch)


@contextmanager
def _private_mounts() -> Iterator[None]:
    libc, here = ctypes.CDLL(None, use_errno=True), Path.cwd()
    with Path("/proc/self/ns/mnt").open() as host:
        if libc.unshare(_CLONE_NEWNS):
            raise UserError(
                f"The real node cannot make a mount namespace: {os.strerror(ctypes.get_errno())}."
            )
        try:
            _mount("--make-rprivate", "/")
            yield
        finally:
            libc.setns(host.fileno(), _CLONE_NEWNS)
            os.chdir(here)


def _mount(*arguments: object) -> None:
    run("mount", "--no-mtab", *arguments)


def _protect_cgroups() -> None:
    """Done before the user namespace exists, which then cannot reverse it."""
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, place, kind, *_ = line.split()
        if kind in ("cgroup", "cgroup2") or place == "/sys/fs/cgroup":
            _mount("-o", "remount,bind,ro", place)


def _expose(readable: set[Path], scratch: Path) -> None:
    """Covers the node's folders and closed ones, such as root's home, and puts back only what is needed."""
    handles = {folder: os.open(folder, os.O_PATH) for folder in sorted({*readable, scratch})}
    closed = {
        parent for folder in handles for parent in folder.parents if not parent.stat().st_mode & stat.S_IXOTH
    }
    for folder in sorted({*_NODE_FOLDERS, *closed}):
        folder.mkdir(parents=True, exist_ok=True)
        _mount("-t", "tmpfs", "-o", f"mode=755,uid={_HOST_ID},gid={_HOST_ID}", "tmpfs", folder)
    _EMPTY.mkdir()
    for folder, handle in handles.items():
        folder.mkdir(parents=True, exist_ok=True)
        source = f"/proc/{os.getpid()}/fd/{handle}"
        if folder == scratch:
            _mount("--no-canonicalize", "--bind", source, folder)
        else:
            # Unlike a bind, this takes the top layer's mode, so a checkout made by `mktemp -d` can be entered.
            _mount("-t", "overlay", "-o", f"ro,lowerdir={_EMPTY}:{source}", "overlay", folder)
        os.close(handle)


@contextmanager
def _user_namespace() -> Iterator[str]:
    """Its path. A process holds it open, since only one outside can write its map."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["unshare", "--user", "sh", "-c", "echo; exec cat"], stdin=pipe, stdout=pipe
    ) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise UserError("The real node cannot make a user namespace on this machine.")
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{holder.pid}/{name}").write_text(_ID_MAP)
        yield f"/proc/{holder.pid}/ns/user"


def _run_inside(user: str, command: Sequence[str], scratch: Path) -> int:
    namespaces = ("--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc")
    first_process = (sys.executable, "-m", "bot.sandbox.node.first_process")
    environment = {
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "XDG_CACHE_HOME": str(cache_folder().parent.resolve()),
        "PYTHONPATH": str(_SOURCES),
    }
    process = subprocess.Popen(
        ["nsenter", f"--user={user}", "unshare", *namespaces, *first_process, *command],
        cwd=_SOURCES,
        env=environment,
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        return process.wait()
    finally:
        process.communicate()  # closes its input, at which it ends
