"""The Alertmanager alerts of an incident: a short line on its card, and all of them in Details."""

from collections import Counter
from urllib.parse import urlsplit

from bot.model.alerts import ALERT_CODE, NO_OBJECT, Alert
from bot.model.incidents import CauseTree
from bot.model.words import count, listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block, Span

_MOST_DESCRIBED = 25
_PER_BLOCK = 25


def alerts_line(tree: CauseTree) -> list[Block]:
    if not tree.alerts:
        return []
    names = [name for name, _ in Counter(alert.name for alert in tree.alerts).most_common()]
    total = len(tree.alerts) + tree.more_alerts
    words = listing(shorten(name, 40) for name in (names if len(names) < 3 else (names[0], "others")))
    if total > 1:
        words = f"{total:,} firing: {words}"
    elif tree.root.code == ALERT_CODE:
        words = "1 firing"  # the headline has named it
    muted = Counter(alert.muted for alert in tree.alerts if alert.muted)
    words += "".join(f" · {number} {how}" for how, number in muted.items())
    # The cause's own runbook is the likeliest to help.
    with_runbook = sorted(
        (alert for alert in tree.alerts if alert.runbook), key=lambda each: each.subject != tree.root.subject
    )
    return [b.rich(b.line(b.bold("Alerts  "), words, *(_runbook(with_runbook[0]) if with_runbook else ())))]


def alert_details(tree: CauseTree) -> list[Block]:
    if not tree.alerts:
        return []
    rows = [_row(alert, number < _MOST_DESCRIBED) for number, alert in enumerate(tree.alerts)]
    if tree.more_alerts:
        rows.append([f"and {count(tree.more_alerts, 'more alert')}; see Alertmanager"])
    rest = range(_PER_BLOCK, len(rows), _PER_BLOCK)
    return [
        *b.labelled("Alerts", rows[:_PER_BLOCK]),
        *(b.rich(*b.bullets(rows[first : first + _PER_BLOCK])) for first in rest),
    ]


def _row(alert: Alert, is_described: bool) -> list[Span]:
    where = "" if alert.about.kind == NO_OBJECT else str(alert.about)
    facts = "".join(f" · {fact}" for fact in (where, alert.labels, alert.severity, alert.muted) if fact)
    if not is_described:
        return [alert.name + facts]
    summary = alert.summary and f"\n{alert.summary}"
    return [b.bold(alert.name), f"{facts} · ", b.when(alert.since, "since "), *_runbook(alert), summary]


def _runbook(alert: Alert) -> list[Span]:
    """With its host, since whoever wrote the alert's rule chose where it leads."""
    if not alert.runbook:
        return []
    return [" · ", b.link(alert.runbook, f"Runbook ({urlsplit(alert.runbook).hostname})")]
