"""The indexed cache of one cluster, whatever fills it."""

from collections.abc import Hashable, Iterable
from typing import Any

from bot.cluster.changes.following import Follower
from bot.cluster.history import History
from bot.cluster.sharing import Sharing
from bot.cluster.table import NOT_LISTED_YET, SEEN, Sight, Table, passes
from bot.model.changes import FOLLOWED, TELL_OF_CHANGES, concerns_others
from bot.model.checks import Check, Unknown
from bot.model.custom_kinds import CustomKinds
from bot.model.kinds import Kind
from bot.model.objects.meta import ManagedObject, Object
from bot.model.refs import Ref
from bot.subscribers import Subscribers

__all__ = ["NOT_LISTED_YET", "PENDING", "SEEN", "ClusterState", "Sight", "Table", "changes_key"]

PENDING = Unknown("the answer has not come yet")


def changes_key(namespace: str) -> Hashable:
    """What is read by whoever reads the history of that namespace, or with none that of the nodes."""
    return "history", namespace, None, None


def near_changes_key(of: Ref | str) -> Hashable:
    """Narrower: for one workload's history, or for what concerns others in a namespace."""
    return "near-history", of, None, None


class ClusterState:
    """Holds objects and the answers to checks, and tells its subscribers what each change touches."""

    live = True

    def __init__(self, kinds: Iterable[Kind[Any]]) -> None:
        self.tables: dict[str, Table[Any]] = {kind.id: Table(kind) for kind in kinds}
        self.discovered: set[str] = set()  # those of the tables that no playbook names
        self.unread: dict[str, str] = {}  # custom kinds that have no table -> why
        self.answers: dict[Check, Any] = {}
        self.history = History()
        self.history.updated.add(self._history_updated)
        self.follower = Follower(self.history)
        # Told the kind's id, the old and the new object, and the keys touched. A change of sight has no
        # objects, and an answer has no kind either.
        self.changes: Subscribers[[str, Object | None, Object | None, list[Hashable]]] = Subscribers()
        self.questions: Subscribers[[Check]] = Subscribers()  # told of a check that has no answer yet
        self._custom_model: type | None = None
        self._sharing = Sharing()

    def table(self, kind_id: str, namespace: str | None = None) -> Table[Any]:
        """The table that a reader is about to consult, for one namespace or for all."""
        return self.tables[kind_id]

    def look_for(self, custom: CustomKinds[Any]) -> None:
        """A state that holds all it ever will adds its custom kinds now. A live one gets them from a source."""
        self._custom_model = custom.model

    def custom_kind(self, kind_id: str) -> Kind[Any] | None:
        table = self.tables.get(kind_id)
        return table.kind if table is not None and table.kind.model is self._custom_model else None

    def discover(self, kind: Kind[Any]) -> None:
        self.unread.pop(kind.id, None)
        if kind.id not in self.tables:
            self.tables[kind.id] = Table(kind)
            self.discovered.add(kind.id)
            self.changes.tell(kind.id, None, None, [(kind.id,)])

    def forget(self, kind_id: str) -> None:
        """Drops a discovered kind with its objects."""
        self.unread.pop(kind_id, None)
        if kind_id in self.discovered:
            for obj in list(self.tables[kind_id]):
                self.remove(kind_id, obj.namespace, obj.name)
            del self.tables[kind_id]
            self.discovered.remove(kind_id)
            self.changes.tell(kind_id, None, None, [(kind_id,)])

    def put(self, kind_id: str, obj: Object) -> None:
        table, meta = self.tables[kind_id], obj.metadata
        if not passes(table.kind.keep, obj):
            self.remove(kind_id, meta.namespace, meta.name)
            return
        old = table.get(meta.namespace, meta.name)
        meta.resource_version = ""
        if kind_id in TELL_OF_CHANGES and isinstance(obj, ManagedObject) and obj.source is not None:
            source, obj.source = obj.source, None
            self.follower.see(old, obj, source)
        self._sharing.compact(obj, old)
        if obj != old:
            obj = self._to_keep(kind_id, obj)
            self.changes.tell(kind_id, old, obj, table.replace(meta.namespace, obj.metadata.name, old, obj))

    def _to_keep(self, kind_id: str, obj: Object) -> Object:
        return obj

    def recover_history(self, ref: Ref) -> None:
        """Before the object's history, or a Namespace's, is read."""
        self.follower.recover(ref)

    def remove(self, kind_id: str, namespace: str, name: str) -> None:
        table = self.tables[kind_id]
        if (old := table.get(namespace, name)) is not None:
            if kind_id in FOLLOWED and isinstance(old, ManagedObject):
                self.follower.see_gone(old)
            self.changes.tell(kind_id, old, None, table.replace(namespace, name, old, None))

    def set_sight(self, kind_id: str, sight: Sight) -> None:
        table = self.tables[kind_id]
        if table.sight != sight:
            table.sight = sight
            self.changes.tell(kind_id, None, None, [(kind_id,)])

    def _history_updated(self, subject: Ref) -> None:
        newest = self.history.of(subject)[:1]
        # An autoscaler's every step must not re-run a whole namespace. Whoever reads the object is told anyway.
        if not (newest and newest[0].aspect == "replicas"):
            near = near_changes_key(subject.namespace if concerns_others(subject) else subject)
            self.changes.tell("", None, None, [changes_key(subject.namespace), near])

    def answer(self, check: Check) -> Any:
        if check not in self.answers:
            self.questions.tell(check)
        return self.answers.get(check, PENDING)

    def set_answer(self, check: Check, answer: Any) -> None:
        if self.answers.get(check, PENDING) != answer:
            self.answers[check] = answer
            self.changes.tell("", None, None, [check])
