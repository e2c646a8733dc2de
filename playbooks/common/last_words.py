"""The few lines of a log that tell what went wrong."""

import re
from collections.abc import Sequence
from itertools import islice

from bot.playbook import shorten
from playbooks.common.failed_calls import FATAL, STACK_FRAME

_MOST_LINES = 5
_ERROR = re.compile(
    r"^E\d{4} |(?i:error|exception|\b(?:fail(?:ed|ure)?|cannot|unable|denied|refused|invalid|unknown"
    r"|not found|not defined|no such|missing|forbidden|(?:not |un)authori[sz]ed|caused by)\b)"
)


def telling(lines: Sequence[str]) -> tuple[str, ...]:
    """Fatal lines, then errors, the latest of each first in line for a place; else simply the end."""
    places = {line.strip(): n for n, line in enumerate(lines) if line.strip() and not STACK_FRAME.match(line)}
    latest_first = sorted(places, key=places.__getitem__, reverse=True)
    fatal = list(islice(filter(FATAL.search, latest_first), 3))
    errors = list(islice(filter(_ERROR.search, latest_first), _MOST_LINES))
    chosen = [*fatal, *latest_first[:1], *errors] if fatal or errors else latest_first[:3]
    kept = list(dict.fromkeys(chosen))[:_MOST_LINES]
    return tuple(shorten(line, 500) for line in sorted(kept, key=places.__getitem__))
