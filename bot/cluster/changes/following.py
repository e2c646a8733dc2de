"""Compares each followed object with its last version, and puts what differs into the history."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import structlog
from msgspec.structs import replace

from bot.cluster.changes import describing, documents
from bot.cluster.changes.describing import noted_cause, revision_of, shown_cause
from bot.cluster.changes.documents import Document, Json
from bot.cluster.changes.recovering import Revisions, from_managed_fields
from bot.cluster.history import KEPT_FOR, History
from bot.model.changes import Change
from bot.model.objects.core import Node
from bot.model.objects.meta import ManagedObject, Selector
from bot.model.refs import Ref

log = structlog.get_logger()

_JUST_NOW = timedelta(seconds=2)
_ANNOTATED_AFTER = timedelta(minutes=5)


class _Version(NamedTuple):
    spec: bytes  # compressed, and never stored or shown
    written: datetime | None


class Follower:
    """A field can hold anything. Where that defeats a comparison, only the change goes untold."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._versions: dict[Ref, _Version] = {}
        self._revisions: Revisions | None = Revisions(self._oldest_kept)  # until the first lists are in

    def see(self, old: ManagedObject | None, new: ManagedObject, source: object) -> None:
        """`source` is all of the new object, and is read only if its spec may have changed."""
        try:
            if new.resource.kind == "ReplicaSet":
                if old is None and self._revisions:
                    self._revisions.note_replica_set(new, source)
            elif old is None or old.metadata.uid != new.metadata.uid:
                if old:
                    self.see_gone(old)
                self._meet(new, documents.read(source))
            else:
                if _may_differ(old, new):
                    self._compare(old, new, documents.read(source))
                if old.metadata.annotations != new.metadata.annotations:
                    self._complete(old, new)
        except Exception as error:
            log.debug("changes cannot be told", object=str(new.ref), reason=type(error).__name__)

    def see_controller_revision(self, revision: ManagedObject, source: Json) -> None:
        """Before its owner is seen."""
        try:
            if self._revisions:
                self._revisions.note_controller_revision(revision, source)
        except Exception as error:
            log.debug("changes cannot be told", object=str(revision.ref), reason=type(error).__name__)

    def see_gone(self, old: ManagedObject) -> None:
        version, clock = self._versions.pop(old.ref, None), self._history.clock
        if version and clock and old.namespace:
            selectors: tuple[Selector, ...] = ()
            with suppress(Exception):
                selectors = describing.selectors_in(old.ref, documents.unpacked(version.spec))
            self._history.add(
                Change(
                    subject=old.ref,
                    at=clock.now(),
                    summary="deleted",
                    aspect="existence",
                    selectors=selectors,
                )
            )

    def spec_of(self, ref: Ref) -> Json:
        version = self._versions.get(ref)
        with suppress(documents.Malformed, RecursionError):
            return documents.unpacked(version.spec) if version else {}
        return {}

    def recover(self, wanted: Ref | None = None) -> None:
        """From the revisions listed so far: for a workload or a Namespace, or else for all and for good."""
        revisions, clock = self._revisions, self._history.clock
        if revisions is None or (wanted and clock):
            return  # a watcher's lists may still be coming in
        whole = wanted is None or wanted.kind_id == "Namespace"
        for ref in revisions.workloads() if whole or not wanted else [wanted]:
            if wanted and ref.namespace != wanted.home:
                continue
            try:
                for change in revisions.take(ref):
                    self._history.add(change)
            except Exception as error:
                log.debug("changes cannot be told", object=str(ref), reason=type(error).__name__)
        if wanted is None:
            self._revisions = None

    def _oldest_kept(self) -> datetime | None:
        return self._history.clock.now() - KEPT_FOR if self._history.clock else None

    def _meet(self, obj: ManagedObject, document: Document) -> None:
        ref, history = obj.ref, self._history
        self._versions[ref] = _Version(document.packed_spec, document.last_written)
        has_revisions = self._revisions is not None and self._revisions.can_compare(ref)
        if self._revisions and (has_revisions or ref.kind == "Deployment"):
            self._revisions.note_workload(obj, document)
        known = history.of(ref)
        if history.clock and known and known[0].summary == "deleted":
            selectors = describing.selectors_in(ref, self.spec_of(ref))
            manager = document.writer_of(self.spec_of(ref)).manager
            at = max(known[0].at, obj.metadata.creation_timestamp or known[0].at)
            history.add(
                replace(known[0], at=at, summary="created again", manager=manager, selectors=selectors)
            )
            return
        for change in from_managed_fields(obj, document):
            if not (has_revisions and change.aspect == "template"):
                history.add(replace(change, recovered=self._revisions is not None))

    def _compare(self, old: ManagedObject, new: ManagedObject, document: Document) -> None:
        ref, clock = new.ref, self._history.clock
        last, version = self._versions.get(ref), _Version(document.packed_spec, document.last_written)
        self._versions[ref] = version
        if clock is None or last is None or last.spec == version.spec:
            return
        now, before, after = clock.now(), documents.unpacked(last.spec), documents.unpacked(version.spec)
        for change, keys in describing.changes_between(ref, before, after, now):
            writer = document.writer_of(keys)
            # Whoever only removes a field leaves no entry, and a write to `scale` leaves one without a time.
            if writer.time is None:
                change = replace(change, manager=writer.manager if keys == ["replicas"] else "")
            elif not last.written or writer.time > last.written or abs(now - writer.time) < _JUST_NOW:
                change = replace(
                    change, manager=writer.manager, at=_not_before(writer.time, self._history, ref)
                )
            if noted_cause(new) != noted_cause(old):
                change = replace(change, cause=shown_cause(noted_cause(new), before, after))
            self._history.add(change)

    def _complete(self, old: ManagedObject, new: ManagedObject) -> None:
        """The controller numbers a revision, and people note its cause, in writes of their own."""
        changes, clock = list(self._history.of(new.ref)), self._history.clock
        position = next((n for n, each in enumerate(changes) if each.aspect == "template"), None)
        if position is None or clock is None:
            return
        change = changes[position]
        if not change.revision and revision_of(new) != revision_of(old):
            change = replace(change, revision=revision_of(new))
        soon = clock.now() - change.at < _ANNOTATED_AFTER
        if soon and not change.cause and noted_cause(new) != noted_cause(old):
            change = replace(change, cause=shown_cause(noted_cause(new), self.spec_of(new.ref)))
        if change != changes[position]:
            changes[position] = change
            self._history.put(new.ref, changes)


def _not_before(moment: datetime, history: History, ref: Ref) -> datetime:
    """The server's times are whole seconds, and must not put a change ahead of the one before it."""
    return max([moment, *(change.at for change in history.of(ref)[:1])])


def _may_differ(old: ManagedObject, new: ManagedObject) -> bool:
    if isinstance(old, Node) and isinstance(new, Node):
        return old.spec != new.spec
    return not new.metadata.generation or new.metadata.generation != old.metadata.generation
