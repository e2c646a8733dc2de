"""A dump behind the same view as a live cluster."""

from collections.abc import Mapping
from typing import Any

import msgspec

from bot.cluster import answers
from bot.cluster.captures.replay import NOT_IN_CAPTURE, Replay
from bot.cluster.decoding import Decoder, without_nulls
from bot.cluster.dumps import cluster_info
from bot.cluster.dumps.documents import as_text
from bot.cluster.dumps.dump import Dump
from bot.cluster.dumps.earlier_changes import note_earlier_changes
from bot.cluster.dumps.files import LimitExceeded, Unreadable
from bot.cluster.state import SEEN, ClusterState, Sight
from bot.model import checks
from bot.model.checks import Unknown
from bot.model.custom_kinds import CustomKinds
from bot.model.kinds import CRD, NAMESPACE, POD, Kind
from bot.model.refs import Resource
from bot.model.refs import kind_id as kind_id_of

_NOT_IN_DUMP = "not in the dump"


class DumpState(ClusterState):
    live = False

    def __init__(
        self, dump: Dump, watched: Mapping[str, Kind[Any]], queried: Mapping[str, Kind[Any]]
    ) -> None:
        super().__init__(watched.values())
        self._dump = dump
        self._queried = queried
        self._captured = dump.capture.kinds if dump.capture else {}
        self._replay = None
        if dump.capture:
            # It leaves nothing out, so the playbooks judge it as they did the cluster.
            self.live = True
            self.unread.update(dump.capture.unread)
            self._replay = Replay(dump.captured_answers or [], dump.objects, queried)
        else:
            note_earlier_changes(dump, self)
        self._load(watched)

    def look_for(self, custom: CustomKinds[Any]) -> None:
        super().look_for(custom)
        self._dump.read_kinds(custom.covers)
        found: dict[str, Kind[Any]] = {}
        if self._replay:
            resources = [each.served_as for each in self._captured.values() if each.served_as]
        else:
            resources = list(dict.fromkeys(resource for resource, _ in self._dump.objects.values()))
        for resource in resources:
            each = kind_id_of(resource.group, resource.kind)
            if (
                each not in self.tables
                and each not in found
                and custom.covers(resource.group, resource.plural)
            ):
                found[each] = custom.kind(resource)
        for kind in found.values():
            self.discover(kind)
        self._load(found)

    def _load(self, kinds: Mapping[str, Kind[Any]]) -> None:
        dump = self._dump
        decoders = {kind_id: Decoder(kind, self._served_as(kind_id)) for kind_id, kind in kinds.items()}
        for ref, (_, document) in dump.objects.items():
            if decoder := decoders.get(ref.kind_id):
                try:
                    self.put(ref.kind_id, decoder.from_dict(document))
                except (msgspec.ValidationError, RecursionError) as error:
                    dump.gaps.append(f"Cannot read {ref}: {error}")
        for kind in kinds.values():
            self.set_sight(kind.id, self._sight(kind))

    def answer(self, check: checks.Check) -> Any:
        if check not in self.answers:
            self.answers[check] = self._replay.answer(check) if self._replay else self._look_up(check)
        return self.answers[check]

    def _served_as(self, kind_id: str) -> Resource | None:
        return self._captured[kind_id].served_as if kind_id in self._captured else None

    def _sight(self, kind: Kind[Any]) -> Sight:
        dump = self._dump
        if dump.capture:
            captured = self._captured.get(kind.id)
            return captured.sight if captured else Sight("blind", NOT_IN_CAPTURE)
        if kind.id not in dump.collected:
            return Sight("blind", _NOT_IN_DUMP)
        if kind.id in dump.partial:
            return Sight("blind", "only part of them could be read")
        if dump.insights and kind.id == POD.id:
            return Sight("blind", "an Insights archive holds only some pods")
        if dump.insights and self.custom_kind(kind.id):
            return Sight("blind", "an Insights archive holds only samples of them, without their events")
        if kind.id in dump.collected_everywhere or not (kind.resource.namespaced or kind.id == NAMESPACE.id):
            return SEEN
        return Sight("seen", namespaces=frozenset(dump.namespaces))

    def _look_up(self, check: checks.Check) -> Any:
        dump = self._dump
        match check:
            case checks.LogTail():
                return self._log(check)
            case checks.ApiProbe() if f"{check.group}/{check.version}" in dump.discovery.answered:
                return checks.ApiAnswer(200)
            case checks.DiscoveryCheck() if dump.discovery.answered:
                return dump.discovery.build(complete="" in dump.discovery.build(complete=False).groups)
            case checks.ContentsCheck():
                dump.read_rest_of(check.namespace)
                inside = sorted(ref for ref in dump.objects if ref.namespace == check.namespace)
                objects = tuple(
                    answers.bare_metadata(self._as_served(dump.objects[ref][0]), dump.objects[ref][1])
                    for ref in inside
                )
                return checks.Contents(objects, (("all types", "a dump holds only what was collected"),))
            case checks.Fetch() if found := dump.objects.get(check.resource.ref(check.name, check.namespace)):
                return answers.restorable(without_nulls(found[1]))
            case checks.Peek():
                found = dump.objects.get(check.kind.ref(check.name, check.namespace))
                return Decoder(check.kind).from_dict(found[1]) if found else None
            case checks.Query() if check.kind_id in dump.collected:
                decoder = Decoder(self._queried[check.kind_id])
                refs = sorted(ref for ref in dump.objects if ref.kind_id == check.kind_id)
                wanted = (ref for ref in refs if check.namespace in ("", ref.namespace))
                return tuple(decoder.from_dict(dump.objects[ref][1]) for ref in wanted)
            case checks.AccessReview():
                return Unknown("it takes a live cluster")
        return Unknown(_NOT_IN_DUMP)

    def _log(self, check: checks.LogTail) -> tuple[checks.LogLine, ...] | Unknown:
        logs, container = self._dump.logs, (check.namespace, check.pod, check.container)
        is_there = (*container, check.previous) in logs
        # Failing that, the other run's may say why.
        read = logs.get((*container, check.previous if is_there else not check.previous), bytes)
        try:
            text = as_text(read())
        except (Unreadable, LimitExceeded) as error:
            return Unknown(f"the file for {'/'.join(container)} cannot be read: {error}")
        if cluster_info.is_failure(text):
            return Unknown(cluster_info.NOT_FETCHED)
        if is_there:
            return answers.log_lines(text)
        return Unknown("the dump has none of earlier runs" if text and check.previous else _NOT_IN_DUMP)

    def _as_served(self, guessed: Resource) -> Resource:
        """An object does not carry its plural; discovery or its CRD may."""
        if served := self._dump.discovery.build(complete=False).find(guessed.group, guessed.kind):
            return served.resource
        for definition in self.tables.get(CRD.id, ()):
            if (definition.spec.group, definition.spec.names.kind) == (guessed.group, guessed.kind):
                return msgspec.structs.replace(guessed, plural=definition.spec.names.plural)
        return guessed
