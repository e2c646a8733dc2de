"""What the buttons do. Each returns a private reply, or nothing when the card itself shows the result."""

from collections.abc import Awaitable, Callable, Mapping

from bot.incidents import handling
from bot.model.words import parse_duration
from bot.remediation import policy
from bot.remediation.approval import NOT_AN_APPROVER
from bot.remediation.runner import Runner
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.card_controls import SNOOZES
from bot.slack.details import details_blocks, details_view
from bot.slack.disputing import Disputing
from bot.slack.interactions import ALREADY_OVER, NOT_FOR_YOU, NOT_ON_RECORD, Button, Click
from bot.slack.linked_history import load_history
from bot.slack.owning import Owning
from bot.slack.parsing import Misuse
from bot.slack.people import People
from bot.slack.posting import Posting
from bot.store import incidents, offers
from bot.store.database import Database
from bot.store.incidents import Incident

_QUIETING = ("dismiss", "snooze", "reopen")  # for approvers, whose refusal is audited


class Clicks:
    def __init__(
        self,
        database: Database,
        api: SlackApi,
        settings: Settings,
        people: People,
        buttons: Mapping[str, Button],
        runner: Runner,
    ) -> None:
        self._database = database
        self._api = api
        self._settings = settings
        self._people = people
        self._buttons = buttons
        self._runner = runner
        owning, disputing = Owning(database, api, people), Disputing(database, api)
        self._on_incident: dict[str, Callable[[Click, Incident], Awaitable[Message | None]]] = {
            **dict.fromkeys(_QUIETING, self._quiet),
            "details": self._details,
            "show": Posting(database, api, settings).post,
            "own": owning.take,
            "take-over": owning.take,
            "release": owning.release,
            "hand-over": owning.ask_to_whom,
            "hand-over-to": owning.hand_over,
            "dispute": disputing.ask_why,
            "dispute-reason": disputing.record,
        }

    async def answer(self, click: Click) -> Message | None:
        if click.action in ("approve", "undo"):
            return await self._approve(click)
        if click.action == "goto":  # a link; Slack has opened it
            return None
        if click.action not in _QUIETING and not await self._people.may_view(click.person):
            return b.reply(NOT_FOR_YOU)
        if button := self._buttons.get(click.action):
            try:
                return await button(click)
            except Misuse as misuse:
                return b.reply(str(misuse))
        async with self._database.read() as tx:
            incident = await incidents.surviving(tx, click.value.partition(":")[0])
        if incident is None:
            return b.reply(NOT_ON_RECORD)
        handle = self._on_incident.get(click.action)
        return await handle(click, incident) if handle else None

    async def _approve(self, click: Click) -> Message | None:
        async with self._database.read() as tx:
            offer = await offers.get(tx, click.value)
        if offer is None:
            return b.reply(NOT_ON_RECORD)
        user = await self._people.identify(click.person, policy.for_offer(self._settings, offer))
        claimed = await self._runner.approve(offer.id, user)
        return b.reply(claimed.reply) if claimed.reply else None

    async def _quiet(self, click: Click, incident: Incident) -> Message | None:
        entitled = policy.for_incident(self._settings, incident.cluster, incident.tree.root.subject)
        if not await self._people.is_among(click.person, entitled):
            return await self._deny(click, incident.cluster, incident.id)
        if incident.state != "open":
            return b.reply(ALREADY_OVER)
        who, choice = click.person.id, click.value.partition(":")[2]
        async with self._database.write() as tx:
            if click.action == "dismiss":
                await handling.dismiss(tx, incident, who)
            elif click.action == "reopen":
                await handling.reopen(tx, incident, who)
            elif choice in SNOOZES:
                until = None if choice == "change" else tx.now + parse_duration(choice)
                await handling.snooze(tx, incident, who, until)
        return None

    async def _details(self, click: Click, incident: Incident) -> Message | None:
        async with self._database.read() as tx:
            history = await load_history(tx, incident.id, self._api.identity.url)
        if history is None:
            return b.reply(NOT_ON_RECORD)
        try:
            await self._api.call(
                "views.open",
                trigger_id=click.trigger,
                view=details_view(history, self._settings, click.channel),
            )
        except SlackError:
            return Message(b.escaped(incident.title), b.cut_to_fit(details_blocks(history, self._settings)))
        return None

    async def _deny(self, click: Click, cluster: str, incident: str) -> Message:
        person = click.person
        async with self._database.write() as tx:
            about = {"team": person.team, "action": click.action}
            await tx.audit("denied", cluster=cluster, incident=incident, actor=person.id, **about)
        return b.reply(NOT_AN_APPROVER)
