"""The few questions a diagnosis puts to a cluster beyond its watches, and their answers."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from bot.model.kinds import Kind
from bot.model.objects.meta import ManagedObject
from bot.model.refs import Resource


class Unknown(Struct, frozen=True):
    """The answer when the bot cannot know. It is neither health nor proof."""

    reason: str

    def __bool__(self) -> bool:
        raise TypeError("an Unknown is neither true nor false; test for it with isinstance")


# Stands in for an answer that is long in coming, so that the alert goes out without it.
OVERDUE = Unknown("still checking")


class Check(Struct, frozen=True):
    """A question. Equal questions share one cached answer, so a `stamp` field asks afresh when it changes."""

    @property
    def topic(self) -> str:
        """What cannot be seen when there is no answer."""
        raise NotImplementedError

    @property
    def is_awaited(self) -> bool:
        return True


class LogTail(Check, frozen=True):
    namespace: str
    pod: str
    container: str
    previous: bool
    stamp: str
    background: bool

    @property
    def topic(self) -> str:
        return "pod logs"

    @property
    def is_awaited(self) -> bool:
        return not self.background


class LogLine(Struct, frozen=True, gc=False):
    time: datetime | None
    text: str


class ApiProbe(Check, frozen=True):
    group: str
    version: str
    stamp: str

    @property
    def topic(self) -> str:
        return f"whether {self.group}/{self.version} answers"


class ApiAnswer(Struct, frozen=True):
    status: int  # 504 also when nothing came in time
    message: str = ""

    @property
    def ok(self) -> bool:
        return self.status == 200


class ListProbe(Check, frozen=True):
    group: str
    version: str
    stamp: str

    @property
    def topic(self) -> str:
        return f"whether {self.group}/{self.version} serves its lists"


class ListAnswer(Struct, frozen=True):
    failing: str = ""  # the plural of the first type whose list fails
    status: int = 200
    message: str = ""
    forbidden: tuple[str, ...] = ()  # the types that the bot may not try


class AccessReview(Check, frozen=True):
    user: str
    groups: tuple[str, ...]
    verb: str
    group: str = ""
    resource: str = ""
    subresource: str = ""
    namespace: str = ""
    name: str = ""
    path: str = ""  # for a URL that is no resource
    stamp: str = ""

    @property
    def topic(self) -> str:
        return "access reviews"


class DiscoveryCheck(Check, frozen=True):
    @property
    def topic(self) -> str:
        return "API discovery"


class Served(Struct, frozen=True, order=True):
    resource: Resource
    verbs: tuple[str, ...] = ()
    subresources: tuple[str, ...] = ()
    short_names: tuple[str, ...] = ()


class Discovery(Struct, frozen=True):
    groups: dict[str, tuple[Served, ...]]  # the groups that answered; each resource once, best version
    failed: tuple[str, ...] = ()  # group/version of those that did not
    complete: bool = True  # False when a dump holds only some groups

    def find(self, group: str, name: str) -> Served | None:
        """By plural or by kind."""
        served = self.groups.get(group, ())
        return next((s for s in served if name in (s.resource.plural, s.resource.kind)), None)


class ContentsCheck(Check, frozen=True):
    namespace: str
    stamp: str

    @property
    def topic(self) -> str:
        return f"the content of namespace {self.namespace}"


class Contents(Struct, frozen=True):
    """What a namespace holds, as metadata without annotations."""

    objects: tuple[ManagedObject, ...]
    unlisted: tuple[tuple[str, str], ...] = ()  # (type or group/version, why it could not be listed)

    @property
    def proven_empty(self) -> bool:
        return not self.objects and not self.unlisted


class Fetch(Check, frozen=True):
    resource: Resource
    namespace: str
    name: str
    stamp: str

    @property
    def topic(self) -> str:
        return f"whole {self.resource}"


class Peek(Check, frozen=True):
    """One object of a kind whose cache keeps only some. The answer is None if it does not exist."""

    kind: Kind[Any]
    namespace: str
    name: str

    @property
    def topic(self) -> str:
        return str(self.kind.resource)


class Query(Check, frozen=True):
    kind_id: str
    namespace: str

    @property
    def topic(self) -> str:
        return f"{self.kind_id} objects"
