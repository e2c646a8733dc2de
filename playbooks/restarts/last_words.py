"""The few lines of a container's last run that tell why it ended."""

from bot.playbook import Excerpt, View
from playbooks.common.last_words import telling as telling
from playbooks.common.run_logs import current_run, ended_run
from playbooks.common.withholding import without_commands
from playbooks.restarts.restarting import Restarting


def last_words(view: View, found: Restarting) -> tuple[Excerpt, ...]:
    place = f"{found.pod.name}/{found.name}"
    message = without_commands(found.last.message).splitlines() if found.last else []
    from_log = telling(last_log(view, found))
    from_status = tuple(line for line in telling(message) if line not in from_log)
    sources = ((f"{place} log", from_log), (f"{place} termination message", from_status))
    return tuple(Excerpt(found.pod.namespace, source, lines) for source, lines in sources if lines)


def last_log(view: View, found: Restarting) -> list[str]:
    """Of the first run, while that lasts."""
    first = found.last is None and not found.status.restart_count
    return [line.text for line in (current_run if first else ended_run)(view, found.pod, found.status)]
