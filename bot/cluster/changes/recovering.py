"""What objects themselves say of changes that nobody watched: ReplicaSets the most, `managedFields` the rest."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.changes import describing, documents
from bot.cluster.changes.describing import TEMPLATE_KEYS, noted_cause, revision_of, shown_cause
from bot.cluster.changes.documents import Document, Json, Writer
from bot.model.changes import Aspect, Change
from bot.model.objects.meta import ManagedObject
from bot.model.refs import Ref

UNSEEN = "edited (no diff is known)"
AT_CREATION = timedelta(seconds=2)
_REVISIONS_READ = 4
_HELD_UNPACKED = 400  # workloads
_SAME_WRITE = timedelta(seconds=10)
_SPEC_KEYS = ("selector", "ports", "type", "externalName", "podSelector", "ingress", "egress", "policyTypes")


def from_managed_fields(obj: ManagedObject, document: Document) -> Iterator[Change]:
    ref, created = obj.ref, obj.metadata.creation_timestamp
    edited = obj.metadata.generation != 1
    if not edited and ref.kind not in ("NetworkPolicy", "Node"):
        return
    last = document.last_written
    if ref.kind != "NetworkPolicy" and not (last and created and last > created + AT_CREATION):
        return

    def written(keys: tuple[str, ...], aspect: Aspect, summary: str) -> Iterator[Change]:
        writer = document.writer_of(keys)
        if writer.time and created and writer.time > created + AT_CREATION:
            yield told(writer.time, writer, aspect, summary)

    def told(at: datetime, writer: Writer, aspect: Aspect, summary: str) -> Change:
        selects = ref.kind in ("Service", "NetworkPolicy")
        selectors = describing.selectors_in(ref, document.decoded_spec) if selects else ()
        return Change(
            subject=ref,
            at=at,
            summary=summary,
            manager=writer.manager,
            aspect=aspect,
            selectors=selectors,
            recovered=True,
        )

    if ref.kind == "NetworkPolicy" and created:
        yield told(created, Writer() if edited else document.writer_of(_SPEC_KEYS), "existence", "created")
    if ref.kind == "Node":
        yield from written(("unschedulable",), "schedulability", "cordoned")
    elif ref.kind in ("Service", "NetworkPolicy") and edited:
        yield from written(_SPEC_KEYS, "spec", UNSEEN)
    elif edited:
        if not document.writer_of(["replicas"]).owns(TEMPLATE_KEYS):
            yield from written(("replicas",), "replicas", "replicas set")
        if ref.kind != "Deployment":
            yield from written(TEMPLATE_KEYS, "template", UNSEEN)


class _Revision(Struct, frozen=True):
    number: int
    owner_uid: str
    made: datetime
    reused: bool  # by a rollback, which keeps the ReplicaSet's age
    cause: str
    spec: bytes  # packed or not


class Revisions:
    """Holds each workload's last few templates while the first lists come in."""

    def __init__(self, oldest_kept: Callable[[], datetime | None]) -> None:
        self._oldest_kept = oldest_kept
        self._without_news: set[Ref] = set()
        self._by_owner: dict[Ref, list[_Revision]] = {}
        self._workloads: dict[Ref, tuple[str, int, str, datetime | None]] = {}

    def note_workload(self, workload: ManagedObject, document: Document) -> None:
        writer = document.writer_of(TEMPLATE_KEYS)
        uid, number = workload.metadata.uid, revision_of(workload)
        self._workloads[workload.ref] = uid, number, writer.manager, writer.time
        self._drop_if_without_news(workload.ref)

    def note_replica_set(self, replica_set: ManagedObject, source: object) -> None:
        self._note(replica_set, revision_of(replica_set), source)

    def note_controller_revision(self, revision: ManagedObject, source: Json) -> None:
        """Of a StatefulSet or a DaemonSet. Its data is a patch that holds the whole template."""
        self._note(revision, int(source["revision"]), source["data"])

    def can_compare(self, workload: Ref) -> bool:
        return len(self._by_owner.get(workload, ())) > 1

    def _note(self, revision: ManagedObject, number: int, source: object) -> None:
        meta, owner = revision.metadata, revision.controller
        if not (owner and number and meta.creation_timestamp) or owner in self._without_news:
            return
        kept = self._by_owner.setdefault(owner, [])
        if len(kept) == _REVISIONS_READ and number < kept[0].number:
            return
        uid = next(each.uid for each in meta.owner_references if each.controller)
        reused = "deployment.kubernetes.io/revision-history" in meta.annotations
        document = documents.read(source)
        # Most are dropped as soon as their owner is listed, and are not worth packing.
        spec = bytes(document.spec) if len(self._by_owner) < _HELD_UNPACKED else document.packed_spec
        kept.append(_Revision(number, uid, meta.creation_timestamp, reused, noted_cause(revision), spec))
        kept[:] = sorted(kept, key=lambda each: each.number)[-_REVISIONS_READ:]
        self._drop_if_without_news(owner)

    def _drop_if_without_news(self, workload: Ref) -> None:
        """Most Deployments are at their first template, or at one that is older than the history."""
        if workload.kind != "Deployment" or workload not in self._workloads:
            return
        _, current, _, _ = self._workloads[workload]
        kept = self._by_owner.get(workload)
        newest = kept[-1] if kept else None
        if newest and newest.number != current:
            return
        after = self._oldest_kept()
        if current == 1 or (newest and after and not newest.reused and newest.made < after):
            self._without_news.add(workload)
            self._by_owner.pop(workload, None)
            del self._workloads[workload]

    def workloads(self) -> list[Ref]:
        return list(self._workloads)

    def take(self, workload: Ref) -> Iterator[Change]:
        """Its changes, once, but for those too old to be kept."""
        if workload not in self._workloads:
            return
        after = self._oldest_kept()
        uid, current, manager, written = self._workloads.pop(workload)
        revisions = [each for each in self._by_owner.pop(workload, ()) if each.owner_uid in ("", uid)]
        if current > 1 and written and len(revisions) < 2:
            unseen = Change(subject=workload, at=written, summary=UNSEEN, manager=manager, aspect="template")
            yield replace(unseen, revision=current, recovered=True)
        for old, new in pairwise(revisions):
            newest, reused = new is revisions[-1], new.reused or new.made < old.made
            at = new.made if not reused else written if newest else None
            if at is None or (after and at < after):
                continue
            before, spec = documents.unpacked(old.spec), documents.unpacked(new.spec)
            if change := describing.template_change(workload, before, spec, at):
                # A number is missing where a rollback took that ReplicaSet, and its template, away.
                compared = "" if old.number == new.number - 1 else f" (against revision {old.number})"
                yield replace(
                    change,
                    summary=change.summary + compared,
                    manager=manager if newest and written and abs(written - at) <= _SAME_WRITE else "",
                    cause=shown_cause(new.cause, before, spec) if new.cause != old.cause else "",
                    revision=new.number,
                    recovered=True,
                )
