"""What keeps an object as its source says, and the plans that are withheld for that."""

from dataclasses import dataclass

from msgspec import Struct

from bot.model.plans import Plan


@dataclass(frozen=True)
class Manager:
    name: str  # to fit "… is managed by {name}"
    where: str  # to fit "Make the change in {where}"
    reverts: bool  # at once; otherwise a patch lasts until the next deploy
    known: bool = True  # False when the bot cannot tell which

    @property
    def refusal(self) -> str:
        return f"It is managed by {self.name}, which would revert a patch. Make the change in {self.where}."

    @property
    def caveat(self) -> str:
        # "May", since a tool that merges on the client leaves alone a field that it never set.
        if self.known:
            return f"Temporary: the next deploy by {self.name} may undo it. Make it last in {self.where}."
        return f"Temporary: it is managed by {self.name}, which may revert it. Make it last in {self.where}."


class WithheldPlan(Struct, frozen=True):
    """A change to make at the manager's source. It is never offered, and what follows from it is not judged."""

    plan: Plan
    manager: Manager
    reason: str
