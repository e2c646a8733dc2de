"""Keeps a finding within what can be timed, stored and shown, whatever its playbook copied into it."""

from datetime import UTC, timedelta
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from bot.model.findings import Finding
from bot.model.oddities import encodable, plausible
from bot.model.plans import Plan
from bot.model.refs import Ref
from bot.model.words import shorten

_LONGEST_TEXT = 8000
_LONGEST_NAME = 320  # Kubernetes allows 253, and PostgreSQL indexes a few thousand bytes at most
_MOST_LINES = 200
_LONGEST_HOLD = timedelta(days=3650)


def bounded(finding: Finding) -> Finding:
    since, hold = plausible(finding.since), finding.hold
    finding = replace(
        finding,
        since=since and since.astimezone(UTC),
        hold=hold and min(max(hold, timedelta()), _LONGEST_HOLD),
        evidence=finding.evidence[:_MOST_LINES],
    )
    if len(finding.subject.qualified_name) <= _LONGEST_NAME and _is_plain(finding):
        return finding
    tidy: Finding = _tidy(finding, _LONGEST_TEXT)
    return tidy


def _is_plain(finding: Finding) -> bool:
    try:
        encoded = msgspec.json.encode(finding)
    except UnicodeEncodeError:
        return False
    return len(encoded) <= _LONGEST_TEXT and b"\\u0000" not in encoded


def _tidy(value: Any, longest: int) -> Any:
    if isinstance(value, str):
        return encodable(shorten(value, longest)).replace("\0", "\ufffd")
    if isinstance(value, tuple):
        return tuple(_tidy(each, longest) for each in value)
    if not isinstance(value, Struct):
        return value
    fields = asdict(value)
    if isinstance(value, Plan):
        del fields["steps"]  # what a fix writes is never altered
    longest = _LONGEST_NAME if isinstance(value, Ref) else longest
    return replace(value, **{name: _tidy(each, longest) for name, each in fields.items()})
