"""Answers checks from a capture, as the cluster did."""

from collections.abc import Mapping
from typing import Any

import msgspec

from bot.cluster import answers
from bot.cluster.captures import format
from bot.cluster.captures.format import Answer, Json
from bot.cluster.decoding import Decoder, without_nulls
from bot.model import checks
from bot.model.checks import Unknown
from bot.model.kinds import Kind
from bot.model.refs import Ref, Resource

NOT_IN_CAPTURE = "not in the capture"


class Replay:
    def __init__(
        self,
        recorded: list[Answer],
        objects: Mapping[Ref, tuple[Resource, Json]],
        queried: Mapping[str, Kind[Any]],
    ) -> None:
        self._recorded = {format.answer_key(each.check, each.asked): each for each in recorded}
        self._objects = objects
        self._queried = queried

    def answer(self, check: checks.Check) -> Any:
        """A later bot may ask what the one that wrote the capture did not."""
        entry = self._entry(check)
        if entry is None and isinstance(check, checks.LogTail):
            entry = self._entry(msgspec.structs.replace(check, background=not check.background))
        try:
            if entry is None:
                return self._from_objects(check)
            return Unknown(entry.unknown) if entry.unknown else self._decoded(check, entry.answer)
        except (KeyError, TypeError, AttributeError, msgspec.ValidationError) as error:
            return Unknown(f"its answer in the capture is malformed ({error!r})")

    def _entry(self, check: checks.Check) -> Answer | None:
        return self._recorded.get(format.answer_key(type(check).__name__, format.question(check)))

    def _from_objects(self, check: checks.Check) -> Any:
        match check:
            case checks.Fetch() if (ref := check.resource.ref(check.name, check.namespace)) in self._objects:
                return self._decoded(check, ref.slashed)
            case checks.Peek() if (ref := check.kind.ref(check.name, check.namespace)) in self._objects:
                return self._decoded(check, ref.slashed)
        return Unknown(NOT_IN_CAPTURE)

    def _decoded(self, check: checks.Check, answer: Any) -> Any:
        match check:
            case checks.LogTail():
                return answers.log_lines("\n".join(map(str, answer or ())))
            case checks.Fetch():
                whole = self._document(check.resource, answer)
                return answers.restorable(without_nulls(whole)) if whole else Unknown(NOT_IN_CAPTURE)
            case checks.Peek():
                found = self._document(check.kind.resource, answer)
                return Decoder(check.kind).from_dict(found) if found else None
            case checks.Query():
                kind = self._queried[check.kind_id]
                documents = (self._document(kind.resource, each) for each in answer or ())
                return tuple(map(Decoder(kind).from_dict, filter(None, documents)))
            case checks.ContentsCheck():
                inside = tuple(
                    answers.bare_metadata(msgspec.convert(each["resource"], Resource), each)
                    for each in answer["objects"] or ()
                )
                return checks.Contents(
                    inside, msgspec.convert(answer["unlisted"], tuple[tuple[str, str], ...])
                )
        return msgspec.convert(answer, format.PLAIN_ANSWERS[type(check)])

    def _document(self, resource: Resource, given: Json | str | None) -> Json | None:
        """None also for one that was edited out."""
        if not isinstance(given, str):
            return given
        namespace, _, name = given.partition("/")[2].rpartition("/")
        found = self._objects.get(Ref(resource.kind, namespace, name, resource.group))
        return found[1] if found else None
