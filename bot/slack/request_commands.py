"""`/svcat restart`, `scale`, `rollback`, `cordon` and `uncordon`. Asking only makes an offer."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import Struct

from bot.diagnosis.monitor import Monitor
from bot.diagnosis.remedies import NoFix
from bot.model.diffs import plan_lines
from bot.model.kinds import DAEMON_SET, DEPLOYMENT, NODE, POD, STATEFUL_SET, Kind
from bot.model.offers import Offer
from bot.model.refs import Ref
from bot.model.requests import Request
from bot.remediation import lifecycle, policy, requesting
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi, SlackError
from bot.slack.blocks import Message
from bot.slack.details import offer_details
from bot.slack.interactions import NOT_ON_RECORD, Button, Click, Command, Typed
from bot.slack.linked_history import card_for, permalink
from bot.slack.naming import one_object
from bot.slack.parsing import Misuse
from bot.slack.people import People
from bot.slack.request_cards import DETAILS, DISMISS
from bot.slack.request_notices import channels_for
from bot.store import offers, requests
from bot.store.database import Database, Tx

_MOST_REPLICAS = 5000
_MOST_SHOWN = 6000  # characters of steps; a card has a button only with all of them
_NUMBER = re.compile(r"(?<=\s)(?:to\s+|--replicas[=\s])?([0-9]{1,9})(?=\s|$)")
_WORKLOADS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)


class _Action(Struct, frozen=True):
    usage: str
    about: str
    kinds: tuple[Kind[Any], ...]

    @property
    def fix(self) -> str:
        return f"request-{self.usage.split()[0]}"


_ACTIONS = (
    _Action("restart OBJECT", "ask to replace its pods, one at a time", (*_WORKLOADS, POD)),
    _Action("scale OBJECT N", "ask for N replicas", (DEPLOYMENT, STATEFUL_SET)),
    _Action("rollback OBJECT", "ask for its previous revision", _WORKLOADS),
    _Action("cordon NODE", "ask to keep new pods off a node", (NODE,)),
    _Action("uncordon NODE", "ask to let pods onto it again", (NODE,)),
)


class RequestCommands:
    def __init__(
        self,
        database: Database,
        api: SlackApi,
        settings: Settings,
        people: People,
        monitors: Mapping[str, Monitor],
    ) -> None:
        self._database = database
        self._api = api
        self._settings = settings
        self._people = people
        self._monitors = monitors
        self.commands = [Command(each.usage, each.about, partial(self._ask, each)) for each in _ACTIONS]
        self.buttons: dict[str, Button] = {DISMISS: self._dismiss, DETAILS: self._details}

    async def _ask(self, action: _Action, typed: Typed) -> Message:
        if not self._settings.enables(action.fix):
            raise Misuse(
                f"This command is off. To switch it on, add {action.fix} to the setting `fixes` "
                "(the chart's config.fixes, which also grants its rights)."
            )
        name, number = _arguments(action, typed.text)
        monitor, subject = one_object(self._monitors, name, action.kinds)
        try:
            return await self._request(monitor, action.fix, subject, Request(typed.person.id, number))
        except NoFix as refusal:
            async with self._database.write() as tx:
                about = {"fix": action.fix, "subject": subject.slashed, "reason": str(refusal)}
                await tx.audit("request-declined", cluster=monitor.name, actor=typed.person.id, **about)
            return Message(b.escaped(str(refusal), 1000), [b.rich(b.line(str(refusal)))])

    async def _request(self, monitor: Monitor, fix: str, subject: Ref, request: Request) -> Message:
        async with self._database.read() as tx:
            if running := await requesting.at_work(tx, monitor.name, fix, subject, request.number):
                return await self._pointer(tx, running, "That is already under way")
        proposal = await requesting.prepare(
            self._settings, monitor, self._database.clock, fix, subject, request
        )
        if len("\n".join(plan_lines([proposal.plan]))) > _MOST_SHOWN:
            raise NoFix(f"“{proposal.plan.title}” changes more than a card can show, so it is not offered.")
        async with self._database.write() as tx:
            made = await requesting.record(tx, monitor, proposal, request.by)
            if isinstance(made, Offer):
                return await self._pointer(tx, made, "That has been asked for, and is waiting for approval")
            offer = await offers.get(tx, made.offer)
            if offer is None or not policy.for_offer(self._settings, offer):
                raise NoFix(
                    f"Nobody may approve {fix} for {subject}. Name someone in the setting `approvers`."
                )
        where = " and ".join(map(_channel, channels_for(self._settings, made)))
        words = f"Your request is on its way to {where}. Nothing runs until an approver presses Approve."
        return Message(words, [b.rich(b.line(b.bold(made.title))), b.section(b.mrkdwn(words))])

    async def _pointer(self, tx: Tx, offer: Offer, words: str) -> Message:
        card = await card_for(tx, offer.incident)
        link = b.link(permalink(self._api.identity.url, card), offer.title)
        return Message(b.escaped(f"{words}: {offer.title}"), [b.rich(b.line(f"{words}: ", link))])

    async def _dismiss(self, click: Click) -> Message | None:
        offer, person = await self._asked(click), click.person
        entitled = [offer.request.by] if offer.request else []
        allowed = await self._people.is_among(person, [*entitled, *policy.for_offer(self._settings, offer)])
        async with self._database.write() as tx:
            if not allowed:
                await lifecycle.audit(
                    tx, offer, "denied", actor=person.id, team=person.team, action="dismiss"
                )
                return b.reply(
                    "Only who asked, or an approver, may dismiss this. The attempt is in the audit log."
                )
            stored = await offers.get(tx, offer.id)
            if stored is None or stored.state != "offered":
                return b.reply("This request is no longer waiting; the card shows what became of it.")
            await lifecycle.close_request(tx, stored, "dismissed", person.id)
        return None

    async def _details(self, click: Click) -> Message | None:
        offer = await self._asked(click)
        blocks = b.cut_to_fit(
            [*offer_details(offer, self._settings), *b.labelled("Notes", offer.plans[0].notes)][1:]
        )
        view = {"type": "modal", "title": b.plain(offer.incident, 24), "blocks": blocks}
        try:
            await self._api.call("views.open", trigger_id=click.trigger, view=view)
        except SlackError:
            return Message(b.escaped(offer.title), blocks)
        return None

    async def _asked(self, click: Click) -> Offer:
        async with self._database.read() as tx:
            offer = await requests.get(tx, click.value)
        if offer is None:
            raise Misuse(NOT_ON_RECORD)
        return offer


def _arguments(action: _Action, text: str) -> tuple[str, int]:
    """The object's name, and the number if the action takes one."""
    usage = f"Write /svcat {action.usage}."
    if not text:
        raise Misuse(f"Say which {'node' if NODE in action.kinds else 'workload'}. {usage}")
    if not action.usage.endswith(" N"):
        return text, 0
    numbers = [each for each in _NUMBER.finditer(text) if not _is_option_value(text, each.start())]
    if len(numbers) != 1:
        raise Misuse(f"Say how many replicas, as one whole number from 0 up. {usage}")
    found = numbers[0]
    if int(found[1]) > _MOST_REPLICAS:
        raise Misuse(f"{found[1]} is more than the {_MOST_REPLICAS} replicas that the bot will ask for.")
    return f"{text[: found.start()].strip()}{text[found.end() :]}", int(found[1])


def _is_option_value(text: str, position: int) -> bool:
    """A namespace can be called 42."""
    before = text[:position].split()[-1]
    return before.startswith("-") and "=" not in before


def _channel(channel: str) -> str:
    return f"<#{channel}>" if re.fullmatch(r"[CG][A-Z0-9_]+", channel) else b.escaped(channel)
