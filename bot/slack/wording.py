"""What an incident's thread says of each event."""

from bot.model import events
from bot.model.words import span
from bot.slack import blocks as b
from bot.store.outbox import Note

_NEWS = {
    "returned": "This is back. While it keeps flapping, only the card is updated:",
    "unfolded": "This has outlasted what seemed its cause:",
    "worse": "This has become {severity}:",
    "new-root": "The root cause is now:",
    "unmuted": "This has changed, so it is no longer muted:",
}
_HANDLED = {"owned": "{0} is on it.", "dismissed": "{0} dismissed this.", "reopened": "{0} reopened this."}
_STEPS = {"done": "Done:", "not-done": "Not done:", "unknown": "Outcome unknown:"}
_STATES = {
    "verifying": "Checking that it worked.",
    "holding": "👀 Holding so far.",
    "fixed": "✅ Fixed: what failed works, and has gone on working.",
    "cause-remains": "🟡 Only the effects are cleared.",
    "ineffective": "⚠️ That did not help.",
    "unverified": "❔ The fix ran, but is unverified.",
    "refused": "Nothing ran: the plan no longer holds.",
    "failed": "⛔ The fix stopped.",
    "interrupted": "⛔ The fix was interrupted. The rest needs a new approval.",
    "undone": "↩️ Undone.",
}


def note_for(event: events.AnyEvent, audit_head: str) -> Note | None:
    """None where the card says all there is to say."""
    match event:
        case events.Diagnosed(news=news, diagnosis=diagnosis) if news:
            text = _NEWS[news].format(severity=diagnosis.severity)
            return Note(text, detail=diagnosis.title, broadcast=news != "new-root")
        case events.Handled(how="snoozed", until=until):
            return Note(
                f"{{0}} snoozed this until {b.when(until) if until else 'it changes'}.", (event.actor,)
            )
        case events.Handled():
            return Note(_HANDLED[event.how], (event.actor,))
        case events.SnoozeEnded():
            return Note("The snooze is over, and this is still open:", detail=event.title, broadcast=True)
        case events.FirstApproval():
            return Note("{0} approved. It takes one more person.", (event.actor,))
        case events.Approved():
            return Note("{0} approved:", (event.actor,), detail=event.title)
        case events.StepFinished():
            return Note(_STEPS[event.outcome], detail=": ".join(filter(None, (event.step, event.reason))))
        case events.PlanIneffective():
            return Note(_STATES["ineffective"], detail=event.reason, broadcast=True)
        case events.OfferAdvanced():
            text = "⚠️ That did not help after all." if event.taken_back else _STATES[event.state]
            return Note(text, detail=event.reason, head=audit_head, broadcast=event.taken_back)
    return None


def reminder(event: events.Unattended, call: tuple[str, ...]) -> Note:
    text = f"Nobody has taken this critical incident in {span(event.waited)}:"
    return Note(text, detail=event.title, call=call)
