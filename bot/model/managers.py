"""What keeps an object as its source says, and the plans that are withheld for that."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from bot.model.plans import Plan
from bot.model.refs import Ref


class Overrides(Struct, frozen=True, omit_defaults=True):
    """What an Application or Kustomization does to its files. It holds no value of a patch."""

    namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    images: tuple[str, ...] = ()  # the names of those that it replaces
    fields: tuple[str, ...] = ()  # pointers to what it may set in this object
    components: tuple[str, ...] = ()
    substitutes: bool = False  # it fills in variables


class Directory(Struct, frozen=True, omit_defaults=True):
    """Which files Argo CD reads where there is no kustomization."""

    recurse: bool = False
    include: str = ""
    exclude: str = ""


class Neighbour(Struct, frozen=True):
    """Another Application or Kustomization of this cluster on the same repository."""

    owner: Ref
    path: str
    revision: str
    recursive: bool = False  # takes in the folders below, where there is no kustomization
    components: tuple[str, ...] = ()  # from the repository's root


class GitSource(Struct, frozen=True, omit_defaults=True):
    """Where an object is written down, by the word of the Application or Kustomization that lists it."""

    tool: Literal["Argo CD", "Flux"]
    owner: Ref
    repository: str  # without credentials
    path: str  # from the repository's root, which is "."
    revision: str  # "HEAD" is the default branch
    is_branch: bool = True  # as far as the cluster tells: to Argo CD a tag looks like a branch
    no_edit: str = ""  # why no pull request can change it, as a clause
    default_namespace: str = ""  # of objects whose files name none
    directory: Directory | None = None
    overrides: Overrides = Overrides()
    neighbours: tuple[Neighbour, ...] = ()
    destination: str = ""  # a cluster's name or address, unless it is plainly the owner's own

    def __str__(self) -> str:
        parts = (
            self.repository,
            self.path and f"path {self.path}",
            self.revision and f"revision {self.revision}",
        )
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Manager:
    name: str  # to fit "… is managed by {name}"
    where: str  # to fit "Make the change in {where}"
    reverts: bool  # at once; otherwise a patch lasts until the next deploy
    known: bool = True  # False when the bot cannot tell which
    source: GitSource | None = None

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

    @property
    def source(self) -> GitSource | None:
        return self.manager.source
