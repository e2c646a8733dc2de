"""`/svcat changes`."""

from collections.abc import Iterator, Mapping, Sequence

from bot.clock import Clock
from bot.cluster.history import KEPT_FOR
from bot.cluster.live.coverage import OUTSIDE
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.naming import Written, is_kind
from bot.diagnosis.recent_changes import changes_around
from bot.diagnosis.workloads import top_owner
from bot.model.changes import FOLLOWED, Change, newest_first
from bot.model.refs import Ref, Resource, guess_plural
from bot.model.words import listing
from bot.slack import blocks as b
from bot.slack import naming
from bot.slack.blocks import Block, Message
from bot.slack.change_blocks import change_details
from bot.slack.interactions import Button, Command, Typed

_WHAT_IS_FOLLOWED = "The bot follows workloads, Services, NetworkPolicies and nodes."


class ChangeCommands:
    def __init__(self, clock: Clock, monitors: Mapping[str, Monitor]) -> None:
        self._clock = clock
        self._monitors = monitors
        self.commands = [Command("changes [object | namespace]", "what changed, and by whom", self.changes)]
        self.buttons: dict[str, Button] = {}

    async def changes(self, typed: Typed) -> Message:
        if not typed.text.strip():
            blocks = [
                block
                for monitor in self._monitors.values()
                for block in _listed(monitor, monitor.name, _overview(list(monitor.state.history)))
            ]
            return Message("What changed", b.cut_to_fit(blocks))
        monitor, ref = self._named(typed.text)
        if ref.kind_id == "Namespace":
            changes = _overview(monitor.view().changes(ref))
        else:
            ref = top_owner(monitor.view(), ref) if ref.kind in ("Pod", "ReplicaSet", "Job") else ref
            changes = changes_around(ref, monitor.state, self._clock.now())
            if not changes and ref.kind_id not in (*FOLLOWED, "ConfigMap"):
                return b.reply(f"No changes are kept of {ref}. {_WHAT_IS_FOLLOWED}")
        blocks = _listed(monitor, f"{ref} in {monitor.name}", changes)
        return Message(b.escaped(f"What changed: {ref}"), b.cut_to_fit(blocks))

    def _named(self, text: str) -> naming.Found:
        """The history also knows what has been deleted, and ConfigMaps, which the cache does not."""
        words = text.split()
        written = naming.read_name(f"ns/{words[1]}" if len(words) == 2 and words[0] == "-n" else text)
        found = naming.candidates(self._monitors, written) or [
            (monitor, ref)
            for monitor in naming.clusters_meant(self._monitors, written)
            for ref in sorted(set(_remembered(monitor, written)))
        ]
        if found:
            return naming.only(self._monitors, written, found)
        first = written.readings[0]
        if first.kind and is_kind(first.kind, _resource(Ref("ConfigMap", "", ""))):
            monitor = naming.clusters_meant(self._monitors, written)[0]
            return monitor, Ref("ConfigMap", first.namespace, first.name)
        raise naming.not_found(self._monitors, written)


def _remembered(monitor: Monitor, written: Written) -> Iterator[Ref]:
    for change in monitor.state.history:
        ref = change.subject
        for reading in written.readings:
            named = reading.name == ref.name and reading.namespace in ("", ref.namespace)
            if named and (not reading.kind or is_kind(reading.kind, _resource(ref))):
                yield ref


def _resource(ref: Ref) -> Resource:
    return Resource(ref.group, "v1", guess_plural(ref.kind), ref.kind)


def _overview(changes: Sequence[Change]) -> list[Change]:
    """Only the last few scalings, each of another object, or autoscalers would fill the list."""
    ordered = newest_first(changes)
    last = {each.subject: each for each in reversed(ordered) if each.aspect == "replicas"}
    return newest_first([*(e for e in ordered if e.aspect != "replicas"), *newest_first(last.values())[:3]])


def _listed(monitor: Monitor, about: str, changes: Sequence[Change]) -> list[Block]:
    nothing = f"No change to {about} is on record. The history goes back {KEPT_FOR.days} days at most."
    blocks = change_details(changes, f"What changed: {about}") or [b.rich(b.line(nothing))]
    gaps = " ".join(_gaps(monitor))
    return [*blocks, b.context(gaps)] if gaps else blocks


def _gaps(monitor: Monitor) -> Iterator[str]:
    tables = (table for kind_id, table in monitor.state.tables.items() if kind_id in FOLLOWED)
    if monitor.reach.namespaces:
        yield f"The bot is confined to {monitor.reach.where}."
    unseen = (table for table in tables if table.sight.state == "blind" and table.sight != OUTSIDE)
    if blind := sorted(table.kind.resource.plural for table in unseen):
        yield f"The bot cannot see {listing(blind, 7)} at the moment."
    if monitor.config_maps is None:
        yield "ConfigMaps are not followed (the setting config_map_changes), and Secrets never are."
    elif monitor.config_maps.obstacle:
        yield f"ConfigMaps cannot be followed: {monitor.config_maps.obstacle}."
