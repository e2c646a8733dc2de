"""What a card offers, or advises."""

from bot.model.findings import Finding
from bot.model.offers import Offer
from bot.model.words import listing, shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.card_room import Room
from bot.slack.fix_blocks import approve_button, offer_blocks
from bot.slack.linked_history import LinkedHistory
from bot.slack.pause_blocks import pause_blocks

_LASTING = "Make it last"


def fixes_on_offer(history: LinkedHistory, settings: Settings, room: Room) -> tuple[list[Block], list[Block]]:
    """The blocks, and the Approve button if it is to join the card's other buttons."""
    root, run = history.incident.tree.root, history.last_fix
    standing = [
        o
        for o in history.standing
        if not (run and run.state == "ineffective" and o.fix == run.fix and o.remark)
    ]
    shown, blocks = standing[: room.offers], []
    offered = [offer for offer in shown if offer.state == "offered"]
    live = [] if history.pause else offered
    # After a fix that did not help, its next step stands in for advice that would suggest it again.
    has_next_step = run and run.state == "ineffective" and run.plans[0].if_ineffective
    for_root = [offer for offer in shown if _is_for(root, offer)]
    under_way = history.undecided or history.awaited_pull
    if all(offer.state != "offered" for offer in for_root) and not has_next_step and not under_way:
        if (no_fix := history.incident.tree.no_fix) and not for_root:
            blocks.append(b.rich(b.line(b.bold("No safe fix  "), shorten(no_fix, room.characters))))
        if awaited := history.incident.tree.awaited:
            blocks.append(b.rich(b.line(b.bold("Still checking  "), shorten(awaited, room.characters))))
        if root.advice:
            blocks.append(b.rich(b.line(b.bold("Advice  "), shorten(root.advice, room.characters))))
    for number, offer in enumerate(shown):
        label = ("Or" if number else "Fix") if offer in for_root else "For an effect only"
        blocks += offer_blocks(offer, settings, _LASTING if offer in history.lasting else label)
        if offer in live and len(shown) > 1:
            blocks.append(b.actions(approve_button(offer)))
    if hidden := standing[room.offers :]:
        how = f"see Details, or run `svcat-bot fix {history.incident.id}`"
        blocks.append(
            b.context(f"No room here for every step of {listing(offer.fix for offer in hidden)}: {how}.")
        )
    blocks += pause_blocks(history.pause, 80) if offered else []
    return blocks, [approve_button(offer) for offer in live if len(shown) == 1]


def lasting_fixes(history: LinkedHistory, settings: Settings, room: Room) -> tuple[list[Block], list[Block]]:
    """As `fixes_on_offer`, once the fault is over. One at a time, since nothing is urgent."""
    if history.writing or not (lasting := history.lasting[: min(room.offers, 1)]):
        return [], []
    blocks = [*offer_blocks(lasting[0], settings, _LASTING), *pause_blocks(history.pause, 80)]
    return blocks, [] if history.pause else [approve_button(lasting[0])]


def _is_for(root: Finding, offer: Offer) -> bool:
    return any(proposal.subject == root.subject for proposal in offer.proposals)
