"""Incidents as rows of a list: what and where, who has it, and the way to its card."""

from collections.abc import Sequence

from bot.incidents import pausing
from bot.model.words import shorten
from bot.notify.muting import Muting
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.linked_history import SEVERITY_MARKS, card_for, permalink
from bot.store import incidents, offers, silences
from bot.store.database import Tx
from bot.store.incidents import Headline


class IncidentRows:
    def __init__(self, api: SlackApi, settings: Settings, muting: Muting) -> None:
        self._api = api
        self._settings = settings
        self._muting = muting

    async def blocks(self, tx: Tx, headlines: Sequence[Headline]) -> list[Block]:
        awaiting, active = await offers.incidents_awaiting_approval(tx), await silences.active(tx)
        fix = "fix paused" if await pausing.current(tx, self._settings) else "fix ready"
        blocks = []
        for headline in headlines:
            incident = await incidents.get(tx, headline.id)
            quiet_until = incident and self._muting.quiet_until(incident, active, tx.now)
            facts = [
                b.ago(headline.since, "began ").markup,
                fix if headline.id in awaiting else "",
                *_handling(headline),
                b.when(quiet_until, "silenced until ").markup if quiet_until else "",
                headline.id,
            ]
            blocks += [await self._title(tx, headline), b.context(b.mrkdwn(" · ".join(filter(None, facts))))]
        return blocks

    async def _title(self, tx: Tx, incident: Headline) -> Block:
        url = permalink(self._api.identity.url, await card_for(tx, incident.id))
        button = (
            b.button("Go to card", "goto", incident.id, url=url)
            if url
            else b.button("Post card", "show", incident.id)
        )
        words = f"{shorten(incident.cluster, 30)} · {shorten(incident.title, 130)}"
        return b.section(b.plain(f"{SEVERITY_MARKS[incident.severity]} {words}", 300), button)


def _handling(incident: Headline) -> list[str]:
    """In mrkdwn."""
    facts = [f"{b.mention(incident.owner)} is on it"] if incident.owner else []
    if incident.dismissed_by:
        facts.append(f"dismissed by {b.mention(incident.dismissed_by)}")
    elif incident.snoozed_by:
        until = (
            b.when(incident.snoozed_until, "until ").markup if incident.snoozed_until else "until it changes"
        )
        facts.append(f"snoozed by {b.mention(incident.snoozed_by)} {until}")
    return facts
