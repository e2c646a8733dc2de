"""One line of `doctor`'s report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    state: Literal["ok", "warn", "FAIL"]
    topic: str
    text: str
