"""The middle of a card: what changed, what the fault breaks, and why the bot believes it."""

from collections.abc import Iterable

from bot.model.findings import Finding
from bot.model.incidents import CauseTree
from bot.model.titles import placed
from bot.model.words import count, listing, shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.alert_blocks import alerts_line
from bot.slack.blocks import Block
from bot.slack.card_room import Room
from bot.slack.change_blocks import changed_line
from bot.slack.endings import without_own_fix
from bot.slack.linked_history import LinkedHistory, postable_logs

_LAST_TIME = {
    "fixed": "What helped then",
    "cause-remains": "What cleared its effects then",
    "ineffective": "Tried then, without success",
    "undone": "Tried then, and undone",
}


def diagnosis_blocks(history: LinkedHistory, settings: Settings, room: Room) -> list[Block]:
    tree, blocks = history.incident.tree, []
    may_return = history.undecided or any(offer.expects_relapse(history.now) for offer in history.offers)
    if any(symptom.out_of_sight for symptom in tree.symptoms):
        blocks.append(b.context("👁 The bot cannot see this at the moment. What follows is the last it knew."))
    elif all(symptom.gone_since for symptom in tree.symptoms) and not may_return:
        blocks.append(b.context("The symptom has gone. This is resolved once it has stayed away."))
    changed = changed_line(tree.changes, min(room.characters, 120))
    blocks += changed
    blocks += _labelled("Breaks", [shorten(text, room.characters) for text in _effects(tree, room.effects)])
    blocks += alerts_line(tree)
    # What changed takes the place of some evidence.
    most = min(room.evidence, 1) if changed else room.evidence
    evidence = [text for text in tree.root.evidence if text not in tree.root.summary]
    logs = postable_logs(tree.root, settings)
    last_lines = _within(logs[0].lines[::-1][:most], room.characters // 3) if logs else []
    if not (changed and last_lines):
        blocks += _labelled("Evidence", _within(evidence[:most], room.characters // 2))
    if last_lines:
        blocks.append(b.rich(b.preformatted(reversed(last_lines))))
    if past := history.last_time:
        blocks.append(b.rich(b.line(b.bold("Seen before  "), *_last_time(past))))
    return blocks


def _labelled(label: str, items: list[str]) -> list[Block]:
    """A list of one needs no line for its label."""
    return [b.rich(b.line(b.bold(f"{label}  "), items[0]))] if len(items) == 1 else b.labelled(label, items)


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
        return [_title(finding, tree.root) for finding in effects]
    if not most:
        return [f"{count(len({each.subject for each in effects}), 'object')}; see Details"]
    lines = []
    for code in dict.fromkeys(finding.code for finding in effects):
        alike = [finding for finding in effects if finding.code == code]
        others = listing((finding.subject.qualified_name for finding in alike[1:]), 4)
        title = _title(alike[0], tree.root)
        lines.append(f"{title}; likewise {others}" if others else title)
    if len(lines) > most:
        lines[most - 1] += f"; and {count(len(lines) - most, 'more kind')} of symptom"
    return lines[:most]


def _title(effect: Finding, root: Finding) -> str:
    """With its namespace, unless the headline or the cause has said it."""
    is_said = (
        effect.subject.namespace == root.subject.namespace or effect.subject.qualified_name in root.summary
    )
    return effect.title if is_said else placed(effect.title, effect.subject)


def _last_time(past: LinkedHistory) -> list[b.Span]:
    fix = past.last_fix
    if fix is None:
        helped = without_own_fix(past)
    else:
        helped = f"{_LAST_TIME.get(fix.state, 'Tried then')}: {shorten(fix.title, 150)}."
    return [
        b.ago(past.incident.ended_at or past.now),
        f". {helped} ",
        b.link(past.link, "Its card") if past.link else "",
    ]
