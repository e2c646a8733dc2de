"""New pods that are refused by what they call, and whether the release changed what they present to it."""

import json
import re
from collections.abc import Iterator, Sequence

from playbooks.common.call_errors import Trouble, call_error
from playbooks.common.failed_calls import STACK_FRAME, TELEMETRY, died_of_own_fault, is_mild
from playbooks.common.settings import configured_addresses
from playbooks.workloads.revision_faults import Spec, references

_STORE = r"dsn|conn|db|database|sql|pg|postgres|mongo|redis|amqp|rabbit|kafka"
_LOGIN = ("are refused their login", rf"user|pass|pwd|secret|token|auth|cred|key|role|client.?id|{_STORE}")
_CONCERNED = {
    Trouble.LOGIN: _LOGIN,
    Trouble.NO_DATABASE: ("ask for a database that does not exist", _STORE),
    Trouble.READ_ONLY: ("write to a database that is read-only", _STORE),
    Trouble.CERTIFICATE: (
        "reject a certificate",
        rf"tls|ssl|cert|trust|(?<![a-z])ca(?![a-z])|verify|proxy|{_STORE}",
    ),
}
_TUNING = re.compile(r"pool|timeout|retr[iy]|size|level|(?<![a-z])(?:max|min)", re.IGNORECASE)
_KEY_REFUSED = re.compile(
    r"InvalidAccessKeyId|InvalidClientTokenId|ExpiredToken|invalid_client|invalid_grant|401:? Unauthorized"
    r"|(?:invalid|incorrect) api.?key",
    re.IGNORECASE,
)
_LAST_LINES = 3


def turned_away(log: Sequence[str], old: Spec, new: Spec) -> str:
    """Words to follow "The new pods". Empty if they are not, or if the release changed a setting concerned."""
    error = call_error(tuple(log))
    found = _CONCERNED.get(error.trouble) if error else None
    words, names = found or (_LOGIN if _key_is_refused(log) else ("", ""))
    if not words or set(_settings(old, names)) != set(_settings(new, names)):
        return ""
    before, after = ({each.host for each in configured_addresses(spec)} for spec in (old, new))
    called = {each.host for each in error.addresses} if error else set()
    return "" if called & (after - before) else words


def _key_is_refused(log: Sequence[str]) -> bool:
    end = [line for line in log if line.strip() and not STACK_FRAME.match(line)][-_LAST_LINES:]
    return any(
        _KEY_REFUSED.search(line)
        and not (is_mild(line) or TELEMETRY.search(line) or died_of_own_fault(end[n + 1 :]))
        for n, line in enumerate(end)
    )


def _settings(spec: Spec, names: str) -> Iterator[str]:
    """Whole ConfigMaps and Secrets count by their names, since the bot does not read them."""

    def concerned(name: str) -> bool:
        return bool(re.search(names, name, re.IGNORECASE)) and not _TUNING.search(name)

    yield str(spec.get("serviceAccountName") or "default")
    yield from map(repr, references(spec.get("volumes")))
    for container in (*(spec.get("initContainers") or ()), *(spec.get("containers") or ())):
        yield from map(repr, references(container.get("envFrom")))
        for each in container.get("env") or ():
            if concerned(each.get("name", "")) or re.search(r"://\S+@", str(each.get("value", ""))):
                yield json.dumps(each, sort_keys=True, default=str)
        words = " ".join(
            map(str, (*(container.get("command") or ()), *(container.get("args") or ())))
        ).split()
        for word, following in zip(words, (*words[1:], ""), strict=False):
            if re.search(r"://\S+@", word) or (word.startswith("-") and concerned(word.partition("=")[0])):
                yield word if "=" in word or not word.startswith("-") else f"{word} {following}"
