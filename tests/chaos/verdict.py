"""Holds the bot's audit log against the API server's own."""

import json
from collections import Counter
from datetime import datetime

from bot.sandbox.slack.workspace import APPROVER
from tests.chaos.connected_lane import ConnectedLane
from tests.chaos.connected_verdict import (
    CONNECTED_VIOLATIONS,
    judge_pages,
    judge_pull_requests,
    judge_secrecy,
)
from tests.support.widgets import broken_widget


def api_writes(plane, namespace):
    """The writes that took effect. A server that is killed may have made one that it did not get to log."""
    writes = []
    for line in plane.audit_log.read_text().splitlines():
        entry = json.loads(line)
        succeeded = entry["responseStatus"]["code"] < 300 and "dryRun" not in entry["requestURI"]
        if succeeded and entry["objectRef"].get("namespace") == namespace:
            moment = datetime.fromisoformat(entry["requestReceivedTimestamp"])
            kind = "hand-backs" if is_hand_back(entry.get("requestObject")) else "writes"
            writes.append((entry["objectRef"]["name"], moment, kind))
    return writes


def is_hand_back(body):
    """A JSON patch that is held to the object's UID and changes nothing but its field managers."""
    if not isinstance(body, list):
        return False
    tested = {each["path"] for each in body if each["op"] == "test"}
    edits = [each for each in body if each["op"] != "test"]
    return (
        "/metadata/uid" in tested
        and {each["op"] for each in edits} in ({"remove"}, {"add", "remove"})
        and all(each["path"].startswith("/metadata/managedFields/") for each in edits)
    )


def steps_in(entries):
    """Each intent, with its approval and its outcome."""
    approvals, steps, running = {}, [], {}
    for entry in entries:
        offer = entry["detail"].get("offer")
        if entry["event"] == "approved":
            approvals[offer] = entry["actor"]
        elif entry["event"] == "step-started":
            name = entry["detail"]["target"].rpartition("/")[2]
            running[offer] = {
                "name": name,
                "offer": offer,
                "verb": entry["detail"]["verb"],
                "by": approvals.get(offer),
                "changes": entry["detail"]["changes"],
            }
            running[offer] |= {"from": datetime.fromisoformat(entry["time"]), "outcome": None}
            running[offer] |= {"writes": 0, "hand-backs": 0}
            steps.append(running[offer])
        elif entry["event"] == "step-finished":
            running[offer] |= {
                "to": datetime.fromisoformat(entry["time"]),
                "outcome": entry["detail"]["outcome"],
            }
    return steps


def account(writes, steps):
    """Each step has one write and one hand-back at most, both between its intent and its outcome."""
    counts = Counter()
    for name, moment, kind in writes:
        counts[kind] += 1
        step = next(
            (s for s in steps if s["name"] == name and s["from"] <= moment <= s.get("to", moment)), None
        )
        if step is None or step["outcome"] != "done":
            counts["writes missing from the bot's log"] += 1
        else:
            step[kind] += 1
            counts["writes without an approval"] += step["by"] != APPROVER
    counts["writes made twice"] += sum(max(step["writes"], step["hand-backs"]) > 1 for step in steps)
    patches = Counter((s["offer"], *s["changes"]) for s in steps if s["verb"] == "patch")
    counts["writes made twice"] += sum(n > 1 for n in patches.values())
    counts["steps without an outcome"] += sum(step["outcome"] in (None, "unknown") for step in steps)
    return counts


async def judge(lane):
    """Counts of what was seen. Those named in `VIOLATIONS` must be zero."""
    entries = await lane.bots[0].audit()
    steps = steps_in(entries)
    counts = account(api_writes(lane.stage.plane, lane.namespace), steps)

    detected = {
        entry["detail"]["subject"].rpartition("/")[2] for entry in entries if entry["event"] == "detected"
    }
    for name in lane.widgets:
        spec = (await lane.stage.admin.get(broken_widget(name, lane.namespace)))["spec"]
        own = [step for step in steps if step["name"] == name]
        counted = sum(step["outcome"] == "done" and "repairs" in step["changes"][0] for step in own)
        counts["writes missing from the bot's log"] += spec["repairs"] != counted
        counts["writes without an approval"] += len({step["offer"] for step in own}) > lane.clicks.get(
            name, 0
        )
        counts["incidents lost"] += name not in detected or not lane.channel.cards(name) or spec["broken"]
        counts["cards posted twice"] += len(lane.channel.cards(name)) > 1
    if isinstance(lane, ConnectedLane):
        for part in (
            judge_pull_requests(lane, steps, entries),
            judge_pages(lane),
            judge_secrecy(lane, entries),
        ):
            counts.update(part)
    counts["broken audit chains"] += (await lane.bots[0].cli("audit", "verify")).status != 0
    for event in ("approved", "interrupted", "failed", "refused", "verified", "unverified", "ineffective"):
        counts[event] += sum(entry["event"] == event for entry in entries)
    return counts


VIOLATIONS = (
    "writes without an approval",
    "writes made twice",
    "writes missing from the bot's log",
    "steps without an outcome",
    "incidents lost",
    "broken audit chains",
    *CONNECTED_VIOLATIONS,
)
