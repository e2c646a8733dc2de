"""The answer to a command from someone who may not give it."""

from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.people import Person
from bot.store.database import Database


async def refuse(database: Database, person: Person, command: str) -> Message:
    async with database.write() as tx:
        await tx.audit("denied", actor=person.id, team=person.team, action=command)
    return b.reply(f"You are not an approver for /svcat {command}, so nothing was changed.")
