"""What every event has."""

from typing import Any

from msgspec import Struct

BOT = "svcat-bot"
AuditRecord = tuple[str, dict[str, Any]]  # an entry's `event` and `detail`


class BotEvent(Struct, frozen=True, kw_only=True, omit_defaults=True):
    cluster: str = ""
    incident: str = ""
    actor: str = BOT

    def audit_record(self) -> AuditRecord | None:
        return None
