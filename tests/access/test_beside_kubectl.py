"""Kubeconfigs on which the bot and the real kubectl must agree: the same server and identity, or both refuse."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from structlog.testing import capture_logs

from bot.cli.options import context_namespace
from bot.cluster.live.client import ApiError
from bot.cluster.live.credentials import Source
from bot.errors import UserError
from tests.support.witness import ask_as_bot, encoded, id_token, kubectl, write_kubeconfig

V1, BETA = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
TOKEN = {"token": "t"}


@pytest.fixture
def compare(servers, tmp_path, monkeypatch):
    async def both(variable, refusal=None, **flags):
        monkeypatch.setenv("KUBECONFIG", variable)
        words = [f"--{name}={value}" for name, value in flags.items()]
        theirs = await kubectl(tmp_path, {"KUBECONFIG": variable}, "get", "--raw", "/api", *words)
        if refusal:
            assert theirs.status != 0
            with pytest.raises((UserError, ApiError), match=refusal):
                await ask_as_bot(Source(**flags))
            assert not servers.seen
            return None
        assert theirs.status == 0, theirs.err
        ours = await ask_as_bot(Source(**flags))
        assert ours == json.loads(theirs.out)
        return ours

    return both


@pytest.fixture
def files(servers, tmp_path):
    for name in ("staging", "prod"):
        write_kubeconfig(tmp_path / name, servers.cluster(name), {"token": name}, name)
        write_kubeconfig(tmp_path / f"same-{name}", servers.cluster(name), {"token": name})
    write_kubeconfig(tmp_path / ".kube/config", servers.cluster("prod"), {"token": "home"})
    write_kubeconfig(tmp_path / "as-well", servers.cluster("prod"), {"token": "x", "as": "root"})
    write_kubeconfig(tmp_path / "no-user", servers.cluster())
    write_kubeconfig(tmp_path / "deep/user", None, {"tokenFile": "token"})
    write_kubeconfig(tmp_path / "twice", servers.cluster(), users=[{"name": "it", "user": TOKEN}] * 2)
    texts = {"empty": "", "comment": "# nothing\n", "choice": "current-context: prod", "broken": "a: [secret"}
    for name, text in (texts | {"token": "beside-cluster", "deep/token": "beside-user\n"}).items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("variable", "options"),
    [
        ("staging:prod", {}),
        ("same-staging:same-prod", {}),
        ("same-staging:as-well", {}),
        ("empty:missing::comment:prod:staging:prod", {}),
        ("choice:staging:prod", {}),
        ("no-user:deep/user", {}),
        ("", {}),
        ("staging:prod", {"context": "prod"}),
        ("staging", {"kubeconfig": Path("prod")}),
        ("staging", {"kubeconfig": Path("missing"), "refusal": "no kubeconfig at missing"}),
        ("staging", {"context": "prod", "refusal": "no context prod"}),
        ("staging:broken", {"refusal": "broken is not a kubeconfig(?!.*secret)"}),
        ("twice", {"refusal": "two users named it"}),
        ("no-user", {"refusal": "the user it"}),
    ],
    ids=str,
)
async def test_files_are_merged_alike(variable, options, files, compare):
    await compare(variable, **options)


def plugin(version=V1, **more):
    return {"exec": {"apiVersion": version, "command": "./login", "interactiveMode": "Never", **more}}


def entries(s):
    """By name: the cluster, the user, and the bot's words if both must refuse."""
    ann = {"client-certificate-data": encoded(s.ann.cert), "client-key-data": encoded(s.ann.key)}
    usual, bare = s.cluster(), {"server": s.urls["staging"]}
    by_name = bare["server"].replace("127.0.0.1", "localhost")
    unchecked = {"insecure-skip-tls-verify": True}
    other = {"as": "jo", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x.io/why %": ["1", "2"]}}
    oidc = {"idp-issuer-url": s.urls["staging"], "client-id": "c", "id-token": id_token("jo", 600)}
    return {
        "as": (usual, TOKEN | other),
        "groups alone": (usual, TOKEN | {"as-groups": ["a"]}, "without `as`"),
        "token and file": (usual, TOKEN | {"tokenFile": "token"}),
        "token and lost file": (usual, TOKEN | {"tokenFile": "lost"}),
        "lost file": (usual, {"tokenFile": "lost"}, "tokenFile .*lost"),
        "basic": (usual, {"username": "jö", "password": "p:w"}),
        "basic and token": (usual, TOKEN | {"username": "jo", "password": "pw"}, "token and username"),
        "certificate and token": (usual, ann | TOKEN),
        "files": (bare | {"certificate-authority": "ca"}, {"client-certificate": "tls.crt", "client-key": "tls.key"}),
        "data and file": (usual, ann | {"client-key": "tls.key"}, "client-key and client-key-data"),
        "no key": (usual, {"client-certificate": "tls.crt"}, "client-key"),
        "unchecked": (bare | unchecked, TOKEN),
        "unchecked with authority": (usual | unchecked, TOKEN, "insecure-skip-tls-verify"),
        "untrusted": (bare, TOKEN, "not trusted"),
        "other name": (usual | {"tls-server-name": "other.test"}, TOKEN, "not trusted"),
        "right name": (usual | {"server": by_name, "tls-server-name": "127.0.0.1"}, TOKEN),
        "plain": ({"server": s.urls["plain"]}, TOKEN | {"as": "jo"}),
        "plain without its user": ({"server": s.urls["plain"]}, None),
        "no scheme": (s.cluster(server=s.urls["plain"].removeprefix("http://")), TOKEN),
        "plugin": (usual, plugin(args=["a b"], env=[{"name": "WHO", "value": "jo"}]) | {"as": "al"}),
        "beta plugin": (usual, plugin(BETA, interactiveMode=None, args=None, env=None)),
        "alpha plugin": (usual, plugin(V1 + "alpha1"), "v1alpha1"),
        "plugin and token": (usual, plugin() | TOKEN),
        "plugin and certificate": (usual, plugin() | ann),
        "plugin wants terminal": (usual, plugin(interactiveMode="Always"), "terminal"),
        "oidc": (usual, {"auth-provider": {"name": "oidc", "config": oidc}}),
        "gcp": (usual, {"auth-provider": {"name": "gcp"}}, "auth-provider gcp"),
    }  # fmt: skip


@pytest.fixture
def folder(servers, tmp_path):
    """Not the working directory, so that relative paths show what they are relative to."""
    folder = shutil.copytree(servers.bob.cert.parent, tmp_path / "kube")
    shutil.copy(servers.server.cert, folder / "ca")
    (folder / "token").write_text("from-file\n")
    (folder / "login").write_text(
        '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> told\n'
        f'case "$KUBERNETES_EXEC_INFO" in *v1beta1*) v={BETA};; *) v={V1};; esac\n'
        """printf '{"apiVersion":"%s","kind":"ExecCredential","status":{"token":"%s","expirationTimestamp":null}}' """
        '$v "by-$WHO-$#"\n'
    )
    (folder / "login").chmod(0o700)
    return folder


async def test_clusters_and_users_are_read_alike(servers, folder, compare, subtests):
    for name, (cluster, user, *refusal) in entries(servers).items():
        with subtests.test(name):
            servers.seen.clear()
            await compare(str(write_kubeconfig(folder / "config", cluster, user)), *refusal)


async def test_a_path_prefix_and_a_proxy_are_used_alike(servers, tmp_path):
    cluster = servers.cluster(server=servers.urls["prod"] + "/k8s/c-1/?x=1", **{"proxy-url": servers.proxy})
    path, before = write_kubeconfig(tmp_path / "config", cluster, TOKEN), servers.tunnels
    await kubectl(tmp_path, {"KUBECONFIG": str(path)}, "api-versions")  # `--raw` drops the prefix
    between = servers.tunnels
    assert await ask_as_bot(Source(path)) == servers.seen[0]
    assert (servers.seen[0]["path"], before < between < servers.tunnels) == ("/k8s/c-1/api", True)


async def test_a_plugin_is_told_the_same_about_the_cluster(servers, folder, tmp_path, compare):
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "x", "none": None}}
    cluster = {"server": servers.urls["prod"], "certificate-authority": "ca", "extensions": [extension]}
    cluster |= {"tls-server-name": "127.0.0.1", "proxy-url": servers.proxy}
    await compare(str(write_kubeconfig(folder / "config", cluster, plugin(provideClusterInfo=True))))
    theirs, ours = map(json.loads, (tmp_path / "told").read_text().split())
    assert ours == theirs


