"""Small pieces of English that findings, cards and reports share."""

import re
from collections.abc import Iterable
from datetime import timedelta

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AMOUNT = r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)"
DURATION = re.compile(rf"(?:{_AMOUNT}(?![a-z])\s*)+", re.IGNORECASE)
_LONGEST = timedelta(days=3650)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def span(duration: timedelta) -> str:
    """`6 h 40 min`: the two largest units."""
    seconds = max(0, int(duration.total_seconds()))
    if seconds < 60:
        return f"{seconds} s"
    days, hours, minutes = seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "min")]
    return " ".join(f"{number} {unit}" for number, unit in parts if number)


def parse_duration(text: str) -> timedelta:
    if not DURATION.fullmatch(text.strip()):
        raise ValueError(f"{text!r} is not a duration; write it like 30s, 10m, 2h, 1h30m or 7d")
    amounts = re.findall(_AMOUNT, text.lower())
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in amounts)
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f"{text!r} is longer than ten years")
    return timedelta(seconds=seconds)
