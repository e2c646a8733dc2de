"""One-layer images of BusyBox and a few scripts, pushed to the node's registry."""

import gzip
import hashlib
import io
import json
import platform
import subprocess
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import aiohttp

from bot.sandbox.admin import Json
from bot.sandbox.node.network import REGISTRY

PAUSE_IMAGE = f"{REGISTRY}/pause:1"
_OCI = "application/vnd.oci.image"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def busybox_layer(busybox: Path, scripts: Mapping[str, str]) -> bytes:
    """A tar with BusyBox's commands and the scripts, by name, in /bin."""
    commands = subprocess.check_output([busybox, "--list"], text=True).split()
    files = {"busybox": busybox.read_bytes()} | {name: text.encode() for name, text in scripts.items()}
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as tar:
        for name, mode in (("bin", 0o755), ("tmp", 0o1777)):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, mode
            tar.addfile(folder)
        for name, content in files.items():
            file = tarfile.TarInfo(f"bin/{name}")
            file.size, file.mode = len(content), 0o755
            tar.addfile(file, io.BytesIO(content))
        for name in sorted(set(commands) - files.keys()):
            link = tarfile.TarInfo(f"bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(link)
    return layer.getvalue()


async def push(image: str, layer: bytes, command: Sequence[str]) -> None:
    repository, _, tag = image.removeprefix(f"{REGISTRY}/").partition(":")
    config = {
        "architecture": _ARCHITECTURES[platform.machine()],
        "os": "linux",
        "config": {"Cmd": list(command), "Env": ["PATH=/bin"]},
        "rootfs": {"type": "layers", "diff_ids": [_digest(layer)]},
    }
    url = f"http://{REGISTRY}/v2/{repository}"
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_OCI}.manifest.v1+json",
            "config": await _upload(session, url, json.dumps(config).encode(), "config.v1+json"),
            "layers": [await _upload(session, url, gzip.compress(layer, 1, mtime=0), "layer.v1.tar+gzip")],
        }
        headers = {"Content-Type": f"{_OCI}.manifest.v1+json"}
        await session.put(f"{url}/manifests/{tag}", json=manifest, headers=headers)


async def _upload(session: aiohttp.ClientSession, url: str, blob: bytes, media_type: str) -> Json:
    opened = await session.post(f"{url}/blobs/uploads/")
    await session.put(opened.headers["Location"], params={"digest": _digest(blob)}, data=io.BytesIO(blob))
    return {"mediaType": f"{_OCI}.{media_type}", "digest": _digest(blob), "size": len(blob)}


def _digest(blob: bytes) -> str:
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"
