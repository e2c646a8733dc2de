"""Gathers a dump's files into objects, logs and discovery documents."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from bot.cluster.captures import format as captures
from bot.cluster.discovery import DISCOVERY_KINDS, DiscoveryBuilder
from bot.cluster.dumps import cluster_info, documents
from bot.cluster.dumps.files import File, LimitExceeded, Unreadable
from bot.cluster.dumps.identify import Identifier, Json
from bot.cluster.dumps.layouts import Place, kind_hints, log_key, place_of
from bot.cluster.dumps.moments import candidate_times, moments_in_text
from bot.cluster.dumps.sources import CutShort, files_in
from bot.errors import UserError
from bot.model.kinds import EVENT, Kind
from bot.model.refs import Ref, Resource, kind_id

_DATA_SUFFIXES = (".yaml", ".yml", ".json")
_DATA = re.compile(r"""[\s{-]*"?(?:apiVersion|kind|selfLink)"?:""")
_WHAT_TO_COLLECT = (
    "Give a must-gather, an Insights archive, a support bundle, `kubectl cluster-info dump -A`, or the output of "
    "`kubectl get all,events,namespaces,nodes,apiservices -A -o yaml`. Tables and `describe` output cannot be read."
)


class Dump:
    def __init__(self, kinds: Iterable[Kind[Any]]) -> None:
        self.objects: dict[Ref, tuple[Resource, Json]] = {}
        self.collected: set[str] = set()
        self.collected_everywhere: set[str] = set()
        self.namespaces: set[str] = set()  # those that a per-namespace layout covers
        self.logs: dict[tuple[str, str, str, bool], Callable[[], bytes]] = {}
        self.discovery = DiscoveryBuilder()
        self.insights = False
        self.partial: set[str] = set()  # kinds of which some objects may have been lost
        self.capture: captures.Header | None = None
        self.captured_answers: list[captures.Answer] | None = None
        self.gaps: list[str] = []
        self._kinds = list(kinds)
        self._identifier = Identifier(self._kinds)
        self._stamped: list[datetime] = []
        self._unread: dict[str, list[tuple[File, Place]]] = {}

    @property
    def cluster(self) -> str:
        """Only a capture names it."""
        return self.capture.cluster if self.capture else ""

    def read(self, sources: Iterable[str]) -> None:
        for source in sources:
            placed = []
            try:
                for file in files_in(source, self.gaps):
                    placed.append((file, place_of(file.parts)))
            except CutShort as error:
                self._note_cut(str(error))
            for namespace in cluster_info.unfinished_namespaces(file.parts for file, _ in placed):
                self._note_cut(f"{source} is cut short: kubectl stopped before the pods of {namespace}")
            # Lists first, so that the single-object files which repeat them need no parsing.
            for file, place in sorted(placed, key=lambda entry: bool(entry[1].name)):
                self._take(file, place)
        if self.capture and self.captured_answers is None:
            # What is missing from it would be taken not to exist.
            why = f" {self.gaps[0]}." if self.gaps else ""
            raise UserError(
                f"The capture is cut short: its last document, {captures.ANSWERS}, is missing.{why}"
            )
        if self.capture:
            return
        if not self.collected and not self._unread and not self.discovery.answered:
            why = f" {'. '.join(self.gaps[:3])}." if self.gaps else ""
            raise UserError(f"Found no Kubernetes objects.{why} {_WHAT_TO_COLLECT}")
        if "ReplicationController" in self.collected_everywhere and "Namespace" not in self.collected:
            # `kubectl cluster-info dump` takes two namespaces unless told otherwise, and does not say which.
            self.namespaces |= {ref.namespace for ref in self.objects if ref.namespace}
            self.collected_everywhere.clear()

    def add(self, document: Any, hints: list[str] | None = None, place: Place | None = None) -> int:
        """Returns how many objects, lists and discovery documents it held."""
        if isinstance(document, list):
            return sum(self.add(item, hints, place) for item in document)
        if isinstance(document, dict) and _is_discovery(document):
            self.discovery.add(document)
            return 1
        if isinstance(document, dict) and captures.is_capture_part(document):
            self._keep_part(captures.read_part(document))
            return 1
        found = 0
        for resource, obj in self._identifier.objects(document, hints or []):
            found += 1
            self.collected.add(kind_id(resource.group, resource.kind))
            if not place or not (place.namespace or place.covers):
                self.collected_everywhere.add(kind_id(resource.group, resource.kind))
            if obj is not None:
                self._keep(resource, obj)
        return found

    def read_rest_of(self, namespace: str) -> None:
        """Parse the files of kinds that no playbook watches, to learn what a namespace holds."""
        for file, place in self._unread.pop(namespace, ()):
            self._parse(file, place)

    def read_kinds(self, wanted: Callable[[str, str], bool]) -> None:
        """Parse the files of further kinds, chosen by group and plural."""
        for namespace, files in self._unread.items():
            self._unread[namespace] = []
            for file, place in files:
                if wanted(place.group or "", place.plural):
                    self._parse(file, place)
                else:
                    self._unread[namespace].append((file, place))

    def times(self) -> list[datetime]:
        """When it was taken, and then when it was if the newest moments come from a clock that runs ahead."""
        if self.capture:
            return [self.capture.time]
        if self._stamped:
            return [max(self._stamped)]
        return candidate_times((ref.kind, obj) for ref, (_, obj) in self.objects.items())

    def _keep_part(self, part: captures.Header | captures.Answers) -> None:
        if isinstance(part, captures.Answers):
            self.captured_answers = part.answers
        elif self.capture:
            raise UserError(
                "There are two captures here. Each is one moment of one cluster: give one at a time."
            )
        else:
            self.capture = part

    def _keep(self, resource: Resource, obj: Json) -> None:
        metadata = obj["metadata"]
        if resource.kind == "Secret":
            obj = {"metadata": {key: value for key, value in metadata.items() if key != "annotations"}}
        ref = resource.ref(str(metadata["name"]), str(metadata.get("namespace") or ""))
        if ref not in self.objects or _version(obj) > _version(self.objects[ref][1]):
            self.objects[ref] = resource, obj

    def _take(self, file: File, place: Place) -> None:
        self.insights |= place.insights
        if place.covers:
            self.namespaces.add(place.covers)
        if file.is_log and file.parts[-1] != cluster_info.POD_LOGS:
            if key := log_key(file.parts):
                self.logs[key] = file.read
        elif file.named or place.group is None:
            self._parse(file, place)
        elif not (kind := self._kind_at(place)):
            self._unread.setdefault(place.namespace, []).append((file, place))
        elif not place.name or kind.ref(place.name, place.namespace) not in self.objects:
            self._parse(file, place)

    def _kind_at(self, place: Place) -> Kind[Any] | None:
        in_group = [kind for kind in self._kinds if place.group in (kind.resource.group, "extensions")]
        exact = next((kind for kind in in_group if kind.resource.plural == place.plural), None)
        return exact or next((kind for kind in in_group if kind.guessed), None)

    def _parse(self, file: File, place: Place) -> None:
        expected = True
        try:
            text = documents.as_text(file.read())
            expected = file.named or file.parts[-1].endswith(_DATA_SUFFIXES) or bool(_DATA.match(text))
            if file.parts[-1] == "timestamp":
                self._stamped += moments_in_text(text)
            elif text.startswith(captures.FIRST_LINE):
                self.add(documents.parse_exactly(text))
            else:
                split = cluster_info.split_logs(text)
                for key, log in split.logs.items():
                    self.logs[(*key, False)] = partial(str.encode, log)
                if file.is_log and split.is_cut:
                    self.gaps.append(f"Cannot read {file.name}: it is cut short")
                if not file.is_log and (expected or "metadata" in split.rest):
                    self._add_text(split, file, place)
        except (LimitExceeded, Unreadable, KeyError, TypeError, AttributeError, RecursionError) as error:
            if file.named and isinstance(error, LimitExceeded):
                raise LimitExceeded(f"{file.name}: {error}.") from error
            if expected:
                why = (
                    error if isinstance(error, LimitExceeded | Unreadable) else f"it is malformed ({error!r})"
                )
                self.gaps.append(f"Cannot read {file.name}: {why}")
                self.partial |= self._kinds_in(file, place)

    def _add_text(self, split: cluster_info.Split, file: File, place: Place) -> None:
        text, is_cut = split.rest, split.is_cut
        if place.plural == "events" and EVENT in self._kinds:
            text = documents.without_routine_events(text)
        try:
            parsed = documents.parse(text, pasted=file.named or place.group is None)
        except documents.BrokenOff as error:
            if not error.whole:
                raise
            parsed, is_cut = error.whole, True
        if cluster_info.is_capitalised(parsed):
            if cluster_info.CAPITALISED not in self.gaps:
                self.gaps.append(cluster_info.CAPITALISED)
        elif not self.add(parsed, kind_hints(file.parts), place):
            if file.named:
                self.gaps.append(f"{file.name} holds no Kubernetes objects")
        elif is_cut or cluster_info.breaks_off(parsed):
            self._note_cut(f"{file.name} is cut short")

    def _note_cut(self, gap: str) -> None:
        self.gaps.append(gap)
        self.partial |= {kind.id for kind in self._kinds}

    def _kinds_in(self, file: File, place: Place) -> set[str]:
        """Going by its path alone."""
        hints = kind_hints(file.parts)
        words = [place.plural] if place.plural else [hints[0], hints[-1]]
        return {kind.id for kind in self._kinds if kind.resource.plural in words and not file.is_log}


def _is_discovery(document: Json) -> bool:
    return document.get("kind") in DISCOVERY_KINDS or ("groupVersion" in document and "resources" in document)


def _version(obj: Json) -> int:
    version = str(obj["metadata"].get("resourceVersion", ""))
    return int(version) if version.isdecimal() else 0
