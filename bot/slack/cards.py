"""An incident's card: the cause first, then what it breaks, why the bot believes it, and what the button does."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from bot.model.findings import Finding
from bot.model.incidents import CauseTree
from bot.model.objects.meta import latest
from bot.model.offers import Offer
from bot.model.words import count, listing, shorten, span
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Block, Message
from bot.slack.fix_blocks import approve_button, offer_blocks, run_blocks, undo_buttons
from bot.slack.linked_history import SEVERITY_MARKS, LinkedHistory, postable_logs

SNOOZES = {"1h": "1 hour", "4h": "4 hours", "1d": "A day", "change": "Until it changes"}
_STATES = {
    "running": ("⏳", "Running"),
    "verifying": ("⏳", "Checking"),
    "holding": ("👀", "Holding so far"),
    "cause-remains": ("", "Effects cleared"),
    "ineffective": ("", "Did not help"),
    "unverified": ("", "Unverified"),
}
_LAST_TIME = {
    "fixed": "What helped then",
    "cause-remains": "What cleared its effects then",
    "ineffective": "Tried then, without success",
    "undone": "Tried then, and undone",
}


@dataclass(frozen=True)
class _Room:
    items: int
    characters: int
    offers: int


_ROOMS = (
    _Room(4, 600, 3),
    _Room(3, 240, 2),
    _Room(2, 160, 1),
    _Room(1, 100, 1),
    _Room(2, 160, 0),
    _Room(0, 60, 0),
)


def incident_card(history: LinkedHistory, settings: Settings) -> Message:
    for room in _ROOMS:
        blocks = _blocks(history, settings, room)
        if b.fits(blocks):
            return Message(_notification(history), blocks)
    return minimal_card(history)


def minimal_card(history: LinkedHistory) -> Message:
    """For when the card cannot be sent as it is. The alert must still arrive."""
    text = _notification(history)
    hint = f"The full card could not be shown. Try `/svcat explain {history.incident.id}`."
    return Message(text, [b.section(b.plain(_headline(history), 400)), b.context(b.mrkdwn(hint))])


def _headline(history: LinkedHistory) -> str:
    incident = history.incident
    mark, state = _state(history)
    parts = (state, shorten(incident.cluster, 40), incident.title)
    return f"{mark or SEVERITY_MARKS[incident.severity]} {' · '.join(filter(None, parts))}"


def _state(history: LinkedHistory) -> tuple[str, str]:
    incident, fix = history.incident, history.last_fix
    if incident.state == "merged":
        return "↪️", "Folded"
    if history.undecided:
        return _STATES["running" if history.writing else "verifying"]
    if fix and fix.state == "holding" and fix.futile_attempts:
        return _STATES["ineffective"]
    if fix and _cured(history):
        return _STATES.get(fix.state, ("✅", "Fixed"))
    # What happened to a fix after its incident had ended is the later news.
    last_news = latest(offer.ended_at for offer in history.offers if not offer.wrote_nothing)
    overtaken = fix and fix.state in ("ineffective", "undone") and _after(last_news, incident.ended_at)
    if incident.state == "resolved" and not overtaken:
        return "✅", "Resolved"
    if fix and fix.state == "undone" and not history.standing:
        return "↩️", "Undone"
    if incident.state == "open" and (incident.dismissed_by or incident.snoozed_by):
        return "🔕", "Dismissed" if incident.dismissed_by else "Snoozed"
    return _STATES.get(fix.state if fix else "", ("", ""))


def _after(moment: datetime | None, other: datetime | None) -> bool:
    return moment is not None and other is not None and moment > other


def _notification(history: LinkedHistory) -> str:
    return " ".join([b.escaped(_headline(history)), *map(b.mention, history.mentions)])


def _cured(history: LinkedHistory) -> bool:
    fix, incident = history.last_fix, history.incident
    if not fix or fix.state not in ("fixed", "holding") or fix.futile_attempts or history.undecided:
        return False
    root_gone = incident.tree.symptom.gone_since is not None
    return incident.state == "resolved" or (root_gone and not history.standing)


def _blocks(history: LinkedHistory, settings: Settings, room: _Room) -> list[Block]:
    incident = history.incident
    details = b.button("Details", "details", incident.id)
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
                b.line(f"⚫ {shorten(incident.title, 200)}: the bot no longer watches {incident.cluster}.")
            )
        ]
    blocks = [b.header(_headline(history))]
    buttons = undo_buttons(history.undos)
    over = incident.state == "resolved" or _cured(history)
    if not over and (quiet := _quieted(history)):
        return [
            *blocks,
            quiet,
            b.actions(b.button("Reopen", "reopen", incident.id), *buttons, details),
            _footer(history),
        ]

    blocks.append(b.rich(b.line(shorten(incident.tree.root.summary, room.characters))))
    if not over:
        blocks += _diagnosis(history, settings, room)
    for run in history.runs_to_show:
        blocks += run_blocks(run, room.characters)
    if over and not history.last_run:
        blocks.append(b.rich(b.line("It cleared without a fix from the bot.")))
    if not over and not history.writing:
        fixes, approve = _fixes(history, settings, room)
        blocks += fixes
        claim = [] if incident.owner else [b.button("I'm on it", "own", incident.id)]
        buttons = [
            *approve,
            *buttons,
            *claim,
            b.button("Dismiss", "dismiss", incident.id),
            _snooze(incident.id),
        ]
    return [*blocks, b.actions(*buttons, details), _footer(history)]


def _diagnosis(history: LinkedHistory, settings: Settings, room: _Room) -> list[Block]:
    tree, blocks = history.incident.tree, []
    may_return = history.undecided or any(offer.expects_relapse(history.now) for offer in history.offers)
    if any(symptom.out_of_sight for symptom in tree.symptoms):
        blocks.append(b.context("👁 The bot cannot see this at the moment. What follows is the last it knew."))
    elif all(symptom.gone_since for symptom in tree.symptoms) and not may_return:
        blocks.append(b.context("The symptom has gone. This is resolved once it has stayed away."))
    blocks += b.labelled("Breaks", [shorten(text, room.characters) for text in _effects(tree, room.items)])
    evidence = [text for text in tree.root.evidence if text not in tree.root.summary]
    blocks += b.labelled("Evidence", _within(evidence[: room.items], room.characters * 2 // 3))
    logs = postable_logs(tree.root, settings)
    if logs and room.items:
        last_lines = _within(reversed(logs[0].lines[-room.items :]), room.characters // 2)
        blocks.append(b.rich(b.preformatted(reversed(last_lines))))
    elif tree.root.excerpts and not logs:
        blocks.append(
            b.context("Its log lines stay out of Slack (see log_namespaces). Details has the command.")
        )
    if past := history.last_time:
        blocks.append(b.rich(b.line(b.bold("Seen before  "), *_last_time(past))))
    return blocks


def _within(lines: Iterable[str], characters: int) -> list[str]:
    """The first line, and as many more as keep the card short enough for a phone. Details has them all."""
    kept: list[str] = []
    for line in lines:
        line = shorten(line, min(characters, 240))
        if kept and sum(map(len, kept)) + len(line) > characters:
            break
        kept.append(line)
    return kept


def _effects(tree: CauseTree, most: int) -> list[str]:
    effects = [symptom.finding for symptom in tree.symptoms[1:] if symptom.gone_since is None]
    if len(effects) <= min(most, 2):
        return [finding.title for finding in effects]
    lines = []
    for code in dict.fromkeys(finding.code for finding in effects):
        alike = [finding for finding in effects if finding.code == code]
        others = listing((finding.subject.qualified_name for finding in alike[1:]), 4)
        lines.append(f"{alike[0].title}; likewise {others}" if others else alike[0].title)
    return lines[:most] + (
        [f"and {count(len(lines) - most, 'more kind')} of symptom"] if len(lines) > most else []
    )


def _last_time(past: LinkedHistory) -> list[b.Span]:
    fix, ago = past.last_fix, span(past.now - (past.incident.ended_at or past.now))
    if fix is None:
        helped = "It cleared without a fix from the bot."
    else:
        helped = f"{_LAST_TIME.get(fix.state, 'Tried then')}: {shorten(fix.title, 150)}."
    return [b.link(past.link, f"{ago} ago"), f". {helped}"]


def _fixes(history: LinkedHistory, settings: Settings, room: _Room) -> tuple[list[Block], list[Block]]:
    """The blocks, and the Approve button if it is to join the card's other buttons."""
    root, run = history.incident.tree.root, history.last_fix
    standing = [
        o
        for o in history.standing
        if not (run and run.state == "ineffective" and o.fix == run.fix and o.remark)
    ]
    shown, blocks = standing[: room.offers], []
    offered = [offer for offer in shown if offer.state == "offered"]
    # After a fix that did not help, its next step stands in for advice that would suggest it again.
    has_next_step = run and run.state == "ineffective" and run.plans[0].if_ineffective
    for_root = [offer for offer in shown if _is_for(root, offer)]
    if all(offer.state != "offered" for offer in for_root) and not has_next_step and not history.undecided:
        if root.no_fix and not for_root:
            blocks.append(b.rich(b.line(b.bold("No safe fix  "), shorten(root.no_fix, room.characters))))
        if root.advice:
            blocks.append(b.rich(b.line(b.bold("Advice  "), shorten(root.advice, room.characters))))
    for number, offer in enumerate(shown):
        label = ("Or" if number else "Fix") if offer in for_root else "For an effect only"
        blocks += offer_blocks(offer, settings, label)
        if offer.state == "offered" and len(shown) > 1:
            blocks.append(b.actions(approve_button(offer)))
    if hidden := standing[room.offers :]:
        how = f"see Details, or run `svcat-bot fix {history.incident.id}`"
        blocks.append(
            b.context(f"No room here for every step of {listing(offer.fix for offer in hidden)}: {how}.")
        )
    return blocks, [approve_button(offer) for offer in offered if len(shown) == 1]


