import json
from contextlib import aclosing

import pytest

from bot.cluster.live.client import Client
from bot.cluster.live.credentials import Source
from bot.sandbox.admin import Admin
from bot.sandbox.programs import HELM, installed
from tests.support.bot import run
from tests.support.executing import Executing

KUBECTL = ("kubernetes-client=1.34.3",)
JQ = ("jq=1.8.1",)


@pytest.fixture
def admin(plane):
    return Admin(plane.client)


@pytest.fixture
async def hands(proxy):
    async with aclosing(Client(Source(proxy.kubeconfig))) as client:
        yield Executing(client)


@pytest.fixture
async def shell(plane, tmp_path):
    """Runs a command line with the real kubectl, Helm and jq. The current context is a missing one."""
    kubeconfig = json.loads(plane.admin_kubeconfig.read_text()) | {"current-context": "no-such-context"}
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
    (tmp_path / "kubeconfig").chmod(0o600)
    folders = [str(await installed(specs)) for specs in (KUBECTL, HELM, JQ)]
    environment = {
        "PATH": ":".join(folders),
        "HOME": str(tmp_path),
        "KUBECONFIG": str(tmp_path / "kubeconfig"),
    }

    async def run_line(line, *, succeeds=True):
        ran = await run("/bin/sh", "-c", line, env=environment, cwd=tmp_path)
        assert (ran.status == 0) == succeeds, f"{line}\n{ran.out}{ran.err}"
        return ran

    return run_line
