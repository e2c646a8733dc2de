"""A condition as a line of evidence."""

from bot.playbook import Condition, shorten


def quote(condition: Condition) -> str:
    reason = f" ({condition.reason})" if condition.reason else ""
    message = f": {one_line(condition.message)}" if condition.message else ""
    return f"{condition.type}={condition.status}{reason}{message}"


def one_line(message: str) -> str:
    return shorten(" ".join(message.split()), 600)
