"""`svcat-bot capture` on a real API server."""

import json
import socket
import stat

import pytest

from bot.diagnosis.cases import check_case
from bot.sandbox.processes import until
from bot.sandbox.stage import container
from tests.support.command_line import in_process
from tests.support.diagnosing import library
from tests.support.tenancy import tenants_kubeconfig

HOME, OTHER = "captured", "bystander"


async def test_a_namespace_is_captured_alone_and_with_a_tenants_rights(stage, tmp_path):
    main = container("cart", behaviour={"EXIT": 1, "LOG": "fatal: bad password=planted"}, args=["planted"])
    cart = await stage.deployment(HOME, main)
    await stage.deployment(OTHER, container("private"))
    tenant = await tenants_kubeconfig(stage, HOME)

    async def crashes():
        statuses = [s for pod in await stage.pods(cart) for s in pod["status"].get("containerStatuses", ())]
        # While the third restart runs, it may yet be the one that works, and nothing is found.
        return any(each["restartCount"] >= 3 and "waiting" in each["state"] for each in statuses)

    await until(crashes, "the third restart to fail", 60)
    file, expected = tmp_path / "dump" / "capture.yaml", tmp_path / "expect.json"
    file.parent.mkdir()
    as_tenant = await in_process(
        "capture", "-n", HOME, "-n", OTHER, "-o", file, "--expect", expected, "--kubeconfig", tenant
    )
    as_admin = await in_process(
        "capture", "-n", HOME, "-o", "-", "--kubeconfig", stage.plane.admin_kubeconfig
    )

    for ran, text in ((as_tenant, file.read_text()), (as_admin, as_admin.out)):
        assert (ran.status, "It replays to the same diagnosis" in ran.err) == (0, True), ran.err
        assert ("fatal: bad" in text, "planted" in text, "app: private" in text) == (True, False, False)
    assert f"Captured namespace {HOME}," in as_tenant.err
    assert f"Namespace {OTHER} may not be read" in as_tenant.err
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert f"crash-loop Deployment/{HOME}/cart" in json.loads(expected.read_text())["finds"]
    assert check_case(tmp_path, library()) == []


@pytest.fixture
def closed_port():
    with socket.socket() as bound:  # and never listening
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


async def test_a_failure_names_its_cause_and_loses_no_file(closed_port, tmp_path):
    server = {"server": f"https://127.0.0.1:{closed_port}"}
    content = {
        "clusters": [{"name": "gone", "cluster": server}],
        "contexts": [{"name": "gone", "context": {"cluster": "gone"}}],
        "current-context": "gone",
    }
    kubeconfig, earlier = tmp_path / "kubeconfig", tmp_path / "earlier.yaml"
    kubeconfig.write_text(json.dumps(content))
    earlier.write_text("precious")
    failures = {
        earlier: "Cannot reach cluster gone",
        tmp_path: "not a regular file",
        tmp_path / "nowhere" / "capture.yaml": "No such file or directory",
    }
    for target, message in failures.items():
        ran = await in_process("capture", "-o", target, "--kubeconfig", kubeconfig)
        assert (ran.status, message in ran.err) == (2, True), ran.err
    assert (earlier.read_text(), sorted(tmp_path.iterdir())) == ("precious", [earlier, kubeconfig])
