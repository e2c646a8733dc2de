"""How much a card may say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Room:
    items: int
    characters: int
    offers: int


# Ever tighter, for Slack's limits.
ROOMS = (
    Room(4, 600, 3),
    Room(3, 240, 2),
    Room(2, 160, 1),
    Room(1, 100, 1),
    Room(2, 160, 0),
    Room(0, 60, 0),
)
