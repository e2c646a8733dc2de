"""Learns the names of the people in the audit log, so that a post-mortem has them even without Slack."""

import asyncio
from collections.abc import Iterable
from functools import partial

import structlog

from bot.incidents.post_mortem import people_in
from bot.model.words import shorten
from bot.settings.values import is_slack_user
from bot.slack.api import SlackApi, SlackError
from bot.store import audit, names
from bot.store.database import Database, Tx

log = structlog.get_logger()


async def learn_names(database: Database, api: SlackApi, ids: Iterable[str]) -> set[str]:
    """Returns those that Slack has answered for. The scope users:read is optional."""
    answered = set()
    for id in filter(is_slack_user, ids):
        try:
            profile = (await api.call("users.info", as_form=True, user=id))["user"].get("profile") or {}
        except SlackError as error:
            if error.code != "user_not_found":
                log.info("people's names cannot be looked up, so their ids stand in", reason=error.code)
                break
            profile = {}
        if name := profile.get("real_name") or profile.get("display_name"):
            await database.write_eventually(partial(names.remember, id=id, name=shorten(name, 80)))
        answered.add(id)
    return answered


async def keep_learning_names(database: Database, api: SlackApi) -> None:
    """Those who acted earlier and have no name yet, and then each person the first time that they act."""
    wake, answered, wanted = asyncio.Event(), set[str](), set[str]()

    def notice(tx: Tx) -> None:
        by_people = [entry for entry in tx.entries if is_slack_user(entry.actor)]
        if new := people_in(by_people) - answered:
            wanted.update(new)
            wake.set()

    with database.on_commit(notice):
        earlier = set(await database.read_eventually(audit.actors))
        wanted.update(earlier - (await database.read_eventually(names.known)).keys())
        while True:
            answered.update(await learn_names(database, api, sorted(wanted - answered)))
            await database.clock.wait(wake, None)
