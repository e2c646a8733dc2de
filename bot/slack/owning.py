"""Taking an incident on, taking it over, handing it to someone, and letting it go."""

from bot.incidents import handling
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.forms import ask
from bot.slack.interactions import ALREADY_OVER, Click
from bot.slack.people import People
from bot.store import incidents
from bot.store.database import Database
from bot.store.incidents import Incident


class Owning:
    def __init__(self, database: Database, api: SlackApi, people: People) -> None:
        self._database = database
        self._api = api
        self._people = people

    async def take(self, click: Click, incident: Incident) -> Message | None:
        return await self._give(click, incident.id, click.person.id)

    async def release(self, click: Click, incident: Incident) -> Message | None:
        return await self._give(click, incident.id, "")

    async def ask_to_whom(self, click: Click, incident: Incident) -> Message | None:
        if incident.state != "open":
            return b.reply(ALREADY_OVER)
        picker = {"type": "users_select", "action_id": "owner", "placeholder": b.plain("Choose a person", 75)}
        field = {"type": "input", "label": b.plain("Who takes it?", 75), "element": picker}
        return await ask(self._api, click, incident, "hand-over-to", ("Hand over", "Hand over"), field)

    async def hand_over(self, click: Click, incident: Incident) -> Message | None:
        heir = await self._people.picked(click.entered)
        if heir.id in ("", self._api.identity.user) or not await self._people.may_view(heir):
            return b.reply("Choose a person who may use this bot. Nothing was changed.")
        return await self._give(click, incident.id, heir.id)

    async def _give(self, click: Click, id: str, owner: str) -> Message | None:
        async with self._database.write() as tx:
            incident = await incidents.get(tx, id)  # afresh, as two people may press at once
            if incident is None or incident.state != "open":
                return b.reply(ALREADY_OVER)
            if incident.owner == owner:
                return b.reply(b.person(owner) if owner else "Nobody", " has it already.")
            await handling.change_owner(tx, incident, click.person.id, owner)
        return None
