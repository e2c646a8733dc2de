"""The parts of a card that are about fixes: what a button will do, and how a run went."""

from collections.abc import Mapping, Sequence

from bot.model.diffs import plan_lines
from bot.model.offers import Offer
from bot.model.plans import Plan
from bot.model.words import listing, shorten
from bot.remediation.approval import needs_two
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack import pull_blocks
from bot.slack.blocks import Block

_DIALOG = 290  # characters
_MOST_UNDOS = 3
_RESULTS = {
    "ineffective": "No change",
    "skipped": "Skipped, already gone",
    "ran": "Applied",
    "partial": "Partly applied",
    "holding": "Holding so far",
}
_OUTCOMES = {
    "running": "⏳ Running",
    "verifying": "⏳ Applied, now checking that it worked",
    "holding": "👀 Holding so far",
    "fixed": "✅ Fixed",
    "cause-remains": "🟡 Only the effects are cleared",
    "ineffective": "⚠️ The fix did not help",
    "unverified": "❔ The fix ran, but is unverified",
    "refused": "🛑 Nothing ran, because the plan no longer holds",
    "failed": "⛔ The fix stopped part-way",
    "interrupted": "⛔ The fix was interrupted, and the rest needs a new approval",
    "undone": "↩️ Undone",
}


def offer_blocks(offer: Offer, settings: Settings, label: str = "Fix") -> list[Block]:
    """Never shortened: a button is shown with all of its steps, or not at all."""
    title = b.line(b.bold(f"{label}  "), shorten(offer.title, 200))
    if offer.state == "advice":
        git = offer.plans[0].git
        return [b.rich(title, *(pull_blocks.edit_blocks(git) if git else ())), b.context(offer.remark)]
    return steps_blocks(offer, settings, title)


def steps_blocks(offer: Offer, settings: Settings, *above: Block) -> list[Block]:
    steps = [step for plan in offer.plans for step in plan.steps]
    later = sum(step.unblocked_earlier for step in steps)
    losses = dict.fromkeys(step.irreversible for step in steps if step.irreversible)
    undo = "Undo closes it" if offer.in_git else "the rest can be undone" if losses else "can be undone"
    facts = [
        "high risk" if offer.risk == "high" else "",
        "the bot never merges"
        if offer.in_git
        else f"dry run passed for {len(steps) - later} of {len(steps)} steps, the rest just before they run"
        if later
        else "dry run passed",
        *losses,
        undo if offer.has_undo else "",
        f"takes two people ({len(offer.approvers)} so far)" if needs_two(settings, offer) else "",
    ]
    notes = dict.fromkeys(note for plan in offer.plans for note in plan.notes)
    git = offer.plans[0].git
    what = pull_blocks.edit_blocks(git) if git else [b.preformatted(plan_lines(offer.plans))]
    body = b.rich(*above, *what, *b.bullets(notes))
    summary = " · ".join(filter(None, facts))
    return [body, b.context(summary[0].upper() + summary[1:])]


def approve_button(offer: Offer, label: str = "Approve") -> Block:
    action, question, yes = f"approve:{offer.choice}", "Run this high-risk fix?", "Run it"
    if offer.in_git:
        label = f"{label} pull request"
        question, yes = "Propose this high-risk fix?", "Open it"
    if offer.risk != "high":
        return b.button(label, action, offer.id, style="primary")
    confirm = b.confirmation(question, _at_stake(offer), yes)
    return b.button(label, action, offer.id, style="danger", confirm=confirm)


def _at_stake(offer: Offer) -> str:
    """What is lost comes before the title, which the card already shows."""
    undo = "It can be undone." if offer.has_undo else "It cannot be undone."
    if offer.has_undo and (not offer.undoable or any(plan.losses for plan in offer.plans)):
        undo = "Undo restores the object, not what is lost."
    head = f"On {shorten(offer.cluster, 40)}:"
    if offer.in_git:
        head, undo = f"Once merged, on {shorten(offer.cluster, 40)}:", "Until then, Undo closes it."
    sentences = list(dict.fromkeys(f"{loss.rstrip('.')}." for plan in offer.plans for loss in _losses(plan)))
    for kept in range(len(sentences), 0, -1):
        rest = [f"And {len(sentences) - kept} more; see the card."] if kept < len(sentences) else []
        room = _DIALOG - len(" ".join([head, *rest, undo])) - 1
        if len(words := " ".join(sentences[:kept])) <= room:
            break
    return " ".join([head, shorten(words, room), *rest, undo])


def _losses(plan: Plan) -> tuple[str, ...]:
    """Where a playbook names none, the steps that remove something speak for it."""
    removals = [str(step) for step in plan.steps if step.verb == "delete" or step.irreversible]
    return plan.losses or tuple(removals) or (plan.title,)


def undo_buttons(undos: Sequence[Offer]) -> list[Block]:
    if len(undos) == 1:
        return [_undo_button(undos[0], "Undo", "undo")]
    return [
        _undo_button(undo, shorten(undo.title, 60), f"undo:{number}" if number else "undo")
        for number, undo in enumerate(undos[:_MOST_UNDOS])
    ]


def _undo_button(undo: Offer, label: str, action: str) -> Block:
    steps = "\n".join(plan_lines(undo.plans))
    text = steps if len(steps) <= 280 else f"{shorten(steps, 250)}\nDetails shows all of it."
    confirm = b.confirmation("Undo the fix?", text, "Undo")
    return b.button(label, action, undo.id, confirm=confirm)


def run_blocks(
    run: Offer, most: int, outcomes: Mapping[str, str] = _OUTCOMES, *, over: bool = False
) -> list[Block]:
    """`over` is whether its incident has ended."""
    people = [span for who in run.approvers for span in (" and ", b.person(who))][1:]
    lines = [
        b.line(b.bold(_outcome(run, outcomes))),
        b.line(f"{shorten(run.title, 200)} · approved by ", *people),
        *pull_blocks.pull_lines(run, over),
    ]
    details = [shorten(run.remark, most)] if run.remark else []
    if len(set(run.results)) > 1 and (run.state != "failed" or "skipped" not in run.results):
        for result in dict.fromkeys(run.results):
            names = [
                plan.target.name for plan, each in zip(run.plans, run.results, strict=True) if each == result
            ]
            details.append(f"{_RESULTS.get(result, result.capitalize())}: {listing(names)}")
    stuck = run.state == "failed" and run.request and not run.wrote_nothing and len(run.plans[0].steps) > 1
    if (run.state == "ineffective" or stuck) and run.plans[0].if_ineffective:
        details.append(f"Next: {shorten(run.plans[0].if_ineffective, most)}")
    return [b.rich(*lines, *b.bullets(details))]


def _outcome(run: Offer, outcomes: Mapping[str, str]) -> str:
    if run.in_git:
        own = pull_blocks.UNDO_OUTCOMES if run.undoes else pull_blocks.OUTCOMES
        return own.get(run.state) or outcomes[run.state]
    if run.state in ("failed", "interrupted") and run.wrote_nothing:
        return "⛔ The fix stopped before it changed anything"
    return outcomes[run.state]
