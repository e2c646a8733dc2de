"""A playbook's read-only window on a cluster. It records what was read, so that only a change re-runs it."""

import builtins
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, cast

import msgspec

from bot.cluster.state import PENDING, ClusterState, Table, changes_key
from bot.model import checks
from bot.model.changes import Change, newest_first
from bot.model.checks import Unknown
from bot.model.kinds import EVENT, Index, Kind, T
from bot.model.objects.apis import APIService
from bot.model.objects.core import Event, Namespace
from bot.model.objects.meta import ManagedObject, Object
from bot.model.objects.pods import Pod
from bot.model.oddities import NOT_INDEXED
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from bot.model.words import listing

_EVENTS_BY_OBJECT = Index(
    EVENT, lambda e: [(e.involved_object.kind, e.involved_object.namespace, e.involved_object.name)]
)


class Reading:
    """The trace of one evaluation."""

    __slots__ = ("blind", "keys", "pending", "questions", "wake_at")

    def __init__(self) -> None:
        self.keys: set[Hashable] = set()
        self.blind: dict[str, str] = {}  # topic -> why it cannot be seen
        self.pending = False
        self.questions = 0  # how often a check's answer was read
        self.wake_at: datetime | None = None


class View:
    """Lists come sorted by namespace and name. Objects are shared with the cache: never change one."""

    def __init__(
        self, state: ClusterState, kinds: frozenset[str], tuning: Tuning, now: datetime, reading: Reading
    ) -> None:
        self.tuning = tuning
        self.live = state.live  # for earlier playbooks; the questions below say what it means
        self._state = state
        self._kinds = kinds
        self._now = now
        self._reading = reading

    def get(self, kind: Kind[T], name: str, namespace: str = "") -> T | None:
        """None means "not in the cache". Use `missing` where absence is to prove something."""
        self._reading.keys.add((kind.id, namespace, name))
        return self._table(kind, namespace).get(namespace, name)

    def resolve(self, ref: Ref) -> Object | None:
        """The object, if it is cached and of a kind that this playbook reads."""
        if ref.kind_id not in self._kinds:
            return None
        return cast(Object | None, self.get(self._state.tables[ref.kind_id].kind, ref.name, ref.namespace))

    def list(self, kind: Kind[T], namespace: str | None = None) -> Sequence[T]:
        """Without a namespace, any change to the kind re-runs the playbook: prefer `lookup` for busy kinds."""
        table = self._table(kind, namespace)
        self._reading.keys.add((kind.id, namespace))
        return _sorted(table if namespace is None else table.by_namespace.get(namespace, {}).values())

    def lookup(self, index: Index[T], key: Hashable, namespace: str | None = None) -> Sequence[T]:
        """Name the namespace where all matches lie in one; the re-check at a click then lists only that."""
        self._reading.keys.add((index, key))
        table = self._table(index.kind, namespace)
        for ref, error in table.unindexed(index).items():
            if namespace in (None, ref.namespace):
                self.gap(f"what {ref} bears on", f"{NOT_INDEXED} ({error})")
        found = table.lookup(index, key)
        return _sorted(obj for obj in found if namespace is None or obj.metadata.namespace == namespace)

    def events(self, obj: Object) -> Sequence[Event]:
        """The object's warnings and probe kills, leaving out those of an earlier object of its name."""
        found = self.lookup(
            _EVENTS_BY_OBJECT, (obj.resource.kind, obj.namespace, obj.name), obj.namespace or None
        )
        uid = obj.metadata.uid
        # The kubelet refers to nodes by name, and to static pods by a hash, in place of the UID.
        return [e for e in found if not uid or e.involved_object.uid == uid or not _is_uid(e)]

    def changes(self, ref: Ref) -> builtins.list[Change]:
        """What is known to have changed in the object, or in all of a Namespace. Newest first."""
        history = self._state.history
        self._reading.keys.add(changes_key(ref.home))
        self._state.recover_history(ref)
        return newest_first(history.within(ref.name) if ref.kind_id == "Namespace" else history.of(ref))

    def sees(self, kind: Kind[Any], namespace: str | None = None) -> bool:
        """Whether the cache holds every object of the kind, in that namespace or in all."""
        sight = self._table(kind, namespace).sight
        return sight.covers(namespace if kind.resource.namespaced else None)

    def missing(self, kind: Kind[Any], name: str, namespace: str = "") -> bool:
        """Known not to exist, as opposed to not seen."""
        return self.get(kind, name, namespace) is None and self.sees(kind, namespace)

    @property
    def omits_nothing(self) -> bool:
        """Whatever it `sees` is there in full. A dump may hold only the objects and fields that somebody chose."""
        return self._state.live

    @property
    def can_check_now(self) -> bool:
        """A check is put to the cluster itself, so one without an answer has failed, and is not merely owed."""
        return self._state.live

    @property
    def can_look_again(self) -> bool:
        """A later look is possible, so first sight can date a fault, and what is not due yet can wait."""
        return self._state.live

    def proves_absence(self, kind: Kind[Any], namespace: str | None = None) -> bool:
        """Stricter than `sees`: an object of the kind that is not here does not exist."""
        return self.omits_nothing and self.sees(kind, namespace)

    def proves_missing(self, kind: Kind[Any], name: str, namespace: str = "") -> bool:
        """Stricter than `missing`, in the same way."""
        return self.omits_nothing and self.missing(kind, name, namespace)

    def fails_to_see(self, kind: Kind[Any], namespace: str | None = None) -> bool:
        """The bot has tried to read the kind and cannot. One that a dump leaves out is no such failure."""
        return self.omits_nothing and not self.sees(kind, namespace)

    def older_than(self, moment: datetime | None, age: timedelta) -> bool:
        """The way to tell time: the playbook is re-run when the answer changes. False for no moment."""
        if moment is None:
            return False
        if self._now - moment >= age:
            return True
        self._wake(moment + age)
        return False

    def within(self, moment: datetime | None, age: timedelta) -> bool:
        return moment is not None and not self.older_than(moment, age)

    def held(self, since: datetime | None, hold: timedelta) -> bool:
        """`older_than` for a hold time, which the settings can override."""
        return self.older_than(since, self.tuning.overridden(hold))

    def now(self, rerun_after: timedelta) -> datetime:
        """The time itself, at the price of running again after `rerun_after`."""
        self._wake(self._now + rerun_after)
        return self._now

    def logs(
        self, pod: Pod, container: str, *, previous: bool = False, background: bool = False
    ) -> Sequence[checks.LogLine] | Unknown:
        """The last 200 lines of a log. Findings do not wait for a `background` read."""
        restarts = next((s.restart_count for s in pod.statuses if s.name == container), 0)
        stamp = f"{pod.metadata.uid}/{restarts}"
        check = checks.LogTail(pod.namespace, pod.name, container, previous, stamp, background)
        return cast("Sequence[checks.LogLine] | Unknown", self._ask(check, awaited=not background))

    def probe(self, api: APIService) -> checks.ApiAnswer | Unknown:
        """A GET of the API through the API server. In a dump, its discovery document counts as a 200."""
        check = checks.ApiProbe(api.spec.group, api.spec.version, _availability(api))
        return cast("checks.ApiAnswer | Unknown", self._ask(check))

    def probe_lists(self, api: APIService) -> checks.ListAnswer | Unknown:
        """Asks for a list of each type that the namespace controller deletes, in that controller's encoding."""
        check = checks.ListProbe(api.spec.group, api.spec.version, _availability(api))
        return cast("checks.ListAnswer | Unknown", self._ask(check))

    def allowed(self, review: checks.AccessReview) -> bool | Unknown:
        return cast("bool | Unknown", self._ask(review))

    def discovery(self) -> checks.Discovery | Unknown:
        return cast("checks.Discovery | Unknown", self._ask(checks.DiscoveryCheck()))

    def contents(self, namespace: Namespace) -> checks.Contents | Unknown:
        """Lists every type that the namespace can hold: one request each, so ask only when it matters."""
        stamp = f"{namespace.metadata.uid}/{hash(msgspec.json.encode(namespace.status))}"
        check = checks.ContentsCheck(namespace.name, stamp)
        contents = cast("checks.Contents | Unknown", self._ask(check))
        if self.can_check_now and isinstance(contents, checks.Contents) and contents.unlisted:
            types = listing((name for name, _ in contents.unlisted), 3)
            self.gap(check.topic, f"{types} cannot be listed: {contents.unlisted[0][1]}")
        return contents

    def whole(self, obj: Object) -> dict[str, Any] | Unknown:
        """The object with every field but its status, for a patch that needs more than the cache keeps."""
        stamp = f"{obj.metadata.uid}/{obj.metadata.generation if isinstance(obj, ManagedObject) else 0}"
        check = checks.Fetch(obj.resource, obj.namespace, obj.name, stamp)
        return cast("dict[str, Any] | Unknown", self._ask(check))

    def query(self, kind: Kind[T], namespace: str = "") -> Sequence[T] | Unknown:
        """Lists a kind that is too busy to watch. The playbook declares it under `queries`."""
        return cast("Sequence[T] | Unknown", self._ask(checks.Query(kind.id, namespace)))

    def custom_kind(self, kind_id: str) -> Kind[Any] | None:
        """A custom kind that no playbook judges, for `get` and `peek`. Its cache may hold only what looks failing."""
        self._reading.keys.add((kind_id,))
        return self._state.custom_kind(kind_id)

    def custom_groups(self, kind: str) -> Sequence[str]:
        """The groups in which a kind of that name has been found so far."""
        named = (each for each in self._state.tables if each.startswith(f"{kind}."))
        return sorted(each.partition(".")[2] for each in named)

    def peek(self, kind: Kind[T], name: str, namespace: str = "") -> T | Unknown | None:
        """Reads one object that the cache does not keep. None if there is none."""
        return cast("T | Unknown | None", self._ask(checks.Peek(kind, namespace, name)))

    def gap(self, topic: str, reason: str) -> None:
        """Report something else that could not be seen."""
        self._reading.blind[topic] = reason

    def _table(self, kind: Kind[T], namespace: str | None) -> Table[T]:
        if kind.id not in self._kinds and kind.id not in self._state.discovered:
            raise LookupError(f"the playbook reads {kind.id} without declaring it")
        self._reading.keys.add((kind.id,))
        return self._state.table(kind.id, namespace if kind.resource.namespaced else None)

    def _ask(self, check: checks.Check, awaited: bool = True) -> Any:
        self._reading.keys.add(check)
        self._reading.questions += 1
        answer = self._state.answer(check)
        if answer is PENDING:
            self._reading.pending |= awaited
        elif isinstance(answer, Unknown) and awaited:
            self.gap(check.topic, answer.reason)
        return answer

    def _wake(self, moment: datetime) -> None:
        if self._reading.wake_at is None or moment < self._reading.wake_at:
            self._reading.wake_at = moment


def _availability(api: APIService) -> str:
    available = api.status.condition("Available")
    return f"{api.metadata.uid}/{available.status}/{available.last_transition_time}"


def _is_uid(event: Event) -> bool:
    about = event.involved_object
    return about.uid not in ("", about.name) and (len(about.uid) != 32 or "-" in about.uid)


def _sorted(objects: Iterable[T]) -> list[T]:
    return sorted(objects, key=lambda obj: (obj.metadata.namespace, obj.metadata.name))
