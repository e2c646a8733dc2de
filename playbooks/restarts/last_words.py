"""The few lines of a container's last run that tell why it ended."""

import re
from collections.abc import Sequence

from bot.diagnosis.interface import View
from bot.model.checks import Unknown
from bot.model.findings import Excerpt
from bot.model.words import shorten
from playbooks.restarts.restarting import Restarting

_MOST_LINES = 5
_FATAL = re.compile(
    r"^F\d{4} |^(?:panic|Caused by): |^Exception in thread|^[\w.]+(?:Error|Exception): "
    r"|(?i:\b(?:fatal|emerg|panicked)\b)"
)
_ERROR = re.compile(
    r"^E\d{4} |(?i:error|exception|\b(?:fail(?:ed|ure)?|cannot|unable|denied|refused|invalid|unknown"
    r"|not found|not defined|no such|missing|forbidden)\b)"
)
_NOISE = re.compile(r"\s+(?:at |File \"|/\S+\.go:\d+|\.\.\. \d+ more|--?\w)|goroutine \d+ |\S+\(.*\)$")
_NO_LOG = ("unable to retrieve container logs", "failed to try resolving symlinks")


def last_words(view: View, found: Restarting) -> tuple[Excerpt, ...]:
    place = f"{found.pod.name}/{found.name}"
    message = found.last.message.splitlines() if found.last else []
    from_log = telling(last_log(view, found))
    from_status = tuple(line for line in telling(message) if line not in from_log)
    sources = ((f"{place} log", from_log), (f"{place} termination message", from_status))
    return tuple(Excerpt(found.pod.namespace, source, lines) for source, lines in sources if lines)


def telling(lines: Sequence[str]) -> tuple[str, ...]:
    """Fatal lines, then errors, the latest of each first in line for a place; else simply the end."""
    places = {line.strip(): n for n, line in enumerate(lines) if line.strip() and not _NOISE.match(line)}
    latest_first = sorted(places, key=places.__getitem__, reverse=True)
    fatal = [line for line in latest_first if _FATAL.search(line)]
    errors = [line for line in latest_first if _ERROR.search(line)]
    chosen = [*fatal[:3], *latest_first[:1], *errors] if fatal or errors else latest_first[:3]
    kept = list(dict.fromkeys(chosen))[:_MOST_LINES]
    return tuple(shorten(line, 500) for line in sorted(kept, key=places.__getitem__))


def last_log(view: View, found: Restarting) -> list[str]:
    # Until the container starts again, its current log is that of the run that ended.
    order = (False, True) if found.status.state.terminated else (True, False) if found.down else (True,)
    for previous in order:
        log = view.logs(found.pod, found.name, previous=previous)
        if not isinstance(log, Unknown) and log and not log[0].text.startswith(_NO_LOG):
            return [line.text for line in log]
    return []
