"""Names of objects and of the API resources that serve them."""

import re
from urllib.parse import quote

from msgspec import Struct

NAMESPACE_NAME = re.compile(r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?")


class Ref(Struct, frozen=True, order=True, gc=False):
    """One object. The namespace is empty for a cluster-scoped one, and the group for the core API."""

    kind: str
    namespace: str
    name: str
    group: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.qualified_name}"

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def slashed(self) -> str:
        return f"{self.kind}/{self.qualified_name}"

    @property
    def kind_id(self) -> str:
        return kind_id(self.group, self.kind)

    @property
    def home(self) -> str:
        """The namespace this object is, or is in."""
        return self.name if self.kind == "Namespace" and not self.group else self.namespace


class Resource(Struct, frozen=True, order=True):
    """Where the API serves a kind."""

    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool = True

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def ref(self, name: str, namespace: str = "") -> Ref:
        return Ref(self.kind, namespace if self.namespaced else "", name, self.group)

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        scope = ("namespaces", namespace) if namespace and self.namespaced else ()
        parts = [part for part in (*scope, self.plural, name, subresource) if part]
        return api_path(self.group, self.version) + "".join(f"/{_segment(part)}" for part in parts)


def kind_id(group: str, kind: str) -> str:
    return f"{kind}.{group}" if group else kind


def split_api_version(api_version: str) -> tuple[str, str]:
    group, _, version = api_version.rpartition("/")
    return group, version


def api_path(group: str, version: str) -> str:
    return f"/apis/{_segment(group)}/{_segment(version)}" if group else f"/api/{_segment(version)}"


def guess_plural(kind: str) -> str:
    """The plural by Kubernetes' naming convention, for when discovery cannot be asked."""
    word = kind.lower()
    if word == "endpoints":
        return word
    if word.endswith(("s", "x", "ch", "sh")):
        return word + "es"
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + "s"


def _segment(text: str) -> str:
    # Names can come from tenants' messages; none may climb out of its place in the path.
    if text in (".", ".."):
        raise ValueError(f"{text!r} is not a Kubernetes name")
    return quote(text, safe=":")
