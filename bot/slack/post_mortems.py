"""`/svcat postmortem`, and its button."""

import json

from bot.incidents import post_mortem
from bot.incidents.post_mortem import PostMortem
from bot.incidents.post_mortem_text import as_markdown, sections
from bot.model.words import shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.interactions import Button, Click, Command, Typed
from bot.slack.linked_history import card_for, permalink
from bot.slack.names import learn_names
from bot.slack.parsing import Misuse, first_word
from bot.slack.people import Person
from bot.store import audit, incidents
from bot.store.database import Database

_ROOM = 8000  # of a message's characters, for the text itself
_CUT = "[…]"


class PostMortems:
    def __init__(self, database: Database, api: SlackApi, settings: Settings) -> None:
        self._database = database
        self._api = api
        self._settings = settings
        self.commands = [
            Command(
                "postmortem <incident>", "its causes, changes, fixes and timeline, in Markdown", self._typed
            )
        ]
        self.buttons: dict[str, Button] = {"postmortem": self._clicked}

    async def _typed(self, typed: Typed) -> Message:
        return await self._answer(typed.person, first_word(typed.text)[0], typed.channel)

    async def _clicked(self, click: Click) -> Message:
        return await self._answer(click.person, click.value, click.channel)

    async def _answer(self, person: Person, id: str, channel: str) -> Message:
        record = await self._gather(id)
        async with self._database.write() as tx:
            card = await card_for(tx, id, channel)
            await tx.audit("post-mortem", actor=person.id, target=id)
        # A file is public, so it goes only where the incident is already told, or to the bot's own channel.
        if card and card.ts:
            channel, thread = card.channel_id, card.ts
        elif channel == self._settings.slack.channel:
            thread = ""
        else:
            return self._as_text(record, "It has no card, in whose thread a file would go.")
        text = as_markdown(record, self._settings.shows_logs_of) + "\n"
        try:
            await self._api.upload(
                f"postmortem-{id}.md", f"Post-mortem of incident {id}", text, channel, thread
            )
        except SlackError as error:
            if error.code == "missing_scope":
                return self._as_text(record, "With the scope files:write it would come as a file.")
            return self._as_text(record, f"Slack did not take it as a file: {error}")
        where = (
            b.link(permalink(self._api.identity.url, card), "the card's thread") if thread else "this channel"
        )
        return b.reply(f"📄 The post-mortem of {id} is in ", where, ".")

    async def _gather(self, id: str) -> PostMortem:
        async with self._database.read() as tx:
            incident = await incidents.get(tx, id)
            if not id or not (incident or await audit.latest(tx, id, 1)):
                known = f"There is no incident {shorten(id, 60)} on record. " if id else ""
                raise Misuse(f"{known}Give the id at the foot of its card: /svcat postmortem k7m2p9qa")
            entries = await audit.of_incidents(tx, await incidents.family(tx, id))
        await learn_names(self._database, self._api, sorted(post_mortem.people_in(entries)))
        async with self._database.read() as tx:
            return await post_mortem.gather(tx, id)

    def _as_text(self, record: PostMortem, why: str) -> Message:
        whole = ["\n".join(lines).strip() for lines in sections(record, self._settings.shows_logs_of)]
        shown = _fitted(whole)
        command = f"svcat-bot audit export --incident {record.id} -o markdown"
        rest = f"It is cut to fit. For all of it: {command}" if shown != whole else ""
        blocks = [b.rich(b.preformatted(["\n\n".join(shown)])), b.context(why, rest)]
        return Message(b.escaped(f"Post-mortem of incident {record.id}"), blocks)


def _fitted(parts: list[str]) -> list[str]:
    """The longest parts lose their last lines, so that every part is there."""
    room, fitted = _ROOM, list(parts)
    for done, number in enumerate(sorted(range(len(parts)), key=lambda each: _size(parts[each]))):
        share = room // (len(parts) - done)
        if _size(parts[number]) > share:
            kept, used = [], _size(_CUT)
            for line in parts[number].split("\n"):
                used += _size(line)
                if used > share:
                    break
                kept.append(line)
            fitted[number] = "\n".join([*kept, _CUT])
        room -= _size(fitted[number])
    return fitted


def _size(text: str) -> int:
    return len(json.dumps(b.literal(text, _ROOM + 1)))
