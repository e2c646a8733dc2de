"""Events of attention: owners, snoozes, silences, the pause, reminders and digests."""

from datetime import datetime, timedelta
from typing import Literal

from bot.model.digests import Digest
from bot.model.events.base import AuditRecord, BotEvent
from bot.model.refs import Ref


class Handled(BotEvent, frozen=True, kw_only=True, tag="handled"):
    """A person has muted or unmuted an incident."""

    how: Literal["owned", "dismissed", "reopened", "snoozed"]  # "owned" only from before there was `Owned`
    until: datetime | None = None  # of a snooze; unset means until the incident changes

    def audit_record(self) -> AuditRecord:
        return self.how, {"until": self.until.isoformat()} if self.until else {}


class Owned(BotEvent, frozen=True, kw_only=True, tag="owned"):
    """An incident has a new owner: the actor, or someone that the actor has handed it to."""

    owner: str
    previous: str = ""

    def audit_record(self) -> AuditRecord:
        return "owned", {"owner": self.owner, "previous": self.previous or None}


class Released(BotEvent, frozen=True, kw_only=True, tag="released"):
    """An open incident has no owner any more. One that ends loses its owner without this."""

    previous: str

    def audit_record(self) -> AuditRecord:
        return "released", {"previous": self.previous}


class Disputed(BotEvent, frozen=True, kw_only=True, tag="disputed"):
    """A person says that the diagnosis is wrong."""

    code: str
    subject: Ref
    title: str
    reason: str = ""

    def audit_record(self) -> AuditRecord:
        about = {"code": self.code, "subject": self.subject.slashed, "title": self.title}
        return "disputed", {**about, "reason": self.reason}


class Paused(BotEvent, frozen=True, kw_only=True, tag="paused"):
    """All fixes are stopped: by a person, or else by the settings."""

    reason: str = ""

    def audit_record(self) -> AuditRecord:
        return "paused", {"reason": self.reason}


class Resumed(BotEvent, frozen=True, kw_only=True, tag="resumed"):
    still_paused: bool = False  # the settings and a person had both paused them

    def audit_record(self) -> AuditRecord:
        return "resumed", {"still_paused": self.still_paused or None}


class SnoozeEnded(BotEvent, frozen=True, kw_only=True, tag="snooze-ended"):
    title: str


class Unattended(BotEvent, frozen=True, kw_only=True, tag="unattended"):
    """Nobody has taken a critical incident."""

    title: str
    waited: timedelta
    approvers: tuple[str, ...]


class SilenceEvent(BotEvent, frozen=True, kw_only=True):
    silence: str
    pattern: str
    until: datetime


class Silenced(SilenceEvent, frozen=True, kw_only=True, tag="silenced"):
    reason: str
    within: tuple[str, ...] = ()  # a narrowed approver's scopes, in words

    def audit_record(self) -> AuditRecord:
        scope = {"within": self.within} if self.within else {}
        about = {"silence": self.silence, "pattern": self.pattern, **scope}
        return "silenced", {**about, "until": self.until.isoformat(), "reason": self.reason}


class Unsilenced(SilenceEvent, frozen=True, kw_only=True, tag="unsilenced"):
    def audit_record(self) -> AuditRecord:
        return "unsilenced", {"silence": self.silence, "pattern": self.pattern}


class DigestDue(BotEvent, frozen=True, kw_only=True, tag="digest-due"):
    channel: str
    digest: Digest

    def audit_record(self) -> AuditRecord:
        return "digest", {"channel": self.channel, "slot": self.digest.end.isoformat()}
