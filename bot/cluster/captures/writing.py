"""Turns a settled read of a cluster into a capture's text."""

from collections.abc import Mapping
from typing import Any

import yaml
from msgspec.structs import replace

from bot.cluster.captures import format
from bot.cluster.captures.contents import Contents, Extent, served_as, without_empty
from bot.cluster.captures.format import CapturedKind, Header, Json, plain
from bot.cluster.captures.recording import Recording
from bot.cluster.state import ClusterState, Table
from bot.model.kinds import Kind


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def capture_text(
    state: ClusterState,
    recording: Recording,
    queried: Mapping[str, Kind[Any]],
    header: Header,
    extent: Extent,
) -> str:
    """`header` names the cluster and the moment."""
    kinds = {each: _captured(state, table, extent) for each, table in sorted(state.tables.items())}
    header = replace(header, kinds=kinds, unread=dict(sorted(state.unread.items())))
    if extent.rest_is_empty:
        header = replace(header, emptied_except=tuple(sorted(extent.objects or ())))
    objects, answered = Contents(state, recording, queried, extent).masked()
    documents = [
        {"apiVersion": format.API_VERSION, "kind": format.HEADER, **without_empty(plain(header))},
        *objects,
        {"apiVersion": format.API_VERSION, "kind": format.ANSWERS, "answers": answered},
    ]
    options: Json = {"sort_keys": False, "allow_unicode": True, "width": 2**30}
    return format.PREAMBLE + str(yaml.dump_all(documents, Dumper=_Dumper, **options))


def _captured(state: ClusterState, table: Table[Any], extent: Extent) -> CapturedKind:
    served, sight, only = served_as(table), table.sight, extent.of(table.kind.id)
    if only is not None and not extent.rest_is_empty and served.namespaced and sight.state == "seen":
        sight = replace(sight, namespaces=frozenset(filter(sight.covers, only)))
    usual = served == table.kind.resource and table.kind.id not in state.discovered
    return CapturedKind(sight, None if usual else served)
