"""The addresses in a workload's environment and arguments. Nothing else of a value leaves this module."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from playbooks.common.failed_calls import TELEMETRY

_HOST = r"[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)*"
# With an @ further on, what looks like a host could be a user or a part of a password.
_URL = re.compile(rf"[a-z][a-z\d+.:-]*:///?(?:[^/?#\s]*@)?({_HOST})\.?(?::(\d{{2,5}}))?(?:[/?;][^@\s]*)?")
_BARE = re.compile(rf"({_HOST})\.?(?::(\d{{2,5}}))?")
_NETWORK_SCHEME = re.compile(
    r"(?:jdbc:|r2dbc:)?(?:https?|grpcs?|wss?|tcp|dns|postgres|mysql|maria|sqlserver|mongodb:|redis|amqp|nats|mqtt)"
)
_NAMES_ADDRESS = re.compile(
    r"(?:host(?:name)?|addr(?:ess)?|server|endpoint|broker|url|uri|upstream)s?$", re.I
)
_NAMES_HOST = re.compile(r"(?:host(?:name)?|addr(?:ess)?)$", re.IGNORECASE)
_SECRET = re.compile(r"pass|pwd|secret|token|cred|key", re.IGNORECASE)
# Its own names, and those that it only hands on.
_NOT_CALLED = re.compile(
    r"listen|bind|advertis|public|external|allowed|cors|origin|no_?proxy|redirect|callback|issuer|audience"
    r"|virtual|vhost|image|^hostname$",
    re.IGNORECASE,
)


class Setting(NamedTuple):
    name: str
    host: str
    port: int

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host


def addresses_in(pod_spec: dict[str, Any]) -> list[Setting]:
    found: list[Setting] = []
    for container in (*pod_spec.get("initContainers", ()), *pod_spec.get("containers", ())):
        values = dict(_values(container))
        for name, value in values.items():
            parsed = list(_parsed(name, value, values))
            if parsed and not _NOT_CALLED.search(name) and not TELEMETRY.search(f"{name} {value}"):
                found += parsed
    aliases = {host for each in pod_spec.get("hostAliases", ()) for host in each.get("hostnames", ())}
    return [each for each in dict.fromkeys(found) if each.host not in (*aliases, "localhost")]


def _values(container: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield from ((str(each.get("name")), str(each.get("value", ""))) for each in container.get("env", ()))
    words = " ".join(map(str, (*container.get("command", ()), *container.get("args", ())))).split()
    for before, word in zip(("", *words), words, strict=False):
        flag, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
        if re.fullmatch(r"--[a-z][\w.-]{1,60}|-[a-z][a-z.-]*(?:addr|host|url|server)[a-z]*", flag):
            yield flag, value
        elif _URL.fullmatch(word):
            yield "an argument", word


def _parsed(name: str, value: str, values: dict[str, str]) -> Iterator[Setting]:
    if url := _URL.fullmatch(value):
        if _NETWORK_SCHEME.match(value):
            yield Setting(name, url[1], int(url[2] or 0))
        return
    if not _NAMES_ADDRESS.search(name) or _SECRET.search(name):
        return
    for bare in filter(None, map(_BARE.fullmatch, value.split(","))):
        if bare[2] or _NAMES_HOST.search(name) or ".svc" in bare[1]:
            beside = values.get(_NAMES_HOST.sub("PORT" if name.isupper() else "port", name), "")
            if bare[1] not in ("true", "false", "none", "auto"):
                yield Setting(name, bare[1], int(bare[2] or (beside if beside.isdecimal() else 0)))
