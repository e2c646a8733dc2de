"""What an incident's thread, or the channel, says of each event."""

from bot.model import events
from bot.model.words import span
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
    "pull-open": "🔀 The pull request waits for review and merge:",
    "pull-merged": "Merged. Waiting for it to reach the cluster:",
    "pull-closed": "The pull request was closed unmerged:",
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
            end = "{moment}" if until else "it changes"
            return Note(f"{{0}} snoozed this until {end}.", (event.actor,), moment=until)
        case events.Owned():
            return _new_owner(event)
        case events.Released(previous=previous):
            text = "{0} is no longer on it." if previous == event.actor else "{0} released this from {1}."
            return Note(text, (event.actor, previous))
        case events.Disputed():
            return Note("{0} says that this diagnosis is wrong.", (event.actor,), detail=event.reason)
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


def _new_owner(event: events.Owned) -> Note:
    if event.actor not in (event.owner, events.BOT):
        return Note("{0} handed this to {1}.", (event.actor, event.owner))
    if event.previous:
        return Note("{0} took this over from {1}.", (event.owner, event.previous))
    return Note(_HANDLED["owned"], (event.owner,))


def pause_notice(event: events.Paused | events.Resumed) -> Note:
    people = () if event.actor == events.BOT else (event.actor,)
    if isinstance(event, events.Paused):
        text = "⏸ {0} paused all fixes." if people else "⏸ All fixes are paused in the settings."
        return Note(text, people, detail=event.reason)
    if people:
        text = "{0} lifted the pause" + (
            ", but the settings still stop all fixes." if event.still_paused else "."
        )
    else:
        text = "The settings no longer pause fixes" + (
            ", but /svcat pause does." if event.still_paused else "."
        )
    return Note(f"{'⏸' if event.still_paused else '▶️'} {text}", people)


def reminder(event: events.Unattended, call: tuple[str, ...]) -> Note:
    text = f"Nobody has taken this critical incident in {span(event.waited)}:"
    return Note(text, detail=event.title, call=call)
