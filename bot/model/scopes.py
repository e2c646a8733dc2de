"""The clusters and namespaces for which a narrowed approver speaks."""

from msgspec import Struct

from bot.model.refs import Ref
from bot.model.tuning import matches_any
from bot.model.words import listing


class Scope(Struct, frozen=True):
    """Patterns. None means all."""

    clusters: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = (("namespace", self.namespaces), ("cluster", self.clusters))
        return " of ".join(f"{noun} {listing(names)}" for noun, names in parts if names) or "every cluster"

    def covers(self, cluster: str, ref: Ref) -> bool:
        if self.clusters and not matches_any(cluster, self.clusters):
            return False
        # A cluster-scoped object is in no namespace, so no pattern covers it.
        return not self.namespaces or bool(ref.home and matches_any(ref.home, self.namespaces))

    def contains(self, other: "Scope") -> bool:
        return _contains(self.clusters, other.clusters) and _contains(self.namespaces, other.namespaces)


def is_literal(pattern: str) -> bool:
    return not set(pattern) & set("*?[")


def _contains(outer: tuple[str, ...], inner: tuple[str, ...]) -> bool:
    """Where it cannot be told of two patterns, it is not so."""
    # A star stands for whatever the inner pattern's own wildcards may match. A question mark does not.
    starred = [each for each in outer if is_literal(each.replace("*", ""))]
    return not outer or (
        bool(inner)
        and all(
            each in outer or ("[" not in each and matches_any(each, outer if is_literal(each) else starred))
            for each in inner
        )
    )
