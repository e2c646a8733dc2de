"""The audit log's entries, each sealed by a hash that covers the one before it."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

GENESIS = "0" * 64


class Entry(Struct, frozen=True):
    seq: int
    time: str
    cluster: str
    incident: str
    event: str
    actor: str
    detail: str  # canonical JSON
    prev: str
    hash: str = ""

    def as_json(self) -> dict[str, Any]:
        return {
            "seq": self.seq,
            "time": self.time,
            "cluster": self.cluster or None,
            "incident": self.incident or None,
            "event": self.event,
            "actor": self.actor,
            "detail": self.details,
            "prev": self.prev,
            "hash": self.hash,
        }

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time)

    @property
    def details(self) -> Any:
        try:
            return json.loads(self.detail)
        except ValueError:
            return {"unreadable": self.detail}

    def expected_hash(self) -> str:
        """SHA-256 of the exported entry without its hash, so that an export can be checked by itself."""
        sealed = {key: value for key, value in self.as_json().items() if key != "hash"}
        return hashlib.sha256(canonical(sealed).encode()).hexdigest()


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def entry_time(moment: datetime) -> str:
    """Of fixed width and in UTC, so that entries can be filtered by comparing text."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
