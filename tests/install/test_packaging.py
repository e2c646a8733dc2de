"""The product as it is installed: outside the checkout, from a wheel, a git URL and the Dockerfile's steps."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.bot import run
from tests.support.scenarios import SCENARIOS

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SYSTEM_PYTHON = "/usr/bin/python3"
ARBITRARY_UID = 1000710000

pytestmark = pytest.mark.timeout(600)


async def must(*command, **options):
    ran = await run(*command, **options)
    assert ran.status == 0, ran.err
    return ran.out


def copy_sources(folder):
    """What the Dockerfile copies, which is all that a build may need."""
    for line in re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE):
        for name in line.split():
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(ROOT / name, folder)


async def does_the_job(bot, stage, channel):
    words, check = await SCENARIOS["remove-webhook"](stage)
    await bot.start()
    await channel.fix(words)
    await check()
    await bot.assert_fixed_on_record()


async def test_from_a_wheel_and_from_a_git_url(tmp_path, stage, channel, make_bot):
    source, environment = tmp_path / "source", tmp_path / "environment"
    source.mkdir()
    copy_sources(source)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), ("commit", "-m", "Sources")):
        await must("git", *identity, *command, cwd=source)
    await must(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", source)
    await must(sys.executable, "-m", "venv", environment)
    pip = (environment / "bin" / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt")

    for requirement in (
        [*(tmp_path / "dist").iterdir()],
        ["--force-reinstall", "--no-deps", f"git+file://{source}"],
    ):
        await must(*pip, *requirement)
        bot = make_bot()
        bot.command = [environment / "bin" / "svcat-bot"]
        await does_the_job(bot, stage, channel)
        await bot.kill()
    assert "sandbox extra" in (await run(*bot.command, "demo", cwd=tmp_path)).err
    await must(*bot.command, "playbook", "new", "widget-down", cwd=tmp_path)
    assert "2 passed" in await must(*bot.command, "playbook", "test", cwd=tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a process as an arbitrary UID")
async def test_the_images_steps_and_entry_point_as_an_arbitrary_uid(stage, channel, make_bot, plane):
    usable = Path(SYSTEM_PYTHON).exists() and await run(SYSTEM_PYTHON, "-c", "import ensurepip, tomllib")
    if not usable or usable.status:
        pytest.skip(f"{SYSTEM_PYTHON}, which any UID can run, is not 3.11 or later with venv")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        for folder, mode in (("src", 0o755), ("etc", 0o755), ("data", 0o770), ("tmp", 0o1777)):
            (root / folder).mkdir()
            (root / folder).chmod(mode)
        copy_sources(root / "src")
        for step in re.findall(r"^RUN (.+)$", DOCKERFILE, re.MULTILINE):
            words = shlex.split(step.replace("/opt/", f"{root}/opt/"))
            program = SYSTEM_PYTHON if words[0] == "python" else words[0]
            await must(program, *words[1:], cwd=root / "src", env={**os.environ, "PIP_COMPILE": "0"})
        shutil.rmtree(root / "src")
        assert not list(root.glob("opt/*/lib/*/site-packages/rattler"))

        kubeconfig = root / "etc" / "kubeconfig"
        kubeconfig.write_text(plane.bot_kubeconfig.read_text())
        bot = make_bot(kubeconfig, database=f"sqlite:///{root}/data/svcat-bot.db")
        bot.config = root / "etc" / "config.yaml"
        variables = dict(
            pair.split("=", 1) for pair in re.search(r"^ENV (.+)$", DOCKERFILE, re.MULTILINE)[1].split()
        )
        variables["PATH"] = variables["PATH"].replace("/opt/", f"{root}/opt/").replace("$PATH", os.defpath)
        tokens = {
            key: value for key, value in bot.environment.items() if key.startswith(("SLACK_", "KUBECONFIG"))
        }
        bot.environment = {**variables, **tokens, "HOME": "/", "TMPDIR": str(root / "tmp")}
        # As on OpenShift: a UID with no account, in group 0, that can write only its volume and /tmp.
        as_anyone = [
            shutil.which("setpriv"),
            f"--reuid={ARBITRARY_UID}",
            "--regid=0",
            "--clear-groups",
            "--pdeathsig=KILL",
        ]
        bot.command = [*as_anyone, *json.loads(re.search(r"^ENTRYPOINT (.+)$", DOCKERFILE, re.MULTILINE)[1])]

        await does_the_job(bot, stage, channel)

        assert (root / "data" / "svcat-bot.db").stat().st_uid == ARBITRARY_UID
        await bot.kill()
