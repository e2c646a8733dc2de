"""The times and text that the rest of the bot can rely on, whatever an object holds."""

import re
from datetime import UTC, datetime, timedelta

# Outside these a time is a placeholder for "never" or "not yet", and arithmetic on it can overflow.
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = EARLIEST + timedelta(seconds=2**34)  # in the year 2514
NOT_INDEXED = "the playbook failed to index it"  # begins a gap's reason
_SURROGATE = re.compile("[\ud800-\udfff]")


def plausible(moment: datetime | None) -> datetime | None:
    return moment if moment and moment.tzinfo and EARLIEST <= moment <= LATEST else None


def encodable(text: str) -> str:
    """Half a surrogate pair has no UTF-8. It is replaced, as the API server would replace it."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
