"""The repositories that may get pull requests."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from msgspec import Struct
from pydantic import field_validator

from bot.settings.sections import Section
from bot.settings.values import Url

_HOST = r"(?:[\w.~%+:=-]+@)?(?P<host>[a-z0-9][\w.-]*|\[[0-9a-f:]+\])"
_SPELLINGS = (
    re.compile(rf"(?P<scheme>https?|ssh|git)://{_HOST}(?::(?P<port>\d+))?/(?P<path>.+)", re.I | re.A),
    re.compile(rf"{_HOST}:/?(?P<path>[^/].*)", re.I | re.A),
)
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_API_PATHS = {"github": "/api/v3", "gitlab": "/api/v4", "gitea": "/api/v1"}


class _Address(Struct, frozen=True):
    scheme: str  # empty unless it is http or https
    host: str
    port: str  # empty for the scheme's own, and for ssh, whose port says nothing of the web's
    path: str


def _parse(url: str, *, wildcards: bool = False) -> _Address | None:
    found = next(filter(None, (spelling.fullmatch(url.strip()) for spelling in _SPELLINGS)), None)
    if not found:
        return None
    parts = found.groupdict("")
    path = re.sub(r"(?i)\.git$", "", parts["path"].rstrip("/"))
    segment = r"[\w.*?-]+" if wildcards else r"[\w.-]+"
    if not all(re.fullmatch(segment, name, re.A) and name.strip(".") for name in path.split("/")):
        return None
    scheme, host, port = parts.get("scheme", "").lower(), parts["host"].lower(), parts.get("port", "")
    if not scheme.startswith("http"):
        return _Address("", _SSH_HOSTS.get(host, host), "", path)
    return _Address(scheme, host, "" if (scheme, port) in (("https", "443"), ("http", "80")) else port, path)


class Repository(Section):
    url: str
    forge: Literal["github", "gitlab", "gitea"]
    api_url: Url | None = None
    token_file: Path
    ca_file: Path | None = None

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if re.match(r"\s*(https?://[^/]*|\w+://[^/]*:[^/]*)@", url, re.I):
            raise ValueError("leave the user and password out of the address; the token goes in token_file")
        if not _parse(url, wildcards=True):
            raise ValueError(
                f"{url!r} is not a repository's address such as https://github.com/acme/deploy; "
                "* may stand in its path, but not in its host"
            )
        return url.strip()

    @property
    def api(self) -> str:
        """The only address that gets the token. No part of it comes from a cluster."""
        if self.api_url:
            return self.api_url.rstrip("/")
        own = self._address
        if self.forge == "github" and (own.host == "github.com" or own.host.endswith(".ghe.com")):
            return f"https://api.{own.host}"
        return f"{own.scheme or 'https'}://{own.host}{own.port and ':'}{own.port}{_API_PATHS[self.forge]}"

    @property
    def pattern(self) -> str:
        """Of the names that the forge knows its repositories by, such as `platform/*`."""
        return self._name(self._address)

    def covers(self, name: str) -> bool:
        depth = name.count("/")
        is_name = depth >= 1 if self.forge == "gitlab" else depth == 1
        return is_name and fnmatchcase(name.lower(), self.pattern.lower())

    def name_of(self, url: str) -> str | None:
        """The forge's name for the repository at that address, if this entry allows it."""
        own, other = self._address, _parse(url)
        if not other or other.host != own.host or (own.scheme and other.scheme and own.port != other.port):
            return None
        name = self._name(other)
        return name if self.covers(name) else None

    @property
    def _address(self) -> _Address:
        address = _parse(self.url, wildcards=True)
        assert address
        return address

    def _name(self, address: _Address) -> str:
        """A forge that is served from a folder has that folder in its web addresses, but not in ssh's."""
        api = _parse(self.api)
        if not api or not address.scheme or api.host != address.host:
            return address.path
        folder = api.path.removesuffix(_API_PATHS[self.forge][1:])
        return address.path.removeprefix(folder) if folder.endswith("/") else address.path
