"""How a guard withholds a plan."""

from bot.model.managers import Manager
from bot.model.plans import Plan


class Refusal(Exception):
    """Says why, to follow "… is not offered:"."""

    def sentence(self, plan: Plan) -> str:
        return f"“{plan.title}” is not offered: {self}."


class WouldBeReverted(Refusal):
    """The change is right, but has to be made at the manager's source."""

    def __init__(self, why: str, manager: Manager) -> None:
        super().__init__(why)
        self.manager = manager


class WouldBeRestored(WouldBeReverted):
    """The same for a removal. Says why in whole sentences."""

    def sentence(self, plan: Plan) -> str:
        return str(self)
