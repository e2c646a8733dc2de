"""A fix that a person has asked for. It is an offer with no incident: its own id stands where one's would."""

from datetime import timedelta
from typing import Literal

from msgspec import Struct

PREFIX = "req-"
LIFE = timedelta(hours=1)  # no symptom shows that it is still wanted, so an unapproved one lapses


class Request(Struct, frozen=True, omit_defaults=True):
    by: str
    number: int = 0  # the replicas, for a scale
    closed: Literal["", "dismissed", "expired", "replaced"] = ""  # without having been approved
    closed_by: str = ""


def is_request(id: str) -> bool:
    """For the `incident` of an offer, an event or an audit entry, and for a card's topic."""
    return id.startswith(PREFIX)
