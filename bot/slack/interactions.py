"""What people send from Slack, and the form in which a module offers its commands and buttons."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from bot.slack.blocks import Message
from bot.slack.people import Person

NOT_FOR_YOU = "You may not use this bot. Whoever runs it can add you."
NOT_ON_RECORD = (
    "This is no longer on record. "
    "If another install shares this Slack app, the click may have been meant for it."
)
ALREADY_OVER = "This incident is already over."


class Typed(Struct, frozen=True):
    """A slash command, with the text that follows its name."""

    person: Person
    text: str
    channel: str = ""


class Click(Struct, frozen=True):
    person: Person
    action: str
    value: str
    trigger: str = ""
    channel: str = ""
    entered: str = ""  # what a modal's one input held when it was submitted


def view_metadata(channel: str, value: str) -> str:
    """Slack names no channel for what happens in a modal, so the modal remembers where to reply."""
    return f"{channel}:{value}"


class Command(Struct, frozen=True):
    usage: str  # its name first
    about: str
    answer: Callable[[Typed], Awaitable[Message]]
    for_viewers: bool = True  # if not, `answer` checks the person itself, and audits a refusal

    @property
    def name(self) -> str:
        return self.usage.split()[0]


# Returns a private reply, or nothing when the card itself shows the result.
Button = Callable[[Click], Awaitable[Message | None]]


class Handlers(Protocol):
    @property
    def commands(self) -> Sequence[Command]: ...

    @property
    def buttons(self) -> Mapping[str, Button]:
        """By action id. Only viewers' clicks reach them."""
        ...
