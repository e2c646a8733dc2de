import asyncio
import json
import os
import pty
import signal
import sys
import tempfile
import termios
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.credentials import Source
from bot.sandbox.processes import until
from tests.support.witness import ask_as_bot, write_kubeconfig

V1 = "client.authentication.k8s.io/v1"
HANGS = "echo 'Open the login page' >&2; sh -c 'sleep 100 & echo $! > child; wait' & wait"


def issue(seconds=None, **status):
    if seconds is not None:
        status["expirationTimestamp"] = (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
    Path("issued").write_text(json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": status}))


@pytest.fixture
def source(servers, tmp_path):
    def running(script="cat issued", **more):
        plugin = {"apiVersion": V1, "command": "sh", "args": ["-c", script], **more}
        return Source(write_kubeconfig(tmp_path / "config", servers.cluster(), {"exec": plugin}))

    return running


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr("bot.cluster.live.client._RETRY_CREDENTIALS", timedelta(0))


@pytest.fixture
def terminal(monkeypatch):
    keyboard, device = pty.openpty()
    with os.fdopen(device) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield keyboard
    os.close(keyboard)


def child_started():
    return Path("child").exists() and Path("child").read_text().strip()


def child_ended():
    try:
        return " Z " in Path(f"/proc/{child_started()}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


async def test_a_prompt_is_seen_while_the_plugin_waits_for_its_answer(source, terminal, capsys):
    issue(token="code-CODE")
    script = """echo "$KUBERNETES_EXEC_INFO" > told; printf 'Code: ' >&2; read a; sed s/CODE/$a/ issued"""
    asking = asyncio.create_task(ask_as_bot(source(script, interactiveMode="IfAvailable")))
    await until(lambda: "Code: " in capsys.readouterr().err, "the prompt", 5)
    os.write(terminal, b"123\n")
    assert (await asking)["authorization"] == "Bearer code-123"
    assert json.loads(Path("told").read_text())["spec"] == {"interactive": True}


async def test_two_plugins_ask_in_turn(source, terminal):
    issue(token="t")
    asking = source("mkdir keyboard && sleep 0.2 && rmdir keyboard && cat issued")
    assert all(await asyncio.gather(ask_as_bot(asking), ask_as_bot(asking)))


async def test_a_plugin_that_is_ended_at_its_password_prompt_leaves_the_echo_on(
    source, terminal, monkeypatch
):
    monkeypatch.setattr(os, "tcgetpgrp", lambda _: os.getpgrp())  # as at the tests' own terminal
    asking = asyncio.create_task(ask_as_bot(source("stty -echo; read password")))
    await until(lambda: not termios.tcgetattr(terminal)[3] & termios.ECHO, "the prompt", 5)
    asking.cancel()
    await asyncio.wait([asking])
    assert termios.tcgetattr(terminal)[3] & termios.ECHO


async def log_in_from_a_new_session(source, prepare=""):
    program = f"""{prepare}
import asyncio, pathlib
from bot.cluster.live.credentials import Source
asyncio.run(Source(pathlib.Path({source.file!r})).load())"""
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", program),
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )


async def test_a_terminated_command_takes_its_plugin_along(source):
    command = await log_in_from_a_new_session(source(HANGS))
    await until(child_started, "the child", 30)
    command.terminate()
    assert await command.wait() == -signal.SIGTERM
    await until(child_ended, "the child's end", 5)


async def test_a_plugin_can_ask_at_the_terminal_though_every_stream_is_redirected(source, terminal):
    os.write(terminal, b"123\n")
    take_terminal = f"held = open({os.ttyname(sys.stdin.fileno())!r})"
    command = await log_in_from_a_new_session(source("head -1 /dev/tty > typed"), take_terminal)
    await command.wait()
    assert Path("typed").read_text() == "123\n"


async def test_a_plugin_that_wants_no_terminal_gets_none(source, terminal):
    issue(token="t")
    assert await ask_as_bot(source("test -t 0 || cat issued", interactiveMode="Never"))


@pytest.mark.parametrize(
    ("plugin", "words"),
    [
        ({"script": "echo 'SSO session expired' >&2; exit 3"}, "status 3.*SSO session expired"),
        ({"script": "echo 'password=hunter2hunter2' >&2; exit 1"}, "status 1.*password"),
        ({"command": "no-such-login", "installHint": "brew install it"}, "no-such-login.*brew install it"),
        ({"script": "echo hunter2hunter2"}, "no ExecCredential"),
        ({"script": "cat issued"}, "neither a token nor"),
        ({"script": "sed s/v1/v1beta1/ issued"}, "v1beta1"),
    ],
)
async def test_a_failure_has_the_plugins_words_and_no_secret(plugin, words, source, capsys):
    issue()
    with pytest.raises(ApiError, match=words) as raised:
        await ask_as_bot(source(**plugin))
    assert "hunter2" not in str(raised.value) + capsys.readouterr().err


async def test_a_plugin_that_hangs_is_run_once_and_killed_with_its_children(source, monkeypatch, capsys):
    monkeypatch.setattr("bot.cluster.live.access.plugin_process._SECONDS", 0.5)
    async with aclosing(Client(source(HANGS))) as client:
        errors = await asyncio.gather(*(client.get("/api") for _ in range(3)), return_exceptions=True)
    assert all("did not finish" in str(each) and "Open the login page" in str(each) for each in errors)
    assert capsys.readouterr().err.count("Open the login page") == 1
    await until(child_ended, "the child's end", 5)


@pytest.mark.parametrize("at_terminal", [False, True])
async def test_a_cancelled_plugin_is_killed_with_its_children(at_terminal, source, request):
    if at_terminal:
        request.getfixturevalue("terminal")
    asking = asyncio.create_task(ask_as_bot(source(HANGS)))
    await until(child_started, "the child", 5)
    asking.cancel()
    await asyncio.wait([asking])
    await until(child_ended, "the child's end", 5)


async def test_a_browser_that_the_plugin_leaves_open_is_not_waited_for(source):
    issue(token="t")
    await asyncio.wait_for(ask_as_bot(source("sleep 20 > /dev/null & echo $! > child; cat issued")), 10)
    assert not child_ended()
    os.kill(int(child_started()), 9)


async def test_certificates_are_renewed_and_no_key_lies_in_a_file(
    source, servers, no_pause, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    async with aclosing(Client(source())) as client:
        for name in ("ann", "bob", "ann"):
            pair = getattr(servers, name)
            issue(
                -1, token="t", clientCertificateData=pair.cert.read_text(), clientKeyData=pair.key.read_text()
            )
            assert (await client.get("/api"))["certificate"] == name
            assert not list(Path(tempfile.tempdir).iterdir())


async def test_a_watch_outlives_its_certificate_and_a_new_one_has_the_next(source, servers, no_pause):
    def issue_to(pair):
        issue(-1, clientCertificateData=pair.cert.read_text(), clientKeyData=pair.key.read_text())

    issue_to(servers.ann)
    async with aclosing(Client(source())) as client, client.open("GET", "/watch") as first:
        issue_to(servers.bob)
        async with client.open("GET", "/watch") as second:
            for _ in range(2):
                servers.events.put_nowait(b"event")
            assert [await first.read(), await second.read()] == [b"event", b"event"]
    assert [each["certificate"] for each in servers.seen] == ["ann", "bob"]


async def test_a_refusal_says_why_the_token_was_not_renewed(source, servers, no_pause):
    issue(token="revoked")
    servers.refused.add("Bearer revoked")
    async with aclosing(Client(source("cat issued && rm issued"))) as client:
        with pytest.raises(ApiError):
            await client.get("/api")
        with pytest.raises(ApiError, match="issued: No such file"):
            await client.get("/api")
        issue(token="new")
        assert (await client.get("/api"))["authorization"] == "Bearer new"


async def test_a_slow_renewal_holds_up_nothing_while_the_token_is_good(source, no_pause, monkeypatch):
    monkeypatch.setattr("bot.cluster.live.credentials._RENEW_AFTER", 0)
    issue(600, token="good")
    async with aclosing(Client(source(f"cat issued && rm issued && exit; {HANGS}"))) as client:
        for _ in range(2):
            assert (await asyncio.wait_for(client.get("/api"), 10))["authorization"] == "Bearer good"
        await until(child_started, "the renewal", 5)
