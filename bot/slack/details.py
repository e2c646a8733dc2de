"""The whole of an incident: its cause tree, all evidence, the commands, and every step."""

from collections.abc import Sequence

from bot.diagnosis.equivalents import by_hand, in_context
from bot.model.diffs import plan_lines
from bot.model.incidents import CauseTree, Symptom
from bot.model.offers import Offer
from bot.model.refs import Ref
from bot.model.words import shorten
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack import card_controls
from bot.slack.alert_blocks import alert_details
from bot.slack.blocks import Block
from bot.slack.change_blocks import change_details
from bot.slack.interactions import view_metadata
from bot.slack.link_blocks import link_list
from bot.slack.linked_history import SEVERITY_MARKS, LinkedHistory, postable_logs

_MOST_IN_TREE = 30
_MOST_EXPLAINED = 8
_MOST_DISPUTES = 10
_MOST_BY_HAND = 6000
_MODAL_BLOCKS = 100
_MODAL_CHARACTERS = 100_000


def details_view(history: LinkedHistory, settings: Settings, channel: str = "") -> Block:
    header, *rest = details_blocks(history, settings)
    buttons = b.actions(*card_controls.buttons(history.incident, "logs", "events", "postmortem"))
    blocks = [header, buttons, b.context("These answer in the channel, behind this window."), *rest]
    title = b.plain(f"Incident {history.incident.id}", 24)
    return {
        "type": "modal",
        "title": title,
        "close": b.plain("Close", 24),
        "private_metadata": view_metadata(channel, history.incident.id),
        "blocks": b.cut_to_fit(blocks, _MODAL_BLOCKS, _MODAL_CHARACTERS),
    }


def details_blocks(history: LinkedHistory, settings: Settings) -> list[Block]:
    ran = [history.last_fix] if history.last_fix else []
    first, *rest = explanation(history.incident.cluster, history.incident.tree, settings, ran)
    context = _context_of(history.incident.cluster, settings)
    on_openshift = any(command.startswith("oc ") for command in history.incident.tree.root.commands)
    plans = [
        block
        for offer in (*history.standing, *ran, *history.undos)
        for block in _offer(offer, context, "oc" if on_openshift else "kubectl")
    ]
    changes = change_details(history.incident.tree.changes)
    effects = [block for part in rest for block in part]
    return [*first, *link_list(history, settings), *changes, *_disputes(history), *plans, *effects]


def _disputes(history: LinkedHistory) -> list[Block]:
    rows = [
        [b.person(each.actor), f" on {each.code}", each.reason and f": {each.reason}"]
        for each in history.disputes[-_MOST_DISPUTES:]
    ]
    return b.labelled("Called wrong by", rows)


def explanation(
    cluster: str, tree: CauseTree, settings: Settings, ran: Sequence[Offer] = ()
) -> list[list[Block]]:
    """In parts: the root with the tree, then one for each effect."""
    head = [b.header(f"{SEVERITY_MARKS[tree.severity]} {cluster} · {tree.title}")]
    walked, context = list(tree.branches()), _context_of(cluster, settings)
    # One sign of a fault may have no fix while another sign on the same object has.
    fixable = {each.finding.subject for each in tree.symptoms if each.finding.plans}
    fixable.update(target for offer in ran for target in offer.targets)
    if len(walked) > 1:
        branches = [
            f"{'   ' * (depth - 1)}{'└ ' if depth else ''}"
            f"{shorten(str(branch.root.subject), 100)} ({branch.root.code})"
            for depth, branch in walked[:_MOST_IN_TREE]
        ]
        more = [f"… and {len(walked) - _MOST_IN_TREE} more"] if len(walked) > _MOST_IN_TREE else []
        head.append(b.rich(b.line(b.bold("Cause tree")), b.preformatted([*branches, *more])))
    effects = [
        [
            b.divider(),
            b.rich(b.line(b.bold(branch.title), f"  {shorten(branch.reason, 300)}")),
            *_finding(branch.symptom, settings, context, fixable),
        ]
        for _, branch in walked[1:_MOST_EXPLAINED]
    ]
    return [[*head, *_finding(tree.symptom, settings, context, fixable), *alert_details(tree)], *effects]


def _context_of(cluster: str, settings: Settings) -> str:
    """Failing one in the settings, the cluster's name: a context that the reader lacks only gives an error."""
    return next((each.context for each in settings.clusters if each.name == cluster), None) or cluster


def _finding(symptom: Symptom, settings: Settings, context: str, fixable: set[Ref]) -> list[Block]:
    finding = symptom.finding
    state = "gone" if symptom.gone_since else "" if symptom.served else "still under its hold time"
    blocks = [
        b.rich(b.line(finding.summary)),
        b.context(str(finding.subject), b.when(symptom.since, "since "), state),
        *b.labelled("Evidence", [shorten(text, 700) for text in finding.evidence[:20]]),
    ]
    for excerpt in postable_logs(finding, settings)[:3]:
        blocks.append(
            b.rich(
                b.line(b.bold(excerpt.source)), b.preformatted(shorten(t, 400) for t in excerpt.lines[-15:])
            )
        )
    no_fix = "" if finding.subject in fixable and not finding.plans else finding.no_fix
    for label, text in (
        ("Still checking", symptom.awaited),
        ("No safe fix", no_fix),
        ("Advice", finding.advice),
    ):
        if text:
            blocks.append(b.rich(b.line(b.bold(f"{label}  "), text)))
    if finding.commands:
        commands = [in_context(command, context) for command in finding.commands]
        blocks.append(b.rich(b.line(b.bold("See for yourself")), b.preformatted(commands)))
    return blocks


def offer_details(offer: Offer, settings: Settings) -> list[Block]:
    return _offer(offer, _context_of(offer.cluster, settings), "kubectl")


def _offer(offer: Offer, context: str, program: str) -> list[Block]:
    label = "What was approved" if offer.approved_at else "The Undo button" if offer.undoes else "Fix"
    return [
        b.divider(),
        b.rich(b.line(b.bold(f"{label}  "), offer.title), b.preformatted(plan_lines(offer.plans))),
        _by_hand(offer, context, program),
        b.context(f"{offer.fix} · {offer.risk} risk · plan {offer.hash[:12]}", offer.remark),
    ]


def _by_hand(offer: Offer, context: str, program: str) -> Block:
    ways = [by_hand(plan, context, program) for plan in offer.plans]
    commands = [command for way in ways for command in way.commands] if all(w.commands for w in ways) else []
    remarks = [remark for way in ways if commands or not way.commands for remark in way.remarks]
    text = "\n".join(commands)
    if commands and b.literal(text, _MOST_BY_HAND) != text:
        commands, remarks = [], ["The commands cannot be shown here whole and unaltered."]
    shown = [b.preformatted(commands)] if commands else []
    return b.rich(b.line(b.bold("The same by hand")), *shown, *b.bullets(dict.fromkeys(remarks)))
