"""Slash-command text as people type it, and as Slack then rewrites it."""

import html
import re
import unicodedata
from collections.abc import Iterable
from datetime import timedelta
from difflib import get_close_matches

from bot.model.words import DURATION, parse_duration

_AUTO_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_QUOTES = dict.fromkeys(map(ord, "“”„«»"), '"') | dict.fromkeys(map(ord, "‘’‚"), "'")
_DASHES = dict.fromkeys(map(ord, "‐‑–—"), "-")
_SPOKEN = re.compile(r"^(?:for\s+)?(?:(an?|one)\s+(?=[a-z]))?", re.IGNORECASE)
_NUMBER = r"\d+(?:\.\d+)?"
_TERM = re.compile(
    rf"(?P<term>(?:{_NUMBER}[a-z]+)*{_NUMBER}(?P<gap> ?)(?P<unit>[a-z]+))(?!\w)", re.IGNORECASE
)
_NEXT_TERM = re.compile(rf" (?:and )?{_TERM.pattern}(?!-)", re.IGNORECASE)


class Misuse(Exception):
    """The message tells the person what to type instead."""


def clean(text: str) -> str:
    # Slack turns a name with dots, such as an APIService's, into a link.
    unlinked = _AUTO_LINK.sub(lambda link: link[2] or re.sub(r"^(?:https?://|mailto:)", "", link[1]), text)
    plain = unicodedata.normalize("NFKC", html.unescape(unlinked)).translate(_QUOTES)
    return " ".join("".join(c for c in plain if c.isprintable() or c.isspace()).split())


def first_word(text: str) -> tuple[str, str]:
    """In lower case and without quotes, and the rest as it was typed."""
    word, _, rest = text.partition(" ")
    return unquoted(word).translate(_DASHES).lower(), rest


def unquoted(text: str) -> str:
    return text.strip("\"'` ")


def leading_duration(text: str) -> tuple[timedelta, str]:
    text = _SPOKEN.sub(lambda spoken: "1 " if spoken[1] else "", text.lstrip("\"'`"), count=1)
    term = _TERM.match(text)
    if not term or not DURATION.fullmatch(term[0]):
        raise Misuse("Say for how long, as in 30m, 2h, 2 hours or 3 days.")
    try:
        while (following := _NEXT_TERM.match(text, term.end())) and _continues(term, following):
            term = following
        duration = parse_duration(re.sub(r"\band\b", "", text[: term.end()], flags=re.IGNORECASE))
    except ValueError as error:
        raise Misuse(f"{error}.") from error
    if not duration:
        raise Misuse("That is no time at all. Try 30m, 2h or 3 days.")
    return duration, unquoted(text[term.end() :])


def _continues(term: re.Match[str], following: re.Match[str]) -> bool:
    """`1 hour 30 minutes` is one duration. In `2h 3 days of migration` the reason begins with a number."""
    after = following.string[following.end() :].lower().split()
    if not DURATION.fullmatch(following["term"]) or after[:1] == ["of"]:
        return False
    try:
        is_finer = parse_duration(following["term"]) < parse_duration(f"1{term['unit']}")
    except ValueError:
        return False
    is_written_alike = bool(term["gap"]) == bool(following["gap"])
    return is_finer and (is_written_alike or not after)


def suggestion(typed: str, known: Iterable[str]) -> str:
    near = get_close_matches(typed, list(known), 1)
    return f" Did you mean {near[0]}?" if near else ""