def _is_for(root: Finding, offer: Offer) -> bool:
    return any(proposal.subject == root.subject for proposal in offer.proposals)


def _quieted(history: LinkedHistory) -> Block | None:
    incident = history.incident
    if history.writing:
        return None
    if incident.dismissed_by:
        return b.rich(
            b.line("Dismissed by ", b.person(incident.dismissed_by), ". It returns if it gets worse.")
        )
    if incident.snoozed_by:
        until = b.when(incident.snoozed_until) if incident.snoozed_until else "it changes"
        return b.rich(b.line("Snoozed by ", b.person(incident.snoozed_by), f" until {until}."))
    return None


def _snooze(incident: str) -> Block:
    options = [{"text": b.plain(label, 75), "value": f"{incident}:{key}"} for key, label in SNOOZES.items()]
    return {
        "type": "static_select",
        "action_id": "snooze",
        "placeholder": b.plain("Snooze", 75),
        "options": options,
    }


def _footer(history: LinkedHistory) -> Block:
    incident = history.incident
    if incident.ended_at:
        time = f"lasted {span(incident.ended_at - incident.since)}, until {b.when(incident.ended_at)}"
    else:
        time = f"since {b.when(incident.since)} ({span(history.now - incident.since)})"
    returns = f"came back {count(incident.reopened, 'time')}" if incident.reopened else ""
    people = [f"{b.mention(incident.owner)} is on it"] if incident.owner else []
    people += [" ".join(map(b.mention, history.mentions))] if history.mentions else []
    facts = " · ".join(filter(None, (incident.severity, incident.code, time, returns, incident.id)))
    return b.context(facts, *map(b.mrkdwn, people))
