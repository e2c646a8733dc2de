"""Saying that a diagnosis is wrong."""

import shlex

from bot.incidents import handling
from bot.model.masking import mask
from bot.model.words import shorten
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.forms import ask
from bot.slack.interactions import Click
from bot.store.database import Database
from bot.store.incidents import Incident

_LONGEST_REASON = 500
_MOST_NAMESPACES = 5


class Disputing:
    def __init__(self, database: Database, api: SlackApi) -> None:
        self._database = database
        self._api = api

    async def ask_why(self, click: Click, incident: Incident) -> Message | None:
        box = {"type": "plain_text_input", "action_id": "reason", "multiline": True}
        field = {
            "type": "input",
            "optional": True,
            "label": b.plain("What is really wrong?", 75),
            "hint": b.plain("This shows on the card and goes into the audit log.", 150),
            "element": {**box, "max_length": _LONGEST_REASON},
        }
        return await ask(self._api, click, incident, "dispute-reason", ("Wrong diagnosis", "Record"), field)

    async def record(self, click: Click, incident: Incident) -> Message:
        reason = shorten(" ".join(mask(click.entered).split()), _LONGEST_REASON)
        async with self._database.write() as tx:
            is_new = await handling.dispute(tx, incident, click.person.id, reason)
        return b.reply(
            "Recorded." if is_new else "You have already said so.",
            " While the fault lasts, ",
            b.code(_capture_command(incident)),
            " saves a masked case that a playbook's author can replay.",
        )


def _capture_command(incident: Incident) -> str:
    homes = sorted({symptom.finding.subject.home for symptom in incident.tree.symptoms})
    is_narrow = all(homes) and len(homes) <= _MOST_NAMESPACES
    narrowed = [word for home in homes for word in ("-n", home)] if is_narrow else []
    return shlex.join(["svcat-bot", "capture", *narrowed, "-o", f"{incident.id}.yaml"])
