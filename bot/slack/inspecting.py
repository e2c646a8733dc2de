"""`/svcat logs` and `events`, and their buttons."""

from collections.abc import Mapping

from bot.diagnosis.monitor import Monitor
from bot.settings.schema import Settings
from bot.slack.api import SlackApi
from bot.slack.interactions import Button, Command
from bot.slack.people import People
from bot.store.database import Database


class Inspecting:
    def __init__(
        self,
        database: Database,
        api: SlackApi,
        settings: Settings,
        people: People,
        monitors: Mapping[str, Monitor],
    ) -> None:
        self.commands: list[Command] = []
        self.buttons: dict[str, Button] = {}
