"""One reason why a namespace does not finish deleting."""

from dataclasses import dataclass

from bot.playbook import Ref


@dataclass(frozen=True)
class Blocker:
    headline: str  # to fit "Namespace x is stuck on {headline}"
    what: str  # a sentence
    advice: str
    no_fix: str
    evidence: tuple[str, ...] = ()
    blames: tuple[Ref, ...] = ()
    shared: tuple[str, ...] = ()  # what other namespaces' conditions say when they have the same cause
    caution: str = ""  # what a person must not do; it leads the advice
    clearable: bool = False  # it stops only the namespace controller, so the bot can do that work
    passing: bool = False  # it ends by itself
