"""The program in a stand-in container. Its `SANDBOX_` variables describe it; its spec decides its fate.

START    seconds before it listens             PORT     the only port that it listens on
SLOW     seconds that each check takes         STALL    "6/2": its checks hang for 6 s after every 2 s
SICK     from this age, checks answer 503      UNREADY  the same, for its readiness probe alone
MEMORY   MiB that it needs                     LEAK     MiB more that it takes each second
DISK     MiB that it writes each second        LACKS    a command that its image does not have
EXIT     it ends with this status              RUNS     seconds before it ends so
FAILS    only so many runs end with EXIT       TERM     its status after SIGTERM (143), or "ignore"
HOOK     "postStart" or "preStop" fails        NETWORK  "exhausted": its pod gets no address
LOG      a line that it prints                 LISTS    an API path that it keeps listing, as its service account
ONLY     the one path that is slow, stalls or is sick

An image whose name ends in `-missing` cannot be pulled.
"""

import math
from typing import Annotated, Literal

import msgspec

from bot.sandbox.admin import Json

_PREFIX = "SANDBOX_"


class Behaviour(msgspec.Struct, frozen=True, rename="upper", forbid_unknown_fields=True):
    start: float = 0
    port: int | None = None
    slow: float = 0
    stall: Annotated[str, msgspec.Meta(pattern=r"^\d+/[1-9]\d*$")] = "0/1"
    sick: float = math.inf
    only: str = ""
    unready: float = math.inf
    memory: float = 0
    leak: float = 0
    disk: float = 0
    lacks: str = ""
    exit: int | None = None
    runs: float = 0.5
    fails: float = math.inf
    term: int | Literal["ignore"] = 143
    hook: Literal["", "postStart", "preStop"] = ""
    network: Literal["", "exhausted"] = ""
    log: str = ""
    lists: str = ""

    def listens(self, port: int | None, age: float) -> bool:
        return age >= self.start and (port is None or self.port in (None, port))

    def answers_after(self, path: str, age: float) -> float:
        """Seconds that a check takes which is made at this age."""
        if self._spares(path):
            return 0
        stall, calm = map(float, self.stall.split("/"))
        into = (age - self.start) % (calm + stall)
        return self.slow + (calm + stall - into if into >= calm else 0)

    def is_well(self, probe: str, path: str, age: float) -> bool:
        return (age < self.sick or self._spares(path)) and (probe != "readiness" or age < self.unready)

    def mebibytes_used(self, age: float) -> float:
        return self.memory + self.leak * age

    def _spares(self, path: str) -> bool:
        return self.only not in ("", path)


def behaviour_of(container: Json) -> Behaviour:
    """Raises ValueError for a variable that makes no sense."""
    variables = {
        each["name"].removeprefix(_PREFIX): each.get("value", "")
        for each in container.get("env", ())
        if each["name"].startswith(_PREFIX)
    }
    try:
        return msgspec.convert(variables, Behaviour, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"bad {_PREFIX} variable: {error}") from error
