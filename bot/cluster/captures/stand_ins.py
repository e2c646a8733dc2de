"""What a capture holds in the place of a withheld value."""

import re
from collections.abc import Collection, Hashable

from bot.model.masking import SECRET_KEY

_HOST = r"(?:[a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?|\[[\da-f:]+\])"
_ADDRESS = rf"{_HOST}\.?(?::\d{{1,5}})?"
_ADDRESSES = re.compile(rf"(?:{_ADDRESS}|:\d{{1,5}})(?:,{_ADDRESS})*")
# With an @ further on, what looks like a host could be a user or a part of a password.
_URL = re.compile(
    rf"(?P<scheme>(?:jdbc:|r2dbc:)?[a-z][a-z\d+]{{1,20}}:///?)(?:(?P<user>[^/?#\s]*)@)?"
    rf"(?P<address>{_ADDRESS}(?:,{_ADDRESS})*)(?P<rest>[/?;][^@\s]*)?"
)
_IN_CONNECTION_STRING = re.compile(rf"(?:(?<![^\s;])(?i:host|server)=|@tcp\()({_ADDRESS})(?![^\s;,)])")
_NAMES_ADDRESS = re.compile(
    r"(?:host(?:name)?|addr(?:ess)?|server|endpoint|broker|ur[il]|upstream|listen|bind)(?:e?s)?$", re.I
)
_NAMES_PORT = re.compile(r"(?:(?<![A-Za-z])(?i:(?:pg)?port)|(?<=[a-z])Port)$")
_NAMES_SECRET = re.compile(r"pass|pwd|secret|token|cred|key(?!cloak)", re.IGNORECASE)
_OPTION = re.compile(r"--[a-z][a-z.-]{1,40}|-[a-z]|-[a-z.-]{0,30}(?:addr|host|url|server|port)[a-z]*")
# These say how the words after them are to be read: as a script, or as the host that is waited for.
_PROGRAM = re.compile(
    r"(?:/usr)?(?:/bin/)?(?:(?:ba|da|a)?sh|exec|nc|nslookup|pg_isready|mysqladmin|redis-cli)"
)
_SHELL_OPTIONS = re.compile(r"-[cexulzvw]{2,4}")
_BEFORE_A_HOST = re.compile(r"-h|-[vw]*z[vw]*|nc|nslookup")
_LONG_AND_MIXED = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^.]{12,}")
_SHORTEST_SECRET = 6
WORD = re.compile(r"""[^\s"'`\\=,;:@/?&|()<>{}\[\]]+""")


class StandIns:
    """Numbered in the order of meeting, so a stand-in says nothing of its value but what it equals."""

    def __init__(self, services: Collection[str]) -> None:
        self.secrets: set[str] = set()  # withheld values that are credentials by their name or place
        self.tokens: set[str] = set()  # parts of the others that look like one
        self.hosts: set[str] = set()  # what was let through
        self._services = services
        self._numbers: dict[Hashable, int] = {}

    def opaque(self, name: str, value: str) -> str:
        """Values are compared only under one name: a password must not show that it equals a guessable setting."""
        if not value:
            return value
        if SECRET_KEY.search(name) and len(value) >= _SHORTEST_SECRET:
            self.secrets.add(value)
        self.tokens.update(filter(_LONG_AND_MIXED.fullmatch, WORD.findall(value)))
        return f"[masked_{self._numbers.setdefault((name, value), len(self._numbers) + 1)}]"

    def setting(self, name: str, value: str) -> str:
        """Of a variable's or an option's value, only an address's host and port stay."""
        if url := _URL.fullmatch(value):
            return self._url(url)
        if self._is_address(name, value):
            self.hosts.update(WORD.findall(value))
            return value
        hosts = () if SECRET_KEY.search(name) else _IN_CONNECTION_STRING.findall(value)
        self.hosts.update(word for host in hosts for word in WORD.findall(host))
        return " ".join([self.opaque(name, value), *(f"host={host}" for host in hosts)])

    def command(self, parts: list[str]) -> list[str]:
        """Word by word, so that a script and the same words as arguments still read alike."""
        shown, before = [], ""
        for part in parts:
            words: list[str] = []
            for word in part.split():
                words.append(self._word(before, word))
                before = word
            # Within quotes, a word that looks harmless may be a piece of a password.
            quoted = _quoted_words(part)
            shown.append(
                " ".join(
                    self.opaque("", word) if number in quoted else words[number]
                    for number, word in enumerate(part.split())
                )
            )
        return shown

    def _word(self, before: str, word: str) -> str:
        option = before if _OPTION.fullmatch(before) else ""
        if SECRET_KEY.search(before) and before.startswith("-"):
            return self.opaque(before, word)
        name, equals, value = word.partition("=")
        if _OPTION.fullmatch(name):
            return name + equals + self.setting(name, value)
        if _PROGRAM.fullmatch(word) or (_PROGRAM.fullmatch(before) and _SHELL_OPTIONS.fullmatch(word)):
            return word
        bare = word.removesuffix(";")
        if self._is_service(bare) and _BEFORE_A_HOST.fullmatch(before):
            return word
        if self._is_service(before) and bare.isdecimal() and len(bare) <= 5:
            return word
        if equals and SECRET_KEY.search(name):
            self.opaque(name, value.strip("\"';"))
        return self.setting(option if option.startswith("--") or len(option) > 2 else "", word)

    def _url(self, url: re.Match[str]) -> str:
        user, rest = url["user"] or "", url["rest"] or ""
        self.opaque("password", user.partition(":")[2])
        self.hosts.update(WORD.findall(url["address"]))
        login = f"{self.opaque('://', user)}@" if user else ""
        path = rest if len(rest) < 2 else f"/{self.opaque('/', rest)}"
        return url["scheme"] + login + url["address"] + path

    def _is_address(self, name: str, value: str) -> bool:
        if _NAMES_SECRET.search(name) or not _ADDRESSES.fullmatch(value):
            return False
        if value.isdecimal():
            return len(value) <= 5 and bool(_NAMES_PORT.search(name))
        host, colon, _ = value.partition(":")
        return bool(_NAMES_ADDRESS.search(name) or (colon and "," not in value and self._is_service(host)))

    def _is_service(self, host: str) -> bool:
        return bool(re.fullmatch(_HOST, host)) and host.partition(".")[0] in self._services


def _quoted_words(part: str) -> set[int]:
    """The places of the words inside a quotation of several words."""
    inside: set[int] = set()
    for quotation in re.finditer(r""""[^"]*"|'[^']*'""", part):
        if len(words := quotation[0].split()) > 1:
            first = len(part[: quotation.start() + 1].split()) - 1
            inside.update(range(first, first + len(words)))
    return inside
