"""Builds the Dockerfile for `make test-image`, without a container engine or an image registry.

The base is a stand-in: Debian's Python in a minimal Debian, under the name that the Dockerfile asks for.
"""

import ast
import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.errors import UserError
from bot.sandbox.node.commands import run
from bot.sandbox.programs import HELM, POSTGRESQL, cached, installed
from tests.support.install_page import KUBECTL

ROOT = Path(__file__).parents[2]
ARCHIVE = ROOT / "build" / "image.tar"
REPOSITORY, TAG = "localhost/svcat-bot", "test"
BASE = "python:3.11-slim-bookworm"
BASE_CONTENT = (
    "bookworm",
    "python3.11",
    "python3.11-venv",
    "python3-distutils",
    "ca-certificates",
    "netbase",
)
PIP_SOURCES = ("index-url", "trusted-host", "cert", "proxy")


def debian_mirror():
    """Where this machine's apt gets Debian from."""
    asked = ("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    mirrors = subprocess.check_output(asked, text=True).split()
    if not mirrors:
        raise UserError("apt knows no Debian mirror. Run apt-get update, on Debian.")
    return mirrors[0]


async def bootstrap(content, prefix):
    release, *packages = content
    print(f"Making a stand-in for {BASE} in {prefix}", file=sys.stderr)
    prefix.mkdir()
    with tempfile.TemporaryDirectory(prefix="svcat-base-") as name:
        root = Path(name)
        root.chmod(0o755)
        options = ("--variant=minbase", f"--include={','.join(packages)}")
        # Its mounts end with it, however it ends.
        run("unshare", "--mount", "debootstrap", *options, release, root, debian_mirror())
        (root / "usr/local/bin/python").symlink_to("/usr/bin/python3.11")
        unused = (
            f"--exclude=./{each}/*" for each in ("dev", "var/cache/apt", "var/lib/apt", "usr/share/doc")
        )
        run("tar", "--create", "--file", prefix / "base.tar", "--directory", root, *unused, ".")


def pip_volumes(folder):
    """Gives the build's pip the index and the CAs of this machine's. Neither stays in the image."""
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    found = re.findall(r"^(global|install|:env:)\.([\w-]+)=(.*)$", listed, re.MULTILINE)
    found.sort(key=lambda each: ("global", "install", ":env:").index(each[0]))
    settings = {key: ast.literal_eval(value) for _, key, value in found if key in PIP_SOURCES}
    lines = (f"{key} = {' '.join(value.split())}\n" for key, value in settings.items())
    (folder / "pip.conf").write_text("[global]\n" + "".join(lines))
    authorities = [f"--volume={path}:{path}:ro"] if (path := settings.get("cert")) else []
    return [f"--volume={folder}/pip.conf:/etc/pip.conf:ro", *authorities]


def build():
    base = asyncio.run(cached(BASE_CONTENT, bootstrap)) / "base.tar"
    print(f"Building the Dockerfile into {ARCHIVE}", file=sys.stderr)
    ARCHIVE.parent.mkdir(exist_ok=True)
    ARCHIVE.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(prefix="svcat-image-") as name:
        folder = Path(name)
        storage = (f"--root={folder}/root", f"--runroot={folder}/run", "--storage-driver=overlay")
        buildah = ("unshare", "--mount", "buildah", *storage)
        run(*buildah, "from", "--name=base", "scratch")
        run(*buildah, "add", "base", base, "/")
        run(*buildah, "config", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "base")
        run(*buildah, "commit", "--rm", "base", BASE)
        image = f"{REPOSITORY}:{TAG}"
        run(
            *buildah,
            "bud",
            "--isolation=chroot",
            "--pull-never",
            *pip_volumes(folder),
            f"--tag={image}",
            ROOT,
        )
        run(*buildah, "push", image, f"docker-archive:{ARCHIVE}:{image}")


def main():
    if sys.platform != "linux" or os.geteuid() != 0:
        print("Skipped: building the image without a container engine needs root on Linux.")
        return 0
    os.umask(0o022)  # the node reads the archive as another user
    try:
        build()
        for programs in (HELM, KUBECTL, POSTGRESQL):  # there is no network on the node
            asyncio.run(installed(programs))
    except UserError as error:
        return str(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
