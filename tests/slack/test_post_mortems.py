"""An incident's whole story, from the terminal and from Slack."""

import json
from datetime import timedelta

from markdown_it import MarkdownIt

from bot.incidents import post_mortem
from bot.incidents.post_mortem_text import as_markdown
from bot.model.changes import Change
from bot.sandbox.slack.limits import live_markup, walk
from bot.sandbox.slack.workspace import APPROVER, OUTSIDER, VIEWER
from bot.store import audit, incidents
from tests.support.channel import incident_of
from tests.support.forked import forked
from tests.support.objects import service
from tests.support.requesting import request
from tests.support.scripted import FAULT, fault
from tests.support.scripted_workload import out_of_memory

HOSTILE = "<img src=x> [a](http://evil.example) | **b** <!channel>\n# c ```"


def files_in(channel):
    return [(message, each) for message in channel.workspace.messages for each in message.get("files", ())]


def section(text, name):
    return text.partition(f"\n## {name}\n")[2].partition("\n## ")[0]


async def test_it_tells_of_every_victim_and_what_people_did(rig, tmp_path):
    channel = rig.channel
    channel.workspace.names[APPROVER] = f"Olga {HOSTILE}"
    rig.api.put(fault("folded", blames=["db"]))
    await rig.start()
    folded = incident_of(await channel.card("folded is broken"))
    await rig.wait(seconds=1)
    rig.api.put(
        fault("db", mend=["mended"], summary=HOSTILE, log=["tenant's line"]), fault("brief", blames=["db"])
    )
    await rig.wait(minutes=1)
    card = await channel.card("db is broken", button="approve")
    id = incident_of(card)
    rig.api.put(fault("brief", mended=True), fault("late", blames=["db"]))
    await rig.wait(minutes=6)
    change = Change(
        subject=FAULT.ref("db", "shop"), at=rig.clock.now(), summary="v1 → v2", diff=("```", "+ v2")
    )
    rig.leader.state.history.add(change)
    await rig.press(card, "approve")
    rig.api.put(fault("folded", mended=True), fault("late", mended=True))
    await rig.wait(minutes=3)
    await rig.wait(minutes=10)
    await rig.wait(minutes=1)

    (tmp_path / "settings.yaml").write_text(
        json.dumps({"slack": {"channel": "C1"}, "database": f"sqlite:///{tmp_path}/bot.db"})
    )
    options = ("--incident", id, "-o", "markdown", "--config", tmp_path / "settings.yaml")
    text = (await forked("audit", "export", *options)).out

    rows = section(text, "Cause tree").strip().splitlines()
    assert [row.split("**")[:2] for row in rows] == [
        ["- ", "Fault shop/db"],
        *(["  - ", f"Fault shop/{name}"] for name in ("folded", "brief", "late")),
    ]
    assert f"was incident {folded}" in rows[1] and "to 2026-03-10 12:01" in rows[2]
    assert all(words in section(text, "Evidence") for words in ("brief says so", "tenant's line"))
    assert all(words in section(text, "Changes") for words in ("v1 → v2", "+ v2"))
    assert all(words in section(text, "Fixes") for words in ("By Olga", "(none) → yes", "**Fixed.**"))
    assert APPROVER in section(text, "People")
    assert all(
        f"| {each} |" in section(text, "Timeline") for each in ("began", "change", "merged", "resolved")
    )
    assert "| approved | Olga" in text
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert [html.count(each) for each in ("<img", "<a ", "<h1", "<strong>b<", "<h2")] == [0, 0, 1, 0, 6]

    assert "the card's thread" in await channel.ask(f"postmortem {id.upper()}", VIEWER)
    ((message, file),) = files_in(channel)
    assert (message["thread_ts"], file["name"]) == (card["ts"], f"postmortem-{id}.md")
    assert section(file["content"], "Timeline") == section(text, "Timeline")
    assert "tenant's line" not in file["content"]
    assert not (await audit.verify(rig.leader.database)).problem
    assert "Olga" not in str(await rig.events("approved", "post-mortem"))

    async with rig.leader.database.write() as tx:
        await incidents.forget_ended(tx, tx.now + timedelta(days=1))
        later = as_markdown(await post_mortem.gather(tx, id))
    assert all(f"{name} says so" in later for name in ("db", "folded", "brief", "late"))
    assert section(later, "Fixes") == section(text, "Fixes")


