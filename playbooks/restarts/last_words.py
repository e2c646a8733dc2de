"""The few lines of a container's last run that tell why it ended."""

import re
from collections.abc import Sequence

from bot.playbook import Excerpt, View, shorten
from playbooks.common.failed_calls import FATAL, STACK_FRAME
from playbooks.common.run_logs import ended_run
from playbooks.common.withholding import without_commands
from playbooks.restarts.restarting import Restarting

_MOST_LINES = 5
_ERROR = re.compile(
    r"^E\d{4} |(?i:error|exception|\b(?:fail(?:ed|ure)?|cannot|unable|denied|refused|invalid|unknown"
    r"|not found|not defined|no such|missing|forbidden)\b)"
)


def last_words(view: View, found: Restarting) -> tuple[Excerpt, ...]:
    place = f"{found.pod.name}/{found.name}"
    message = without_commands(found.last.message).splitlines() if found.last else []
    from_log = telling(last_log(view, found))
    from_status = tuple(line for line in telling(message) if line not in from_log)
    sources = ((f"{place} log", from_log), (f"{place} termination message", from_status))
    return tuple(Excerpt(found.pod.namespace, source, lines) for source, lines in sources if lines)


def telling(lines: Sequence[str]) -> tuple[str, ...]:
    """Fatal lines, then errors, the latest of each first in line for a place; else simply the end."""
    places = {line.strip(): n for n, line in enumerate(lines) if line.strip() and not STACK_FRAME.match(line)}
    latest_first = sorted(places, key=places.__getitem__, reverse=True)
    fatal = [line for line in latest_first if FATAL.search(line)]
    errors = [line for line in latest_first if _ERROR.search(line)]
    chosen = [*fatal[:3], *latest_first[:1], *errors] if fatal or errors else latest_first[:3]
    kept = list(dict.fromkeys(chosen))[:_MOST_LINES]
    return tuple(shorten(line, 500) for line in sorted(kept, key=places.__getitem__))


def last_log(view: View, found: Restarting) -> list[str]:
    return [line.text for line in ended_run(view, found.pod, found.status)]
