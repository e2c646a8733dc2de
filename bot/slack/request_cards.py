"""A request's card: who asks for what, what the button will do, and how it went."""

from collections.abc import Sequence

from bot.incidents import pausing
from bot.incidents.pausing import Pause
from bot.model.offers import Offer
from bot.model.requests import LIFE, Request
from bot.model.words import shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Block, Message
from bot.slack.fix_blocks import approve_button, run_blocks, steps_blocks, undo_buttons
from bot.slack.pause_blocks import pause_blocks
from bot.slack.request_wording import OUTCOMES
from bot.store import offers, requests
from bot.store.database import Tx

DISMISS, DETAILS = "dismiss-request", "details-request"
_STATES = {
    "offered": ("🙋", "Requested"),
    "running": ("⏳", "Running"),
    "verifying": ("⏳", "Checking"),
    "holding": ("👀", "Holding so far"),
    "fixed": ("✅", "Done"),
    "ineffective": ("⚠️", "Did not work out"),
    "unverified": ("❔", "Unverified"),
    "refused": ("🛑", "Nothing ran"),
    "failed": ("⛔", "Stopped"),
    "interrupted": ("⛔", "Interrupted"),
    "undone": ("↩️", "Undone"),
}


async def request_messages(tx: Tx, id: str, settings: Settings) -> list[Message]:
    """The card, then one without buttons in case Slack rejects it."""
    asked = await requests.get(tx, id)
    if asked is None or asked.request is None:
        return []
    undos = [offer for offer in await offers.of_incident(tx, id) if offer.undoes]
    pause = await pausing.current(tx, settings)
    headline = _headline(asked, asked.request)
    text = b.escaped(headline)
    blocks = [b.header(headline), *_body(asked, asked.request, undos, settings, pause)]
    return [Message(text, blocks), Message(text, [b.section(b.plain(headline, 400))])]


def _headline(asked: Offer, request: Request) -> str:
    mark, state = ("⚪", request.closed.capitalize()) if request.closed else _STATES[asked.state]
    return f"{mark} {state} · {shorten(asked.cluster, 40)} · {asked.title}"


def _body(
    asked: Offer, request: Request, undos: Sequence[Offer], settings: Settings, pause: Pause | None
) -> list[Block]:
    details = b.button("Details", DETAILS, asked.incident)
    who = ("Requested by ", b.person(request.by), ". ")
    footer = f"{asked.fix} · {asked.incident}"
    if request.closed:
        return [b.rich(b.line(*who, *_closing(request))), b.context(footer)]
    if asked.state == "offered":
        approve = [] if pause else [approve_button(asked)]
        return [
            b.rich(b.line(*who, "It needs an approval.")),
            *steps_blocks(asked, settings),
            *pause_blocks(pause),
            b.actions(*approve, b.button("Dismiss", DISMISS, asked.incident), details),
            b.context(footer, b.when(asked.created_at + LIFE, "expires ")),
        ]
    tried = [undo for undo in undos if undo.approved_at][-1:]
    runs = tried if asked.state == "undone" else [asked, *tried]
    waiting = [undo for undo in undos if undo.state == "offered"]
    return [
        b.rich(b.line(*who)),
        *(block for run in runs for block in run_blocks(run, 600, OUTCOMES)),
        b.actions(*undo_buttons(waiting), details),
        b.context(footer),
    ]


def _closing(request: Request) -> tuple[b.Span, ...]:
    if request.closed == "expired":
        return ("Nobody approved it in time, so nothing ran. Ask again if it is still wanted.",)
    how = "Dismissed by " if request.closed == "dismissed" else "Replaced by a newer request from "
    return how, b.person(request.closed_by), ". Nothing ran."
