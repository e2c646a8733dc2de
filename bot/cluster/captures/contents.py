"""The objects and the answers of a settled read, masked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bot.cluster import answers
from bot.cluster.captures import format
from bot.cluster.captures.concealing import Concealer
from bot.cluster.captures.format import Answer, Json, plain
from bot.cluster.captures.quotations import Quotations, probe_arguments, without_arguments
from bot.cluster.captures.read_fields import ReadFields, read_fields
from bot.cluster.captures.recording import Recording
from bot.cluster.captures.stand_ins import StandIns
from bot.cluster.decoding import Decoder, without_nulls
from bot.cluster.state import ClusterState, Table
from bot.model import checks
from bot.model.kinds import EVENT, POD, SERVICE, Kind
from bot.model.objects.meta import Object
from bot.model.refs import Ref, Resource, kind_id


@dataclass(frozen=True)
class Extent:
    """The namespaces that a capture holds something of. None is all that could be read."""

    objects: frozenset[str] | None = None
    logs_and_events: frozenset[str] | None = None
    rest_is_empty: bool = False  # the other namespaces replay as seen and empty, not as unseen

    def of(self, kind: str) -> frozenset[str] | None:
        return self.logs_and_events if kind in (EVENT.id, checks.LogTail.__name__) else self.objects

    def holds(self, kind: str, namespace: str) -> bool:
        only = self.of(kind)
        return only is None or not namespace or namespace in only


def served_as(table: Table[Any]) -> Resource:
    return next((obj.resource for obj in table), table.kind.resource)


def without_empty(value: Any) -> Any:
    if isinstance(value, list):
        return [without_empty(item) for item in value]
    if isinstance(value, dict):
        return {key: without_empty(item) for key, item in value.items() if item not in (None, "")}
    return value


class Contents:
    """An answer names an object that is there already, so an edit reaches both."""

    def __init__(
        self,
        state: ClusterState,
        recording: Recording,
        queried: Mapping[str, Kind[Any]],
        extent: Extent,
    ) -> None:
        self._state, self._recording, self._holds = state, recording, extent.holds
        self._kinds = {**queried, **{each: table.kind for each, table in state.tables.items()}}
        self._names = {obj.name for each, table in state.tables.items() if each != EVENT.id for obj in table}
        self._names |= {c.name for pod in state.tables.get(POD.id, ()) for c in pod.spec.containers}
        self._stand_ins = StandIns({obj.name for obj in state.tables.get(SERVICE.id, ())})
        self._concealer = Concealer(self._stand_ins, self._names)
        self._objects: dict[Ref, Json] = {}
        self._probe_arguments: dict[Ref, dict[str, str]] = {}

    def masked(self) -> tuple[list[Json], list[Json]]:
        # Pods first, since events are cleared of their pods' arguments.
        for table in sorted(self._state.tables.values(), key=lambda table: table.kind.id != POD.id):
            for resource, document in self._listed(table):
                self._objects[_ref(resource, document)] = self._concealed(resource, document)
        given = {
            format.answer_key(type(check).__name__, format.question(check)): (check, answer)
            for check, answer in self._state.answers.items()
            if self._holds(type(check).__name__, getattr(check, "namespace", ""))
        }
        answered = [self._answer(*given[key]) for key in sorted(given)]
        quotations = Quotations(self._stand_ins, self._names)
        for each in answered:
            is_log = each.check == checks.LogTail.__name__ and not each.unknown
            each.answer = list(quotations.log(each.answer)) if is_log else quotations.everywhere(each.answer)
        objects = [quotations.everywhere(self._objects[ref]) for ref in sorted(self._objects)]
        return objects, [_in_order(each) for each in answered]

    def _listed(self, table: Table[Any]) -> Iterator[tuple[Resource, Json]]:
        """Also what the cache turned away, such as routine events, which a later bot may want."""
        kind, resource = table.kind, served_as(table)
        for namespace, name in self._recording.names(resource):
            document = next(self._recording.versions(resource, namespace, name))
            # A node's events are filed in some namespace, but are about the cluster.
            about = (
                document.get("involvedObject", {}).get("namespace", "") if kind.id == EVENT.id else namespace
            )
            if not (self._holds(kind.id, namespace) or self._holds(kind.id, about)):
                continue
            cached = table.get(namespace, name) is not None
            if cached or (kind.keep and not kind.keep(Decoder(kind, resource).from_dict(document))):
                yield resource, document

    def _concealed(self, resource: Resource, document: Json) -> Json:
        kind = self._kinds.get(kind_id(resource.group, resource.kind))
        concealed = self._concealer.conceal(resource, document, read_fields(kind) if kind else ReadFields())
        if resource == POD.resource:
            arguments = self._probe_arguments[_ref(resource, document)] = probe_arguments(document, concealed)
            return without_arguments(concealed, arguments)
        if resource == EVENT.resource:
            about = document.get("involvedObject", {})
            pod = POD.ref(about.get("name", ""), about.get("namespace", ""))
            return without_arguments(concealed, self._probe_arguments.get(pod, {}))
        return concealed

    def _answer(self, check: checks.Check, answer: Any) -> Answer:
        entry = Answer(type(check).__name__, format.question(check))
        match check:
            case _ if isinstance(answer, checks.Unknown):
                entry.unknown = answer.reason
            case checks.LogTail():
                entry.answer = answer
            case checks.Fetch():
                ref = check.resource.ref(check.name, check.namespace)
                whole = self._concealed(check.resource, _typed(check.resource, answer))
                same = ref in self._objects and answers.restorable(self._objects[ref]) == whole
                entry.answer = ref.slashed if same else whole
            case checks.Peek():
                entry.answer = None if answer is None else self._object(answer)
            case checks.Query():
                entry.answer = [
                    self._object(obj) for obj in answer if self._holds(check.kind_id, obj.namespace)
                ]
            case checks.ContentsCheck():
                inside = [
                    {"resource": plain(obj.resource), "metadata": self._metadata(obj)}
                    for obj in answer.objects
                ]
                entry.answer = {"objects": inside, "unlisted": plain(answer.unlisted)}
            case _:
                entry.answer = plain(answer)
        return entry

    def _metadata(self, obj: Object) -> Any:
        return self._concealed(obj.resource, {"metadata": without_empty(plain(obj.metadata))})["metadata"]

    def _object(self, obj: Object) -> str | Json:
        """The version that the check was answered with, which may be later than the listed one."""
        versions = list(self._recording.versions(obj.resource, obj.namespace, obj.name))
        version = obj.metadata.resource_version
        document = next((v for v in versions if v["metadata"].get("resourceVersion") == version), versions[0])
        concealed = self._concealed(obj.resource, document)
        if obj.ref.kind_id not in self._state.tables:
            self._objects.setdefault(obj.ref, concealed)
        return obj.ref.slashed if self._objects.get(obj.ref) == concealed else concealed


def _ref(resource: Resource, document: Json) -> Ref:
    return resource.ref(document["metadata"].get("name", ""), document["metadata"].get("namespace", ""))


def _typed(resource: Resource, document: Json) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind, **without_nulls(document)}


def _in_order(entry: Answer) -> Json:
    result = {"unknown": entry.unknown} if entry.unknown else {"answer": entry.answer}
    return {"check": entry.check, "asked": entry.asked, **result}
