"""An incident's card: the cause first, then what changed, what it breaks, the evidence, and the fix."""

from bot.model.words import count, shorten, span
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack import card_controls as controls
from bot.slack.blocks import Block, Message
from bot.slack.card_diagnosis import diagnosis_blocks
from bot.slack.card_fixes import fixes_on_offer, lasting_fixes
from bot.slack.card_headline import headline, is_cured
from bot.slack.card_room import LAST_ROOMS, PHONE_ROOMS, Room, fits_phone
from bot.slack.endings import without_own_fix
from bot.slack.fix_blocks import run_blocks, undo_buttons
from bot.slack.link_blocks import link_line
from bot.slack.linked_history import LinkedHistory


def incident_card(history: LinkedHistory, settings: Settings) -> Message:
    for room in (*PHONE_ROOMS, *LAST_ROOMS):
        blocks = _blocks(history, settings, room)
        if b.fits(blocks) and (room not in PHONE_ROOMS[:-1] or fits_phone(blocks)):
            return Message(_notification(history), blocks)
    return minimal_card(history)


def minimal_card(history: LinkedHistory) -> Message:
    """For when the card cannot be sent as it is. The alert must still arrive."""
    text = _notification(history)
    hint = f"The full card could not be shown. Try `/svcat explain {history.incident.id}`."
    return Message(text, [b.section(b.plain(headline(history), 400)), b.context(b.mrkdwn(hint))])


def _notification(history: LinkedHistory) -> str:
    return " ".join([b.escaped(headline(history)), *map(b.mention, history.mentions)])


def _blocks(history: LinkedHistory, settings: Settings, room: Room) -> list[Block]:
    incident = history.incident
    if incident.state == "merged":
        words = (
            f"↪️ {shorten(incident.title, 200)}: this has a deeper cause. See ",
            b.link(history.heir_link, f"incident {incident.merged_into}"),
            ".",
        )
        runs = [block for run in history.runs_to_show for block in run_blocks(run, room.characters)]
        undos = [b.actions(*undo_buttons(history.undos))] if history.undos else []
        return [b.rich(b.line(*words)), *runs, *undos]
    if incident.state == "abandoned":
        return [
            b.rich(
                b.line(
                    f"⚫ {shorten(incident.title, 200)}: the bot no longer watches this in {incident.cluster}."
                )
            )
        ]
    blocks = [b.header(headline(history))]
    buttons = undo_buttons(history.undos)
    over = incident.state == "resolved" or is_cured(history)
    if not over and (quiet := _quieted(history)):
        buttons = [*controls.buttons(incident, "reopen"), *buttons, *controls.while_muted(incident)]
        return [*blocks, quiet, *_disputed(history), b.actions(*buttons), _footer(history)]

    blocks.append(b.rich(b.line(shorten(incident.tree.root.summary, room.cause))))
    blocks += _disputed(history)
    if not over:
        blocks += diagnosis_blocks(history, settings, room)
    for run in history.runs_to_show:
        blocks += run_blocks(run, room.characters, over=over)
    if over and not history.last_run:
        blocks.append(b.rich(b.line(without_own_fix(history))))
    if over:
        fixes, approve = lasting_fixes(history, settings, room)
        blocks += fixes
        buttons = [*approve, *buttons, *controls.when_over(incident)]
    elif history.writing:
        buttons += controls.while_fixing(incident)
    else:
        fixes, approve = fixes_on_offer(history, settings, room)
        blocks += fixes
        buttons = [*approve, *buttons, *controls.while_open(incident)]
    # Under Slack's limits, links give way before any fix does.
    links = link_line(history, settings) if room in PHONE_ROOMS else []
    return [*blocks, *links, b.actions(*buttons), _footer(history)]


def _quieted(history: LinkedHistory) -> Block | None:
    incident = history.incident
    if history.writing:
        return None
    if incident.dismissed_by:
        return b.rich(
            b.line("Dismissed by ", b.person(incident.dismissed_by), ". It returns if it gets worse.")
        )
    if incident.snoozed_by:
        until = b.when(incident.snoozed_until, " until ") if incident.snoozed_until else " until it changes"
        return b.rich(b.line("Snoozed by ", b.person(incident.snoozed_by), until, "."))
    return None


def _disputed(history: LinkedHistory) -> list[Block]:
    """A dispute of an earlier root is left to Details."""
    disputes = [each for each in history.disputes if each.code == history.incident.code]
    if not disputes:
        return []
    people = [span for each in disputes[:2] for span in (" and ", b.person(each.actor))][1:]
    others = f" and {len(disputes) - 2} more" if len(disputes) > 2 else ""
    why = next((f": {shorten(each.reason, 80)}" for each in reversed(disputes) if each.reason), "")
    return [b.rich(b.line(b.bold("Disputed "), "by ", *people, others + why))]


def _footer(history: LinkedHistory) -> Block:
    incident = history.incident
    if incident.ended_at:
        time = b.when(incident.ended_at, f"lasted {span(incident.ended_at - incident.since)}, until ")
    else:
        time = b.ago(incident.since, "began ")
    facts = (
        f"{b.mention(incident.owner)} is on it" if incident.owner and incident.state == "open" else "",
        "critical" if incident.severity == "critical" else "",
        b.escaped(incident.code),
        time.markup,
        f"came back {count(incident.reopened, 'time')}" if incident.reopened else "",
        incident.id,
        " ".join(map(b.mention, history.mentions)),
    )
    return b.context(b.mrkdwn(" · ".join(filter(None, facts))))