async def test_the_namespace_is_the_first_files(servers, tmp_path, monkeypatch):
    for name in ("shop", "bank"):
        write_kubeconfig(tmp_path / name, servers.cluster(), TOKEN, context={"namespace": name})
    monkeypatch.setenv("KUBECONFIG", "shop:bank")
    words = ("config", "view", "--minify", "-o=jsonpath={..namespace}")
    assert context_namespace(Source()) == (await kubectl(tmp_path, {"KUBECONFIG": "shop:bank"}, *words)).out


@pytest.fixture
def expired_login(servers, tmp_path):
    servers.refresh_token = "first"
    config = {"idp-issuer-url": servers.urls["staging"], "client-id": "c", "refresh-token": "first"}
    config |= {
        "id-token": id_token("old", -5),
        "idp-certificate-authority-data": encoded(servers.server.cert),
    }
    config |= {"client-secret": "s"}
    user = {"auth-provider": {"name": "oidc", "config": config}}
    return write_kubeconfig(tmp_path / "login", servers.cluster(), user, preferences={"colors": True})


async def test_a_rotated_oidc_token_is_spent_once_and_kept_for_kubectl(servers, expired_login, tmp_path):
    expired_login.chmod(0o600)
    ours, _ = await asyncio.gather(*(ask_as_bot(Source(expired_login)) for _ in range(2)))
    kept = yaml.safe_load(expired_login.read_text())
    assert kept["users"][0]["user"]["auth-provider"]["config"]["refresh-token"] == "first+"
    theirs = await kubectl(tmp_path, {"KUBECONFIG": str(expired_login)}, "get", "--raw", "/api")
    assert (json.loads(theirs.out), servers.refresh_token) == (ours, "first+")
    assert (kept["preferences"], expired_login.stat().st_mode & 0o777) == ({"colors": True}, 0o600)


async def test_a_read_only_file_has_its_oidc_tokens_kept_in_memory(servers, expired_login, monkeypatch):
    def read_only(path, mode="r", *rest, opening=Path.open, **options):
        if "+" in mode:  # file modes do not stop root
            raise OSError(30, os.strerror(30))
        return opening(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", read_only)
    monkeypatch.setattr("bot.cluster.live.access.oidc._unwritten", {})
    monkeypatch.setattr("bot.cluster.live.access.oidc._MARGIN_SECONDS", 3600)  # each is stale at once
    with capture_logs() as logged:
        for successor in ("first+", "first++"):
            await ask_as_bot(Source(expired_login))
            assert servers.refresh_token == successor
    assert "Read-only file system" in logged[0]["reason"]


async def test_a_refused_oidc_token_says_so(servers, expired_login):
    servers.refresh_token = "another"
    with pytest.raises(ApiError, match="invalid_grant"):
        await ask_as_bot(Source(expired_login))