async def test_with_the_last_release_s_scopes_it_is_private_text(start_leader, channel):
    channel.workspace.scopes = ["chat:write", "commands"]
    leader = await start_leader(log_namespaces=["shop"])
    leader.fault("db", summary=HOSTILE, log=["allowed line"])
    for number in range(60):
        leader.fault(f"victim-{number}", "billing", blames=["shop/db"], log=["tenant's line"])
    card = await channel.card("db is broken")
    await channel.click(card, "dismiss")
    await leader.idle()

    button = {"type": "button", "action_id": "postmortem", "value": incident_of(card)}
    reply = await channel.reply_to(channel.slack.click(card, button, VIEWER), VIEWER)

    # Long text comes in pieces that may end within a word.
    text = "".join(node["text"] for node in walk(reply["blocks"]) if isinstance(node.get("text"), str))
    for words in (
        "## Cause tree",
        "## Timeline",
        f"{APPROVER}: dismissed",
        "allowed line",
        "cut to fit",
        "files:write",
    ):
        assert words in text
    assert ("tenant's line" in text, live_markup(reply), files_in(channel)) == (False, set(), [])
    assert "no incident nothing" in await channel.ask("postmortem nothing")
    assert "Give the id" in await channel.ask("postmortem")
    assert "may not use" in await channel.ask(f"postmortem {incident_of(card)}", OUTSIDER)

    channel.workspace.scopes.append("files:write")
    channel.slack.faults["files.completeUploadExternal"].append("not_in_channel")
    assert "did not take it as a file: not_in_channel" in await channel.ask(f"postmortem {incident_of(card)}")
    await channel.ask(f"postmortem {incident_of(card)}")
    assert section(files_in(channel)[0][1]["content"], "Cause tree").count("victim-") >= 60


async def test_an_edit_and_a_requested_fix_are_told_as_what_came_before_the_recovery(rig):
    edited, scaled = out_of_memory(rig.api), out_of_memory(rig.api, "cart")
    await rig.start()
    await rig.wait(minutes=1)
    ids = [incident_of(await rig.channel.card(f"{name} runs out of memory")) for name in ("web", "cart")]

    edited.edit(lambda _: edited.container["resources"]["limits"].update(memory="1Gi"))
    await rig.press(await request(rig.channel, "scale deploy/shop/cart 1", leader=rig.leader), "approve")
    for app in (edited, scaled):
        app.roll_out()
    await rig.wait(minutes=20)
    await rig.wait(minutes=1)

    digest = await rig.channel.ask("digest")
    assert "0 open at the start + 2 new − 2 ended = 0 open\nEnded: 0 fixed · 2 after a change" in digest
    assert "Scale" in digest.partition("Approved")[2]
    async with rig.leader.database.read() as tx:
        by_edit, by_request = [as_markdown(await post_mortem.gather(tx, id)) for id in ids]
    assert section(by_edit, "Changes").count("Deployment shop/web") == 1
    assert "256Mi → 1Gi" in section(by_edit, "Changes")
    assert "None was run" in by_edit
    assert "spec.replicas: 2 → 1" in section(by_request, "Fixes")
    assert "| requested | Carla Colleague |" in by_request


async def test_a_repair_to_what_a_workload_uses_counts_as_a_change(rig):
    app, front = out_of_memory(rig.api), service("front", "shop", "web")
    rig.api.put(front)
    await rig.start()
    await rig.wait(minutes=1)
    id = incident_of(await rig.channel.card("web runs out of memory"))

    front["spec"]["ports"] = [{"port": 81}]
    rig.api.put(front)
    app.roll_out()
    await rig.wait(minutes=20)
    await rig.wait(minutes=1)

    assert "1 after a change" in await rig.channel.ask("digest")
    async with rig.leader.database.read() as tx:
        text = as_markdown(await post_mortem.gather(tx, id))
    assert section(text, "Changes").count("Service shop/front") == 1


async def test_who_reads_a_previous_run_s_log_is_the_only_person_in_that_entry(start_leader, channel):
    leader = await start_leader()
    async with leader.database.write() as tx:
        await tx.audit("logs-read", actor=APPROVER, incident="k7m2p9qa", previous=True)
    await leader.idle()

    async with leader.database.read() as tx:
        record = await post_mortem.gather(tx, "k7m2p9qa")
    assert list(record.names) == [APPROVER]
    assert section(as_markdown(record), "People").count("- ") == 1
