"""The few lines of a running container's log that tell why it is not ready."""

import re
from collections.abc import Sequence

from bot.playbook import Excerpt, Pod, shorten
from playbooks.common.failed_calls import FATAL, STACK_FRAME

_MOST_LINES = 4
_ERROR = re.compile(
    r"^[EF]\d{4} |(?i:error|exception|\b(?:fatal|fail(?:ed|ure|ing)?|cannot|can't|could not|unable|denied|refused"
    r"|invalid|timed out|unreachable|not found|no such|no space|forbidden|x509)\b)"
)
_VARYING = re.compile(r"\d+")


def is_error(line: str) -> bool:
    return bool(_ERROR.search(line) or FATAL.search(line))


def excerpt(pod: Pod, container: str, log: Sequence[str]) -> tuple[Excerpt, ...]:
    """The latest error of each sort, and the last line. A retry loop repeats itself but for its numbers."""
    lines = [line.strip() for line in log if line.strip() and not STACK_FRAME.match(line)]
    places = sorted({_VARYING.sub("", line): n for n, line in enumerate(lines)}.values())
    errors = [n for n in places if is_error(lines[n])]
    chosen = sorted({*errors[-_MOST_LINES:], *places[-1:]}) if errors else places[-3:]
    kept = tuple(shorten(lines[n], 500) for n in chosen)
    return (Excerpt(pod.namespace, f"{pod.name}/{container} log", kept),) if kept else ()
