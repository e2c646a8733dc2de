"""What differs between the kinds of receiver."""

from typing import Protocol

from bot.model.notices import Notice
from bot.outbound import Answer


class Transport(Protocol):
    # Its pages wake someone and cannot be changed once open: calling again takes a new page,
    # and one that is over before it could be sent is better not sent.
    wakes_people: bool
    per_second: float
    refusal: int | None  # the status that says that this notice will never be taken
    gone: int | None  # the status that says that none will

    def check_credential(self) -> None:
        """Raises `UserError`."""

    async def send(self, notice: Notice) -> Answer:
        """Raises `UserError` for its credential, and `OutboundError`."""
