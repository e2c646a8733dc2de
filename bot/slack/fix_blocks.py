"""The parts of a card that are about fixes: what a button will do, and how a run went."""

from bot.model.diffs import plan_lines
from bot.model.offers import Offer
from bot.model.words import listing, shorten
from bot.remediation.approval import needs_two
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Block

_OUTCOMES = {
    "running": "⏳ Running",
    "verifying": "⏳ Applied, now checking that it worked",
    "fixed": "✅ Fixed",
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
        return [b.rich(title), b.context(offer.remark)]
    steps = [step for plan in offer.plans for step in plan.steps]
    later = sum(step.unblocked_earlier for step in steps)
    losses = dict.fromkeys(step.irreversible for step in steps if step.irreversible)
    facts = [
        "high risk" if offer.risk == "high" else "",
        f"dry run passed for {len(steps) - later} of {len(steps)} steps, the rest just before they run"
        if later
        else "dry run passed",
        *(losses or ["can be undone"]),
        f"takes two people ({len(offer.approvers)} so far)" if needs_two(settings, offer) else "",
    ]
    notes = dict.fromkeys(note for plan in offer.plans for note in plan.notes)
    body = b.rich(title, b.preformatted(plan_lines(offer.plans)), *b.bullets(notes))
    summary = " · ".join(filter(None, facts))
    return [body, b.context(summary[0].upper() + summary[1:])]


def approve_button(offer: Offer, label: str = "Approve") -> Block:
    if offer.risk != "high":
        return b.button(label, f"approve:{offer.fix}", offer.id, style="primary")
    ending = "It can be undone." if offer.undoable else "It cannot be undone."
    text = f"{shorten(offer.title, 180)}, on {shorten(offer.cluster, 60)}. {ending}"
    confirm = b.confirmation("Run this high-risk fix?", text, "Run it")
    return b.button(label, f"approve:{offer.fix}", offer.id, style="danger", confirm=confirm)


def undo_button(undo: Offer) -> Block:
    steps = "\n".join(plan_lines(undo.plans))
    text = steps if len(steps) <= 280 else f"{shorten(steps, 250)}\nDetails shows all of it."
    confirm = b.confirmation("Undo the fix?", text, "Undo")
    return b.button("Undo", "undo", undo.id, confirm=confirm)


def run_blocks(run: Offer, most: int) -> list[Block]:
    people = [span for who in run.approvers for span in (" and ", b.person(who))][1:]
    lines = [
        b.line(b.bold(_OUTCOMES[run.state])),
        b.line(f"{shorten(run.title, 200)} · approved by ", *people),
    ]
    details = [shorten(run.remark, most)] if run.remark else []
    if len(set(run.results)) > 1 and run.state != "failed":
        words = {"ineffective": "No change", "skipped": "Skipped, already gone", "ran": "Applied"}
        for result in dict.fromkeys(run.results):
            names = [
                plan.target.name for plan, each in zip(run.plans, run.results, strict=True) if each == result
            ]
            details.append(f"{words.get(result, result.capitalize())}: {listing(names)}")
    if run.state == "ineffective" and run.plans[0].if_ineffective:
        details.append(f"Next: {shorten(run.plans[0].if_ineffective, most)}")
    return [b.rich(*lines, *b.bullets(details))]
