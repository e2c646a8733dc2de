"""`/svcat pause` and `resume`. Stopping fixes is safe in any approver's hands; allowing them reaches across teams."""

from bot.model.words import shorten
from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.interactions import Button, Command, Typed
from bot.slack.people import People
from bot.slack.refusing import refuse
from bot.store import facts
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
            await facts.put(tx, facts.PAUSED_BY, typed.person.id)
            await tx.audit("paused", actor=typed.person.id, reason=shorten(typed.text, 200))
            return b.reply(
                "⏸ All fixes are paused; one that is running stops before its next step. /svcat resume lifts this."
            )

    async def resume(self, typed: Typed) -> Message:
        if not await self._people.is_among(typed.person, policy.for_everything(self._settings)):
            return await refuse(self._database, typed.person, "resume")
        async with self._database.write() as tx:
            if not await facts.get(tx, facts.PAUSED_BY):
                return b.reply("Fixes were not paused from Slack.")
            await facts.put(tx, facts.PAUSED_BY, None)
            await tx.audit("resumed", actor=typed.person.id)
            return b.reply("▶️ The pause is lifted.")
