"""Runbooks and dashboards on cards."""

import re

from pydantic import Field, field_validator

from bot.settings.sections import Match
from bot.settings.values import Url

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
LABEL = "labels."
_KNOWN = ("code", "cluster", "namespace", "name", "kind", "incident", "severity", "start", "end")
_LABEL_KEY = re.compile(re.escape(LABEL) + r"[\w./-]+")


class LinkTemplate(Match):
    text: str = Field(min_length=1, max_length=75)
    url: Url

    @field_validator("url")
    @classmethod
    def _can_be_filled_in(cls, url: str) -> str:
        known = ", ".join(f"{{{name}}}" for name in (*_KNOWN, f"{LABEL}KEY"))
        braces = "Write a brace that belongs to the address as %7B or %7D"
        for name in PLACEHOLDER.findall(url):
            if name not in _KNOWN and not _LABEL_KEY.fullmatch(name):
                raise ValueError(f"there is no placeholder {{{name}}}; the known ones are {known}. {braces}")
        if re.search("[{}]", PLACEHOLDER.sub("", url)):
            raise ValueError(f"a brace encloses no placeholder; the known ones are {known}. {braces}")
        if "{" in host_of(url).replace("{cluster}", ""):
            raise ValueError("only {cluster} may stand in the host, or a tenant could choose where it leads")
        if "@" in host_of(url):
            raise ValueError("a link is shown to everyone, so it cannot hold a user name or password")
        return url


def host_of(url: str) -> str:
    return re.split("[/?#]", url.partition("://")[2], maxsplit=1)[0]
