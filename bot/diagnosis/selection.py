"""What a person asks `diagnose` about, and the namespaces and objects that this turns out to mean."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from bot.cluster.state import ClusterState
from bot.diagnosis import naming
from bot.diagnosis.naming import Written
from bot.diagnosis.scope import Scope
from bot.diagnosis.workloads import WORKLOAD_KINDS
from bot.errors import UserError
from bot.model.kinds import NAMESPACE, NODE, POD, SERVICE, Kind
from bot.model.refs import NAMESPACE_NAME, Ref
from bot.model.words import listing

_ORDINARY = {kind.id for kind in (*WORKLOAD_KINDS, SERVICE, NODE, NAMESPACE)}  # what a bare name can mean
_STATUS = frozenset(
    [("metadata", "generation"), *(("status", key) for key in ("conditions", "observedGeneration", "phase"))]
)


@dataclass(frozen=True)
class Selection:
    namespaces: tuple[str, ...] = ()  # with objects, these only say where to look for them
    objects: tuple[Written, ...] = ()
    home: str = ""  # the context's namespace, to fall back on

    def __post_init__(self) -> None:
        for name in (*self.namespaces, *self.named_namespaces):
            if not NAMESPACE_NAME.fullmatch(name):
                raise UserError(f"{name!r} is not the name of a namespace. For several, repeat -n.")

    @property
    def named_namespaces(self) -> set[str]:
        return {*self.namespaces, *map(_place, self.objects)} - {""}

    @property
    def lacks_place(self) -> bool:
        """Whether something is asked about without a namespace to look in."""
        return not self.namespaces and not (self.objects and all(map(_place, self.objects)))

    def names_kind(self, kind: Kind[Any]) -> bool:
        return any(naming.is_kind(written.readings[0].kind, kind.resource) for written in self.objects)

    def adapt(self, kind: Kind[Any]) -> Kind[Any]:
        """Of a kind that is asked about, the healthy objects are kept too, with what says that they are."""
        if kind.id in _ORDINARY - {NODE.id} or not self.names_kind(kind):
            return kind
        return replace(kind, keep=None, fields=kind.fields | _STATUS)

    def resolve(self, state: ClusterState) -> Scope:
        """Raises when something that was named is not there: silence about it would read as health."""
        for name in sorted(self.named_namespaces):
            _check_namespace(state, name)
        if not self.objects:
            return Scope(frozenset(self.namespaces))
        refs = dict.fromkeys(self._find(state, written) for written in self.objects)
        namespaces = frozenset(ref.name for ref in refs if ref.kind_id == NAMESPACE.id)
        return Scope(namespaces, tuple(ref for ref in refs if ref.kind_id != NAMESPACE.id))

    def _find(self, state: ClusterState, written: Written) -> Ref:
        first = written.readings[0]
        if naming.is_kind(first.kind, NAMESPACE.resource):
            return NAMESPACE.ref(first.name)
        kinds = [t.kind for t in state.tables.values() if t.kind.id in _ORDINARY or self.names_kind(t.kind)]
        found = naming.find(state, written, kinds)
        if self.namespaces and not first.namespace:
            found = [ref for ref in found if ref.namespace in ("", *self.namespaces)]
        found = [ref for ref in found if ref.namespace and ref.namespace == self.home] or found
        if len(found) > 1:
            raise UserError(f"{written} is ambiguous. Name one of {listing(map(naming.spelled, found), 8)}.")
        if not found:
            raise UserError(self._why_not_found(state, written, kinds))
        return found[0]

    def _why_not_found(self, state: ClusterState, written: Written, kinds: list[Kind[Any]]) -> str:
        first = written.readings[0]
        tables = [table for table in state.tables.values() if naming.is_kind(first.kind, table.kind.resource)]
        if first.kind and not tables:
            return f"Cannot find {written}: {first.kind} is no kind that is diagnosed here. {naming.FORMS}"
        if reasons := [table.sight.reason for table in tables if table.sight.state == "blind"]:
            return f"Cannot see {written}: {reasons[0]}."
        similar = list(naming.similar_in_kind(state, written, kinds))
        close = get_close_matches(first.name, {ref.name for ref in similar}, 1)
        meant = [naming.spelled(ref) for ref in similar if ref.name in close]
        seen = sorted(name for table in tables for name in table.sight.namespaces or ())
        places = () if first.namespace else self.namespaces or (seen if state.live else ())
        where = f" in {listing(places)}" if places else "" if state.live else " in the dump"
        return f"There is no {written}{where}." + (f" Did you mean {meant[0]}?" if meant else "")


def _place(written: Written) -> str:
    reading = written.readings[0]
    return reading.name if naming.is_kind(reading.kind, NAMESPACE.resource) else reading.namespace


def _check_namespace(state: ClusterState, name: str) -> None:
    known = {namespace.name for namespace in state.tables[NAMESPACE.id]}
    known.update(
        namespace for table in state.tables.values() for namespace in table.by_namespace if namespace
    )
    if name in known:
        return
    hint = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, 1))
    if not state.live:
        raise UserError(f"The dump has nothing of a namespace {name}.{hint}")
    if state.tables[NAMESPACE.id].sight.covers(None):
        raise UserError(f"There is no namespace {name}.{hint}")
    if state.tables[POD.id].sight.covers(name):  # otherwise it is refused, which is a gap
        raise UserError(f"Cannot find a namespace {name}, or anything in it.{hint}")


NO_SELECTION = Selection()
