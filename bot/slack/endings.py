"""When and how an incident ended."""

from bot.model.words import shorten, span
from bot.slack import blocks as b
from bot.slack.blocks import Span
from bot.slack.linked_history import LinkedHistory

_AFTER_A_FIX = {
    "fixed": "It was fixed",
    "holding": "A fix is holding so far",
    "cause-remains": "A fix had cleared only its effects",
    "ineffective": "A fix had not helped",
    "undone": "A fix had been undone",
    "failed": "A fix had stopped halfway",
    "interrupted": "A fix had been interrupted",
}


def ending(history: LinkedHistory) -> list[Span]:
    """For one that is no longer open."""
    incident, fix = history.incident, history.last_fix
    ended_at = incident.ended_at or history.now
    when: list[Span] = [b.when(ended_at, "ended "), f", after {span(ended_at - incident.since)}. "]
    if incident.state == "abandoned":
        return [
            *when,
            f"The bot stopped watching {incident.cluster}, or this part of it, so the fault may still be there.",
        ]
    if incident.state == "merged":
        return [*when, f"It was folded into incident {incident.merged_into}, which has a deeper cause."]
    if fix is None:
        return [*when, without_own_fix(history)]
    outcome = _AFTER_A_FIX.get(fix.state, "A fix ran, but has not been verified")
    approvers = [part for who in fix.approvers for part in (" and ", b.person(who))][1:]
    return [*when, f"{outcome}: {shorten(fix.title, 150)}, approved by ", *approvers, "."]


def without_own_fix(history: LinkedHistory) -> str:
    """That a request came first is a fact, and no proof that it was the cure."""
    if history.request:
        return f"It cleared after a request: {shorten(history.request.title, 150)}."
    if pull := next((each.pull for each in history.offers if each.has_pull_under_way), None):
        return f"It cleared before the bot saw {pull} reach the cluster: {pull.url}"
    return "It cleared without a fix from the bot."
