"""An object's name as people write it, and the cached objects that it can mean."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from bot.cluster.state import ClusterState, Table
from bot.diagnosis.matching import KIND_ALIASES
from bot.diagnosis.workloads import WORKLOAD_KINDS
from bot.errors import UserError
from bot.model.kinds import EVENT, NAMESPACE, NODE, Kind
from bot.model.refs import Ref, Resource

FORMS = "Write it like deploy/shop/cart, deploy/cart -n shop, ns/shop, or just cart."

_SHORT_NAMES = KIND_ALIASES | {
    "cm": "configmap", "ep": "endpoints", "ing": "ingress", "netpol": "networkpolicy", "pv": "persistentvolume",
    "quota": "resourcequota", "limits": "limitrange", "rc": "replicationcontroller", "sa": "serviceaccount",
    "sc": "storageclass",
}  # fmt: skip
_PLACE_OPTIONS = {"n": "namespace", "namespace": "namespace", "cluster": "cluster"}
_DASHES = dict.fromkeys(map(ord, "‐‑–—"), "-")  # phones and Macs put these in place of - and --
_OPTION = re.compile(r"-+([a-z][^=]*)(?:=(.*))?", re.IGNORECASE)
_WORKLOADS = {kind.id for kind in WORKLOAD_KINDS}


class BadName(UserError):
    """The message says what to write instead."""


class Name(Struct, frozen=True):
    """What is left empty was not said. The kind is as it was written: `deploy`, `deployments.apps`."""

    name: str
    kind: str = ""
    namespace: str = ""


class Written(Struct, frozen=True):
    readings: tuple[Name, ...]  # `jobs/mail` is a Job, or something in a namespace called jobs
    cluster: str = ""

    def __str__(self) -> str:
        first = self.readings[0]
        return "/".join(filter(None, (first.kind, first.namespace, first.name)))


def parse(text: str) -> Written:
    words, options = split_options(text, _PLACE_OPTIONS)
    if unknown := next((word for word in words if _OPTION.fullmatch(word)), None):
        raise BadName(f"There is no option {unknown}. {FORMS}")
    parts = [part for word in words for part in word.lower().split("/") if part]
    if not parts and "namespace" in options:
        parts = ["namespace", options.pop("namespace").lower()]
    if not parts:
        raise BadName(f"Say which object. {FORMS}")
    if len(parts) > 3 or {".", ".."} & set(parts):
        raise BadName(f"{' '.join(words)} is not the name of one object. {FORMS}")
    return Written(_readings(parts, options.get("namespace", "").lower()), options.get("cluster", ""))


def split_options(
    text: str, options: Mapping[str, str], switches: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The other words, and the values by option. `options` maps each spelling, less its dashes, to the option."""
    words = (word.strip("\"'`") for word in text.translate(_DASHES).split())
    others, values = [], dict[str, str]()
    for word in words:
        found = _OPTION.fullmatch(word)
        if not found or not (option := options.get(found[1].lower())):
            others.append(word)
            continue
        if option in switches:
            value = found[2] or "true"
        else:
            value = next(words, "") if found[2] is None else found[2].strip("\"'`")
        if not value or _OPTION.fullmatch(value):
            raise BadName(f"{word.rstrip('=')} needs a value after it.")
        if values.setdefault(option, value) != value:
            raise BadName(f"{values[option]} and {value} are both given as the {option}. Keep one.")
    return others, values


def is_kind(word: str, resource: Resource, short_names: Collection[str] = ()) -> bool:
    """By kind, plural or short name, each with or without `.group` or `.version.group`."""
    kind, _, group = word.partition(".")
    spellings = {kind, _SHORT_NAMES.get(kind)}
    groups = ("", resource.group, f"{resource.version}.{resource.group}".rstrip("."))
    return group in groups and not spellings.isdisjoint(
        {resource.kind.lower(), resource.plural, *short_names}
    )


def find(state: ClusterState, written: Written, kinds: Collection[Kind[Any]] | None = None) -> list[Ref]:
    """Every object that the name can mean. More than one means that it is ambiguous."""
    found: set[Ref] = set()
    for reading in written.readings:
        refs = [
            obj.ref
            for table in _tables(state, reading, kinds)
            for namespace in ([reading.namespace] if reading.namespace else table.by_namespace)
            if (obj := table.get(namespace, reading.name))
        ]
        found.update(refs if reading.kind else _without_companions(refs))
    return sorted(found)


def similar_in_kind(
    state: ClusterState, written: Written, kinds: Collection[Kind[Any]] | None = None
) -> Iterator[Ref]:
    """The objects that a mistyped name or namespace could have meant."""
    for reading in written.readings:
        for table in _tables(state, reading, kinds):
            if reading.kind or not written.readings[0].kind or reading.namespace in table.by_namespace:
                yield from (obj.ref for obj in table if reading.kind or not obj.controller)


def spelled(ref: Ref) -> str:
    """As it can be typed back."""
    return ref.slashed.lower()


def _readings(parts: list[str], namespace: str) -> tuple[Name, ...]:
    match parts:
        case [name]:
            return (Name(name, namespace=namespace),)
        case [first, name] if namespace in ("", first):
            return Name(name, first, namespace), Name(name, namespace=first)
        case [kind, name]:
            return (Name(name, kind, namespace),)
    kind, inner, name = parts
    if namespace not in ("", inner):
        raise BadName(f"{inner} and {namespace} are both given as the namespace. Keep one.")
    return (Name(name, kind, inner),)


def _tables(state: ClusterState, reading: Name, kinds: Collection[Kind[Any]] | None) -> Iterator[Table[Any]]:
    wanted = state.tables.keys() - {EVENT.id} if kinds is None else {kind.id for kind in kinds}
    for kind_id, table in state.tables.items():
        if kind_id in wanted and (not reading.kind or is_kind(reading.kind, table.kind.resource)):
            yield table


def _without_companions(refs: Iterable[Ref]) -> list[Ref]:
    """A namespace stands for its namesakes inside it, and a workload for its Service, role and the like."""
    refs = list(refs)
    namespaces = {ref.name for ref in refs if ref.kind_id == NAMESPACE.id}
    with_workload = {ref.namespace for ref in refs if ref.kind_id in _WORKLOADS}

    def is_companion(ref: Ref) -> bool:
        if not ref.namespace:
            return ref.kind_id not in (NAMESPACE.id, NODE.id) and bool(namespaces or with_workload)
        return ref.namespace in namespaces or (
            ref.namespace in with_workload and ref.kind_id not in _WORKLOADS
        )

    return [ref for ref in refs if not is_companion(ref)]
