"""How a playbook says that there is no safe fix."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, ParamSpec

from bot.model.plans import Plan

P = ParamSpec("P")


class NoFix(Exception):
    """Raised in place of a plan. Says why, in whole sentences."""


class Remedy(NamedTuple):
    """A finding's `plans`, or its `no_fix`."""

    plans: tuple[Plan, ...] = ()
    no_fix: str = ""


def remedy_from(make: Callable[P, Plan | Iterable[Plan]], *args: P.args, **kwargs: P.kwargs) -> Remedy:
    try:
        made = make(*args, **kwargs)
        return Remedy((made,) if isinstance(made, Plan) else tuple(made))
    except NoFix as refusal:
        return Remedy(no_fix=str(refusal))
