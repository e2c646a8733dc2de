"""The demo as a newcomer meets it: in a browser."""

import asyncio
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import aclosing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from bot.cluster.captures.recording import RecordingClient
from bot.cluster.live.credentials import Source
from bot.diagnosis.capturing import capture
from bot.diagnosis.live import read_live
from bot.diagnosis.report import plans_of, report
from bot.model.tuning import Tuning
from bot.sandbox.processes import spawn, until
from bot.settings.loading import load_settings
from tests.support.command_line import in_process
from tests.support.diagnosing import library

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# Loopback is the only address that the browser can resolve.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FOUNDING = (
    "stale status",
    "Liveness probe keeps restarting",
    "blocks 3 namespaces",
    "is denied",
    "placeholder version",
)
OWN_SETTINGS = """
playbooks: [my-playbooks]
repositories: [{url: "https://127.0.0.1/acme/deploy", forge: gitea, token_file: ./token}]
"""

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")]


async def test_the_demo_stages_the_founding_incidents_and_a_click_fixes_one(tmp_path):
    log, scratch = tmp_path / "demo.log", tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "my-playbooks").mkdir()
    (tmp_path / "mine.yaml").write_text(OWN_SETTINGS)
    command = (sys.executable, "-m", "bot", "demo", "--config", tmp_path / "mine.yaml")
    demo = await spawn(*command, log=log, env={**os.environ, "TMPDIR": str(scratch)})
    try:
        address = await until(
            lambda: re.search(r"Open (http://127\S+)", log.read_text()), "the page's address", 200
        )
        settings = load_settings(Path(re.search(r"--config (\S+)", log.read_text())[1]))
        assert settings.playbooks == [tmp_path / "my-playbooks"]
        assert settings.repositories[0].token_file == tmp_path / "token"
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
            page = await browser.new_page(viewport={"width": 1280, "height": 1060})
            errors = []
            page.on("pageerror", errors.append)
            expect.set_options(timeout=90_000)
            await page.goto(address[1])
            await until(lambda: "All faults are staged" in log.read_text(), "the faults", 200)
            await replay_a_capture(Path(re.search(r"--kubeconfig (\S+)", log.read_text())[1]), tmp_path)
            await use_the_page(page, Path(os.environ.get("SCREENSHOTS", tmp_path)))
            await browser.close()
        assert errors == []
        audit = re.search(r"Read the audit log: +(.*)", log.read_text())[1]
        assert b"verified" in await asyncio.to_thread(
            subprocess.check_output, shlex.split(audit), env={**os.environ, "PATH": os.defpath}
        )
    finally:
        demo.send_signal(signal.SIGINT)
        status = await asyncio.wait_for(demo.wait(), 30)
    assert (status, list(scratch.iterdir())) == (0, []), log.read_text()


async def replay_a_capture(kubeconfig, folder):
    """The capture is of the very read that is diagnosed, so the cluster may move meanwhile."""

    async def read_with_a_change():
        async with aclosing(RecordingClient(Source(kubeconfig))) as client:
            now = datetime.now(UTC) + timedelta(minutes=20)  # past the holds, which the demo shortens
            engine, scope = await read_live(client, library(), Tuning(), now)
        live = report(engine, now, scope=scope)
        changed = any(symptom.finding.changes for tree in live.incidents for symptom in tree.symptoms)
        fixes = {plan.fix for tree in live.alerts for plan in plans_of(tree)}
        return changed and len(fixes) >= 3 and (engine, client, live)

    engine, client, live = await until(read_with_a_change, "the bad deploy, and three fixes", 90, every=2)
    (folder / "capture.yaml").write_text(capture(engine, client.recording, live, "sandbox").text)
    ran = await in_process("diagnose", folder / "capture.yaml", "-o", "json")
    assert json.loads(ran.out) == replace(live, cluster="sandbox", context="sandbox").as_json()
    assert len(live.alerts) >= len(FOUNDING)


async def use_the_page(page, screenshots):
    def card(words):
        return page.locator("#messages article", has=page.locator("h3", has_text=words))

    for words in FOUNDING:
        await expect(card(words)).to_have_count(1)

    await expect(card("Service storefront")).to_contain_text("store-front")
    for client in ("invoices", "ledger"):
        await expect(card("postgres")).to_contain_text(client)
    await card("postgres").evaluate("card => card.scrollIntoView()")
    await page.screenshot(path=screenshots / "database.png")

    await page.select_option("#user", label="colleague (no approver)")
    await card("stale status").get_by_role("button", name="Approve").click()
    await expect(page.locator("article.private")).to_contain_text("not an approver")
    await page.select_option("#user", label="on-call (approver)")

    await card("blocks 3 namespaces").get_by_role("button", name="Approve").click()
    await page.get_by_role("dialog").get_by_role("button", name="Run it").click()
    await expect(card("Effects cleared").filter(has_text="cannot encode protobuf")).to_have_count(1)

    await card("restarting broker").get_by_role("button", name="Approve").first.click()
    fixed = card("Fixed").filter(has_text="restarting broker")
    await fixed.get_by_role("button", name=re.compile("repl")).click()
    await expect(page.locator("#replies")).to_contain_text("Fixed: what failed works")
    await fixed.evaluate("card => card.scrollIntoView()")
    await page.screenshot(path=screenshots / "demo.png")

    await page.fill("#command", "/svcat status")
    await page.press("#command", "Enter")
    await expect(page.locator("article.private")).to_contain_text("Stuck namespaces  none")
