"""A card's first line: how the incident stands, where, and what it is."""

from datetime import datetime

from bot.model.objects.meta import latest
from bot.model.words import shorten
from bot.slack.linked_history import SEVERITY_MARKS, LinkedHistory

_STATES = {
    "running": ("⏳", "Running"),
    "verifying": ("⏳", "Checking"),
    "pull-open": ("", "Pull request open"),
    "pull-merged": ("⏳", "Merged"),
    "holding": ("👀", "Holding so far"),
    "cause-remains": ("", "Effects cleared"),
    "ineffective": ("", "Did not help"),
    "unverified": ("", "Unverified"),
}


def headline(history: LinkedHistory) -> str:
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
    if fix and is_cured(history):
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
    latest_news = history.awaited_pull or fix
    return _STATES.get(latest_news.state if latest_news else "", ("", ""))


def _after(moment: datetime | None, other: datetime | None) -> bool:
    return moment is not None and other is not None and moment > other


def is_cured(history: LinkedHistory) -> bool:
    fix, incident = history.last_fix, history.incident
    if not fix or fix.state not in ("fixed", "holding") or fix.futile_attempts or history.undecided:
        return False
    root_gone = incident.tree.symptom.gone_since is not None
    return incident.state == "resolved" or (root_gone and history.standing == history.lasting)
