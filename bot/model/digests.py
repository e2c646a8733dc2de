"""What happened in a period, as data."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

Ending = Literal[
    "fixed",
    "holding",  # its fix works so far
    "unconfirmed",  # a fix had run, and was not seen to be what helped
    "after-change",
    "unexplained",
    "merged",
    "downgraded",  # it is no longer an alert
    "abandoned",
]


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
    self_healed: int  # ended with no fix or change seen, which is no proof that it healed by itself
    did_not_help: int
    approvals: tuple[Approval, ...]
    time_to_approve: timedelta | None
    time_to_recover: timedelta | None
    repeats: tuple[tuple[str, int], ...]
    hygiene: tuple[Hygiene, ...]
    ending_silences: tuple[tuple[str, datetime], ...]
    open_at_start: int | None = None  # unset, like what follows, in the digests of earlier releases
    came_back: int = 0
    endings: dict[Ending, int] = {}
    undone: int = 0
    held: int = 0  # fixes verified in this period, whose incidents had ended before it
    disputed: tuple[tuple[str, int], ...] = ()  # by code, the incidents whose diagnosis was called wrong
    confined: tuple[str, ...] = ()  # for each cluster of which only some namespaces are watched, which

    @property
    def new(self) -> int:
        return self.trend[-1]

    @property
    def quiet(self) -> bool:
        happened = self.new or self.fixed or self.self_healed or self.did_not_help or self.approvals
        told = self.endings or self.undone or self.held or self.disputed
        return not (happened or told or self.open or self.ending_silences)
