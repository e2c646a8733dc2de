"""The one object that a slash command is about."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any

from bot.diagnosis.monitor import Monitor
from bot.diagnosis.naming import BadName, Written, find, parse, similar_in_kind, spelled
from bot.model.kinds import Kind
from bot.model.refs import Ref
from bot.model.words import listing
from bot.slack.parsing import Misuse, suggestion

Found = tuple[Monitor, Ref]
Kinds = Collection[Kind[Any]] | None

_MOST_COMPARED = 3000  # names; comparing them holds up the event loop


def one_object(monitors: Mapping[str, Monitor], text: str, kinds: Kinds = None) -> Found:
    """A cached object. With `kinds`, it is one of those, and no cluster that is out of sight could hold another."""
    written = read_name(text)
    found = candidates(monitors, written, kinds)
    if not found:
        raise not_found(monitors, written, kinds)
    monitor, ref = only(monitors, written, found)
    others = [each for each in clusters_meant(monitors, written) if each is not monitor]
    if kinds and (unseen := out_of_sight(others)):
        raise Misuse(
            f"The bot cannot see {listing(unseen)}, which may have a {written} too. "
            f"If you mean the one in {monitor.name}, write {as_typed(monitors, monitor, ref)}."
        )
    return monitor, ref


def read_name(text: str) -> Written:
    try:
        return parse(text)
    except BadName as error:
        raise Misuse(str(error)) from error


def clusters_meant(monitors: Mapping[str, Monitor], written: Written) -> list[Monitor]:
    meant = [each for each in monitors.values() if written.cluster.lower() in ("", each.name.lower())]
    if not meant:
        hint = suggestion(written.cluster, monitors) or f" The bot watches {listing(monitors)}."
        raise Misuse(f"There is no cluster {written.cluster}.{hint}")
    return meant


def candidates(monitors: Mapping[str, Monitor], written: Written, kinds: Kinds = None) -> list[Found]:
    return [
        (monitor, ref)
        for monitor in clusters_meant(monitors, written)
        for ref in find(monitor.state, written, kinds)
    ]


def only(monitors: Mapping[str, Monitor], written: Written, found: Sequence[Found]) -> Found:
    if len(found) > 1:
        raise Misuse(ambiguity(monitors, written, found))
    return found[0]


def ambiguity(monitors: Mapping[str, Monitor], written: Written, found: Sequence[Found]) -> str:
    choices = listing((as_typed(monitors, *each) for each in found), 8)
    return f"{written} can mean {len(found)} objects. Say which: {choices}."


def as_typed(monitors: Mapping[str, Monitor], monitor: Monitor, ref: Ref) -> str:
    return spelled(ref) + (f" --cluster {monitor.name}" if len(monitors) > 1 else "")


def out_of_sight(monitors: Collection[Monitor]) -> list[str]:
    return [each.name for each in monitors if not each.listed.is_set() or each.outage()]


def not_found(
    monitors: Mapping[str, Monitor], written: Written, kinds: Kinds = None, what: str = "object"
) -> Misuse:
    if kinds and (other := candidates(monitors, written)):
        wanted = " or ".join(kind.resource.kind for kind in kinds)
        return Misuse(f"This takes a {wanted}, and {other[0][1]} is none.")
    meant = clusters_meant(monitors, written)
    name = written.readings[0].name
    namespaces = {reading.namespace for reading in written.readings} - {""}
    by_name: dict[str, Found] = {}
    for monitor in meant:
        for ref in similar_in_kind(monitor.state, written, kinds):
            # Of namesakes, the one in the namespace that was named.
            if ref.name[:1] == name[:1] and (ref.name not in by_name or ref.namespace in namespaces):
                by_name[ref.name] = monitor, ref
    near = get_close_matches(name, list(islice(by_name, _MOST_COMPARED)), 3)
    hint = f" Did you mean {' or '.join(as_typed(monitors, *by_name[n]) for n in near)}?" if near else ""
    unseen = out_of_sight(meant)
    caveat = f" The bot cannot see all of {listing(unseen)} at the moment." if unseen else ""
    for monitor in meant:
        reach = monitor.reach
        if reach.namespaces and not (namespaces and all(map(reach.has_namespace, namespaces))):
            caveat += f" In {monitor.name}, the bot is confined to {reach.where}."
    return Misuse(f"I know no {what} called {written}.{hint}{caveat}")
