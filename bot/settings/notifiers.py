"""Who is told besides Slack. docs/paging.md describes it."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from bot.model.findings import Severity
from bot.settings.sections import Match
from bot.settings.values import as_list


def _http(url: str) -> str:
    """Unlike other addresses, a webhook's can be a credential, so the error does not quote it."""
    scheme, _, rest = url.strip().partition("://")
    if scheme not in ("http", "https") or not rest or rest.startswith("/") or len(rest.split()) > 1:
        raise ValueError("this is not an http or https URL")
    try:
        _ = urlsplit(url.strip()).port
    except ValueError:
        raise ValueError("the host or port of this URL is malformed") from None
    return url.strip()


class BaseReceiver(Match):
    type: str
    url: Annotated[str, AfterValidator(_http)]
    name: str = Field(default="", pattern=r"^[\w.-]{0,63}$")
    ca_file: Path | None = None

    @property
    def credential_file(self) -> Path:
        raise NotImplementedError

    @field_validator("severities")
    @classmethod
    def _alerts_only(cls, severities: list[Severity]) -> list[Severity]:
        if not severities:
            raise ValueError("choose critical, warning or both, or leave this key out")
        if "info" in severities:
            raise ValueError("info findings go only to the digest; choose critical, warning or both")
        return severities

    @model_validator(mode="after")
    def _named(self) -> Self:
        """Open pages are stored under the name, so it must not depend on the place in the list."""
        address = hashlib.sha256(f"{self.url} {self.credential_file}".encode()).hexdigest()
        self.name = self.name or f"{self.type}-{address[:8]}"
        return self


class PagerDuty(BaseReceiver):
    type: Literal["pagerduty"]
    routing_key_file: Path
    url: Annotated[str, AfterValidator(_http)] = "https://events.pagerduty.com/v2/enqueue"
    severities: Annotated[list[Severity], BeforeValidator(as_list)] = ["critical"]
    pages_per_minute: int = Field(default=5, ge=1, le=1000)
    page_again: bool = False

    @property
    def credential_file(self) -> Path:
        return self.routing_key_file


class Webhook(BaseReceiver):
    type: Literal["webhook"]
    secret_file: Path
    pages_per_minute: int = Field(default=20, ge=1, le=1000)

    @property
    def credential_file(self) -> Path:
        return self.secret_file


Receiver = Annotated[PagerDuty | Webhook, Field(discriminator="type")]


def _one_address_each(receivers: list[Receiver]) -> list[Receiver]:
    """Entries with one name are one receiver with several matchers."""
    addresses: dict[str, tuple[str, str, Path]] = {}
    for each in receivers:
        address = each.type, each.url, each.credential_file
        if addresses.setdefault(each.name, address) != address:
            raise ValueError(f"two different receivers are named {each.name}; give each a name of its own")
    return receivers


Receivers = Annotated[list[Receiver], AfterValidator(_one_address_each)]
