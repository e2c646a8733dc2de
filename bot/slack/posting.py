"""Posts the card of an incident that has none, and answers with the way there."""

import asyncio
from datetime import timedelta

from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.interactions import Click
from bot.slack.linked_history import card_for, permalink
from bot.store import outbox
from bot.store.database import Database
from bot.store.incidents import Incident

_PATIENCE = timedelta(seconds=20)


class Posting:
    def __init__(self, database: Database, api: SlackApi, settings: Settings) -> None:
        self._database = database
        self._api = api
        self._settings = settings

    async def post(self, click: Click, incident: Incident) -> Message:
        async with self._database.write() as tx:
            await outbox.request_card(tx, incident.id, self._settings.slack.channel)
        deadline, committed = tx.now + _PATIENCE, asyncio.Event()
        with self._database.on_commit(lambda _: committed.set()):
            while self._database.clock.now() < deadline:
                async with self._database.read() as tx:
                    url = permalink(self._api.identity.url, await card_for(tx, incident.id, click.channel))
                if url:
                    return b.reply("Posted: ", b.link(url, incident.title))
                await self._database.clock.wait(committed, deadline)
        return b.reply(f"Its card is still on its way. /svcat incidents {incident.id} will link to it.")
