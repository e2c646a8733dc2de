"""The addresses in a workload's own settings."""

import re
from collections.abc import Iterator
from typing import Any

from bot.playbook import Ref, Unknown, View, Workload
from playbooks.common.failed_calls import TELEMETRY, Address

_ADDRESS_SETTING = re.compile(
    r"host|addr|url|uri|dsn|endpoint|server|broker|conn|upstream|port", re.IGNORECASE
)
_IN_TEXT = re.compile(
    r"(?:://(?:[^\s/@]*@)?|(?i:host|server)=)([a-z0-9][a-z0-9.-]*)(?::(\d+))?"
    r"|(?<![\w.:/-])([a-z0-9][a-z0-9.-]*):(\d{2,5})\b(?!@)"
)
# As in an init container's loop.
_WAITS_FOR = re.compile(
    r"\b(?:nc(?: -\w+(?: \d+)?)+|nslookup|(?:pg_isready|mysqladmin|redis-cli)[^;|&]{0,80}? -h)"
    r" ([a-z][a-z0-9.-]*)(?: (?:-p )?(\d{2,5}))?(?![^\s;])"
)


def addresses_of(view: View, subject: Ref) -> list[Address]:
    """It costs a request, so ask only about a workload that fails."""
    workload = view.resolve(subject)
    whole = view.whole(workload) if isinstance(workload, Workload) else {}
    if isinstance(whole, Unknown):
        return []
    return configured_addresses(whole.get("spec", {}).get("template", {}).get("spec", {}))


def configured_addresses(pod_spec: dict[str, Any]) -> list[Address]:
    """The hosts and ports in a pod spec's environment and arguments. Not fit to print: some may be neither."""
    found: list[Address] = []
    for name, value in _settings(pod_spec):
        if TELEMETRY.search(f"{name} {value}"):
            continue
        found += [Address(m[1] or m[3], int(m[2] or m[4] or 0)) for m in _IN_TEXT.finditer(value)]
        if _ADDRESS_SETTING.search(name) and re.fullmatch(r"[a-z0-9][a-z0-9.-]*", value):
            found.append(Address("", int(value)) if value.isdecimal() else Address(value))
    return list(dict.fromkeys(found))


def _settings(pod_spec: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for container in (*pod_spec.get("initContainers", ()), *pod_spec.get("containers", ())):
        yield from ((each.get("name", ""), str(each.get("value", ""))) for each in container.get("env", ()))
        words = " ".join(map(str, (*container.get("command", ()), *container.get("args", ())))).split()
        yield from (("host", ":".join(filter(None, found))) for found in _WAITS_FOR.findall(" ".join(words)))
        for before, word in zip(("", *words), words, strict=False):
            flag, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
            yield flag if flag.startswith("-") else "", value
