"""What cannot be put beside kubectl here: a pod's own account, refusals, and the approver behind `as`."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path

import pytest

from bot.cli.options import context_namespace
from bot.cluster.live.client import ApiError, Client, advice_for
from bot.cluster.live.credentials import Source
from bot.errors import UserError
from tests.support.witness import ask_as_bot, write_kubeconfig


@pytest.fixture
def in_pod(servers, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", servers.urls["prod"].rpartition(":")[2])
    monkeypatch.delenv("POD_NAMESPACE", raising=False)


@pytest.fixture
def account(in_pod, servers, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.cluster.live.access.pod._ACCOUNT", tmp_path)
    shutil.copy(servers.server.cert, tmp_path / "ca.crt")
    (tmp_path / "token").write_text("pod")
    (tmp_path / "namespace").write_text("tools\n")


@pytest.mark.parametrize(("variable", "file"), [("mounted", "mounted"), ("", ".kube/config")])
async def test_in_a_pod_a_kubeconfig_comes_first(variable, file, in_pod, servers, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", variable)
    write_kubeconfig(tmp_path / file, servers.cluster("staging"), {"token": "t"})
    assert Source().context_name() == "it"
    assert (await ask_as_bot(Source()))["server"] == "staging"


async def test_a_pod_without_a_current_context_keeps_to_its_account(account, servers, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "later")
    source = Source()
    assert (source.context_name(), context_namespace(source)) == ("in-cluster", "tools")
    write_kubeconfig(tmp_path / "later", servers.cluster("staging"), {"token": "t"})
    seen = await ask_as_bot(source)
    assert (seen["server"], seen["authorization"]) == ("prod", "Bearer pod")


async def test_a_pod_whose_context_names_no_cluster_keeps_to_its_account(account, tmp_path, monkeypatch):
    path = write_kubeconfig(tmp_path / "config", context={"cluster": "", "user": "", "namespace": "shop"})
    monkeypatch.setenv("KUBECONFIG", str(path))
    assert (await ask_as_bot(Source()))["authorization"] == "Bearer pod"
    assert Source().namespace() == "shop"


@pytest.mark.skipif(sys.platform != "linux", reason="pods run Linux")
async def test_a_pod_needs_no_folder_to_write_to(account, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(tempfile, "tempdir", "/no/such/folder")
        assert (await ask_as_bot(Source()))["authorization"] == "Bearer pod"


async def test_a_kubeconfig_can_come_through_a_pipe(servers, tmp_path):
    reading, writing = os.pipe()
    with os.fdopen(reading):
        with os.fdopen(writing, "w") as pipe:
            pipe.write(write_kubeconfig(tmp_path / "config", servers.cluster(), {"token": "t"}).read_text())
        assert (await ask_as_bot(Source(Path(f"/dev/fd/{reading}"))))["authorization"] == "Bearer t"


async def test_a_plain_server_that_wants_credentials_is_explained(servers, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "refused", {None})
    path = write_kubeconfig(tmp_path / "config", {"server": servers.urls["plain"]}, {"token": "t"})
    with pytest.raises(ApiError, match="no credentials are sent to an http://"):
        await ask_as_bot(Source(path))


async def test_a_failed_connection_names_the_proxy_that_kubectl_would_take(servers, tmp_path, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", servers.proxy)
    path = write_kubeconfig(tmp_path / "config", {"server": "https://127.0.0.1:1"}, {"token": "t"})
    with pytest.raises(ApiError) as raised:
        await ask_as_bot(Source(path))
    assert "HTTPS_PROXY is not used" in advice_for(raised.value)


async def test_use_context_does_not_redirect_a_running_command(servers, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.cluster.live.credentials._REREAD_FILES", timedelta(0))
    monkeypatch.setattr("bot.cluster.live.client._RETRY_CREDENTIALS", timedelta(0))
    monkeypatch.setenv("KUBECONFIG", "choice:staging:prod")
    for name in ("staging", "prod"):
        write_kubeconfig(tmp_path / name, servers.cluster(name), {"token": name}, name)
    async with aclosing(Client(Source())) as client:
        await client.get("/api")
        (tmp_path / "choice").write_text("current-context: prod")
        assert (await client.get("/api"))["server"] == "staging"


@pytest.mark.parametrize(
    ("cluster", "words"),
    [
        ({"proxy-url": "socks5://jo:hunter2@127.0.0.1:1"}, "SOCKS"),
        ({"server": "https://jo:hunter2@127.0.0.1:1"}, "password in its server"),
        ({"server": "https://127.0.0.1:port"}, "server"),
        ({"certificate-authority-data": "hunter2"}, "certificate-authority-data"),
    ],
)
def test_what_is_unsupported_is_refused_by_name(cluster, words, servers, tmp_path):
    with pytest.raises(UserError, match=words) as raised:
        Source(write_kubeconfig(tmp_path / "config", servers.cluster(**cluster), {})).context_name()
    assert "hunter2" not in str(raised.value)


async def test_as_limits_the_rights(plane, tmp_path):
    content = json.loads(plane.admin_kubeconfig.read_text())
    content["users"][0]["user"] |= {"as": "jo", "as-groups": ["a", "b"]}
    (tmp_path / "config").write_text(json.dumps(content))
    review = {"spec": {"resourceAttributes": {"verb": "delete", "resource": "pods"}}}
    async with aclosing(Client(Source(tmp_path / "config"))) as client:
        answer = await client.send("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
        assert not answer["status"]["allowed"]
