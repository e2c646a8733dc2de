import hashlib
import json
import sys
from contextlib import aclosing
from pathlib import Path

import pytest
import yaml
from sqlalchemy import update

from bot.cli import reference
from bot.cli.plain_text import cell, markdown_block, markdown_text
from bot.clock import Clock
from bot.store import tables
from bot.store.database import Database
from tests.support import objects
from tests.support.bot import run, svcat_bot
from tests.support.diagnosing import library
from tests.support.forked import forked

ROOT = Path(__file__).parents[2]
HOSTILE = "\x1b]0;title\x07[red]@everyone [x](https://evil.example) <img>"
FAILING = objects.condition("NamespaceDeletionContentFailure", True, "ContentDeletionFailed", HOSTILE)
STUCK = yaml.safe_dump(objects.namespace("old", FAILING, deleted=objects.ago(hours=2))).encode()


async def test_help_imports_neither_client():
    ran = await run(sys.executable, "-X", "importtime", "-m", "bot", "--help")
    assert "diagnose" in ran.out
    assert not [
        name for name in ("kubernetes_asyncio", "slack_sdk", "slack_bolt", "sqlalchemy") if name in ran.err
    ]


async def test_diagnose_reads_a_pipe_and_keeps_cluster_text_inert():
    text, markdown, as_json = [
        await svcat_bot("diagnose", "-", "--now", "2026-03-10T13:00:00+01:00", "-o", output, stdin=STUCK)
        for output in ("text", "markdown", "json")
    ]
    assert (text.status, markdown.status, as_json.status) == (1, 1, 1)
    assert "1 alert, as of 2026-03-10T12:00:00Z" in text.out
    assert ("[red]" in text.out, "\x1b" in text.out + markdown.out) == (True, False)
    assert not [markup for markup in ("@everyone", "[x](", " <img>") if markup in markdown.out]
    report = json.loads(as_json.out)
    assert list(report) == ["schema", "now", "incidents", "gaps", "cluster", "scope"]
    assert report["incidents"][0]["subject"] == {"kind": "Namespace", "namespace": None, "name": "old"}
    assert (await svcat_bot("diagnose", "-", "--now", "2026-03-10T10:01", stdin=STUCK)).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["diagnose", "nowhere"], "Cannot read nowhere"),
        (["diagnose", ".", "--now", "noon"], "is not a time"),
        (["diagnose", "--kubeconfig", "nowhere"], "There is no kubeconfig"),
        (["diagnose", ".", "--playbooks", "nowhere"], "no playbook folder"),
        (["run", "--config", "nowhere.yaml"], "Cannot read nowhere.yaml"),
        (["run", "--config", "settings.yaml"], "SLACK_BOT_TOKEN is not set"),
        (["audit", "verify", "--config", "settings.yaml"], "There is no database"),
        (["playbook", "new", "../escape"], "is not a code"),
    ],
)
async def test_bad_usage_exits_2_with_a_message(arguments, message, tmp_path):
    (tmp_path / "settings.yaml").write_text("slack: {channel: C1, api_url: 'http://127.0.0.1:1/'}")
    ran = await forked(*arguments, cwd=tmp_path)
    assert (ran.status, ran.out, message in ran.err, "Traceback" in ran.err) == (2, "", True, False), ran.err


@pytest.mark.parametrize("text", ["=SUM(A1)", "+1", "-1", "@cmd", " =1", "\t=1", "0" * 64, "12e5"])
def test_a_cell_stays_text(text):
    assert cell(text) == f"'{text}"


def test_markdown_cannot_be_broken_out_of():
    assert markdown_block(["````"]).startswith("`````text\n")
    assert markdown_text("a | b\n# c_d") == "a \\| b \\# c_d"


@pytest.mark.parametrize(
    ("path", "write"),
    [("docs/playbooks.md", reference.markdown), ("helm/svcat-bot/files/rights.yaml", reference.chart_rights)],
)
def test_generated_files_follow_the_declarations(path, write):
    assert (ROOT / path).read_text() == write(library()) + "\n", "run `make generated`"


async def test_audit_verify_exits_1_and_names_the_first_bad_entry(tmp_path):
    (tmp_path / "settings.yaml").write_text("slack: {channel: C1}")
    async with aclosing(Database(f"sqlite:///{tmp_path}/svcat-bot.db", Clock())) as database:
        await database.open()
        async with database.write() as tx:
            for _ in range(3):
                await tx.audit("noted")
        config = ("--config", tmp_path / "settings.yaml")
        assert (
            await forked("database", "copy", "--to", f"sqlite:///{tmp_path}/backup.db", *config)
        ).status == 0
        async with database.write() as tx:
            await tx.execute(update(tables.audit).where(tables.audit.c.seq > 1).values(actor="U2"))

    broken = await forked("audit", "verify", *config)
    assert (broken.status, "entry 2 " in broken.out) == (1, True)
    (tmp_path / "settings.yaml").write_text("slack: {channel: C1}\ndatabase: sqlite:///backup.db")
    for line in (await forked("audit", "export", *config)).out.splitlines():
        entry = json.loads(line)
        sealed = entry.pop("hash")
        assert (
            sealed
            == hashlib.sha256(json.dumps(entry, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        )
    assert entry["seq"] == 3


async def test_the_client_loads_none_of_the_generated_models_until_one_is_wanted():
    script = (
        "import sys, bot.cluster.live.client\n"
        "print(sum('.models.' in name or '.api.' in name for name in sys.modules if name.startswith('kubernetes')))\n"
        "from kubernetes_asyncio.client import V1Pod\n"
        "print(V1Pod.__name__)"
    )
    assert (await run(sys.executable, "-c", script)).out.split() == ["0", "V1Pod"]
