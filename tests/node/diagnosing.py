"""`svcat-bot diagnose` on the live cluster, for faults whose holds are too long to sit out."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.bot import svcat_bot

PAST_THE_HOLDS = timedelta(minutes=11)


async def alerts_once_held(node):
    later = (datetime.now(UTC) + PAST_THE_HOLDS).strftime("%Y-%m-%dT%H:%M:%SZ")
    ran = await svcat_bot("diagnose", "--kubeconfig", node.plane.bot_kubeconfig, "--now", later, "-o", "json")
    assert ran.status in (0, 1), ran.err
    return [incident for incident in json.loads(ran.out)["incidents"] if incident["severity"] != "info"]


def reference(finding):
    return "/".join(filter(None, finding["subject"].values()))


def members(incident):
    return {reference(finding) for finding in (incident, *incident["effects"])}


def touching(alerts, namespace):
    return [incident for incident in alerts if any(f"/{namespace}/" in each for each in members(incident))]
