"""Holds the bot's audit log and its incidents against what the forge and the receivers got."""

import json
from collections import Counter

from bot.sandbox.receivers import ROUTING_KEY, SECRET
from bot.sandbox.slack.workspace import APPROVER
from tests.support.forge_server import TOKEN

CONNECTED_VIOLATIONS = (
    "pull requests lost",
    "pull requests, branches or commits made twice",
    "writes to the tracked branch",
    "pull requests missing from the bot's log",
    "pages lost",
    "pages sent twice",
    "requests against a receiver's rules",
    "credentials shown",
)


def judge_pull_requests(lane, steps, entries):
    counts, repository = Counter(), lane.forge.repository
    on_main = repository.history(repository.branches["main"])
    verified = {entry["detail"].get("offer") for entry in entries if entry["event"] == "verified"}
    for name, ending in lane.in_git.items():
        pulls = lane.pulls(name)
        done = [step for step in steps if (step["name"], step["outcome"]) == (name, "done")]
        verbs = ["commit", "open", *(["close"] if ending == "closed" else [])]
        commits = {id for pull in pulls for id in repository.history(pull.last_head)} - set(on_main)
        followed = ending == "closed" or any(step["offer"] in verified for step in done)
        counts["pull requests"] += len(pulls)
        counts["pull requests lost"] += ending not in [pull.state for pull in pulls] or not followed
        counts["pull requests, branches or commits made twice"] += len(pulls) > 1 or len(commits) > 1
        counts["pull requests missing from the bot's log"] += [step["verb"] for step in done] != verbs
        counts["writes without an approval"] += any(step["by"] != APPROVER for step in done)
    counts["pull requests, branches or commits made twice"] += len(repository.branches) > len(lane.in_git) + 1
    counts["writes to the tracked branch"] += sum(
        not repository.commits[id].message.startswith(("Seed", "Merge ")) for id in on_main
    )
    return counts


def judge_pages(lane):
    """A repeat under one key or id is no double. A trigger after its resolve opens a second alert, and is."""
    counts = Counter()
    for name in (*lane.widgets, *lane.in_git):
        alerts, notices = lane.alerts(name), lane.notices(name)
        keys = {alert.dedup_key for alert in alerts}
        actions = {event["event_action"] for event in lane.pagerduty.events if event["dedup_key"] in keys}
        acknowledged = name not in lane.owned or ("acknowledge" in actions and "acknowledged" in notices)
        ended = {alert.state for alert in alerts} == {"resolved"} and notices[-1:] == ["resolved"]
        counts["pages"] += len(alerts)
        counts["pages lost"] += not (notices[:1] == ["triggered"] and acknowledged and ended)
        counts["pages sent twice"] += len(alerts) > 1 or len(notices) > len(set(notices))
    counts["harmless repeats to PagerDuty"] += len(lane.pagerduty.events) - len(
        {(event["dedup_key"], event["event_action"]) for event in lane.pagerduty.events}
    )
    counts["harmless repeats of a webhook"] += len(lane.webhook.events) - len(lane.webhook.messages)
    counts["requests against a receiver's rules"] += len(lane.pagerduty.refusals + lane.webhook.refusals)
    return counts


def judge_secrecy(lane, entries):
    shown = json.dumps([entries, lane.slack.workspace.messages, *(bot.output() for bot in lane.bots)])
    return {
        "credentials shown": sum(it in shown for it in (TOKEN, ROUTING_KEY, SECRET.removeprefix("whsec_")))
    }
