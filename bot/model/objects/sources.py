"""What Argo CD's and Flux's objects have in common."""

import re
from collections.abc import Iterable

from bot.model.masking import MASK
from bot.model.objects.meta import Shape
from bot.model.refs import Ref


class PatchTarget(Shape):
    kind: str = ""
    name: str = ""


class InlinePatch(Shape):
    patch: str = ""
    target: PatchTarget | None = None

    def __post_init__(self) -> None:
        if (self.target and self.target.kind == "Secret") or re.search(
            r"""kind\W+Secret["']?\s*(,|$)""", self.patch, re.M
        ):
            self.patch, self.target = "", PatchTarget("Secret")  # its data is never cached


def without_credentials(url: str) -> str:
    scheme, separator, rest = url.partition("://") if "://" in url else ("", "", url)
    user, _, address = rest.rpartition("@")
    # With a slash before the @, the host is in doubt: such an address must not pass for a known one.
    kept = "git@" if user == "git" and not scheme.startswith("http") else f"{MASK}@" if "/" in user else ""
    return scheme + separator + kept + re.split(r"[?#]", address)[0]


def packed(ids: Iterable[str]) -> str:
    """One string takes a tenth of the memory of a struct for each object."""
    return "\n".join(("", *ids, ""))


def lists(inventory: str, ref: Ref) -> bool:
    """The ids are of Flux's form, in which a name's colons may be two underscores each."""
    names = {ref.name, ref.name.replace(":", "__")}
    return any(f"\n{ref.namespace}_{name}_{ref.group}_{ref.kind}\n" in inventory for name in names)
