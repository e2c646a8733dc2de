"""What happened in a period, as data."""

from datetime import datetime, timedelta

from msgspec import Struct


class OpenIncident(Struct, frozen=True):
    id: str
    cluster: str
    severity: str
    title: str
    age: timedelta


class Approval(Struct, frozen=True):
    people: tuple[str, ...]
    title: str
    outcome: str


class Hygiene(Struct, frozen=True):
    code: str
    count: int
    examples: tuple[str, ...]


class Digest(Struct, frozen=True, kw_only=True):
    start: datetime
    end: datetime
    timezone: str
    open: int
    oldest: tuple[OpenIncident, ...]
    trend: tuple[int, ...]  # new incidents in each of the last periods; this one is last
    fixed: int
    self_healed: int
    did_not_help: int
    approvals: tuple[Approval, ...]
    time_to_approve: timedelta | None
    time_to_recover: timedelta | None
    repeats: tuple[tuple[str, int], ...]
    hygiene: tuple[Hygiene, ...]
    ending_silences: tuple[tuple[str, datetime], ...]

    @property
    def new(self) -> int:
        return self.trend[-1]

    @property
    def quiet(self) -> bool:
        happened = self.new or self.fixed or self.self_healed or self.did_not_help or self.approvals
        return not (happened or self.open or self.ending_silences)
