"""`/svcat pause` and `resume`. Stopping fixes is safe in any approver's hands; allowing them reaches across teams."""

from bot.incidents import pausing
from bot.model.masking import mask
from bot.model.words import shorten
from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.interactions import Button, Command, Typed
from bot.slack.people import People
from bot.slack.refusing import refuse
from bot.store.database import Database


class PauseCommands:
    def __init__(self, database: Database, settings: Settings, people: People) -> None:
        self._database = database
        self._settings = settings
        self._people = people
        self.buttons: dict[str, Button] = {}
        self.commands = [
            Command("pause [reason]", "stop all fixes", self.pause, for_viewers=False),
            Command("resume", "allow them again", self.resume, for_viewers=False),
        ]

    async def pause(self, typed: Typed) -> Message:
        if not await self._people.is_among(typed.person, policy.for_anything(self._settings)):
            return await refuse(self._database, typed.person, "pause")
        async with self._database.write() as tx:
            if (pause := await pausing.current(tx, self._settings)) and pause.by:
                return b.reply("Fixes are already paused, by ", b.person(pause.by), ".")
            await pausing.pause(tx, typed.person.id, shorten(mask(typed.text), 200))
            return b.reply(
                "⏸ All fixes are paused; one that is running stops before its next step. /svcat resume lifts this."
            )

    async def resume(self, typed: Typed) -> Message:
        if not await self._people.is_among(typed.person, policy.for_everything(self._settings)):
            return await refuse(self._database, typed.person, "resume")
        async with self._database.write() as tx:
            if not (pause := await pausing.current(tx, self._settings)) or not pause.by:
                return b.reply("Fixes were not paused from Slack.")
            await pausing.resume(tx, self._settings, typed.person.id)
        still = " The settings still pause all fixes." if self._settings.paused else ""
        return b.reply(f"▶️ The pause is lifted.{still}")
