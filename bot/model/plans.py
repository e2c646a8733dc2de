"""What a fix would do, as data. Only the executor turns it into writes."""

import hashlib
from datetime import timedelta
from typing import Any, Literal

import msgspec
from msgspec import Struct

from bot.model.objects.meta import Object
from bot.model.pulls import GitEdit
from bot.model.refs import Ref, Resource

Verb = Literal["evict", "delete", "patch", "create", "finalize"]
GitVerb = Literal["commit", "open", "close"]  # no playbook plans these: they stand in for a patch
Risk = Literal["low", "high"]


class Change(Struct, frozen=True):
    """One field of a patch. `None` means that the field is absent.

    The path is a JSON pointer in which `[name=web]` picks the list item of that name, as in
    `/spec/template/spec/containers/[name=web]/image`. The patch is refused unless the field holds `before`.
    """

    path: str
    before: Any
    after: Any


class Step(Struct, frozen=True, omit_defaults=True):
    verb: Verb | GitVerb
    resource: Resource
    target: Ref
    uid: str = ""
    changes: tuple[Change, ...] = ()
    body: dict[str, Any] | None = None
    irreversible: str = ""  # what is lost for good; empty when Undo can restore it
    unblocked_earlier: bool = False  # cannot pass a dry run until the steps before it have run
    git: GitEdit | None = None  # with a `GitVerb`; a commit's `changes` are what it will do to the target

    def __str__(self) -> str:
        if self.git and self.verb == "commit":
            return f"Edit {self.git.file}" if self.git.file else f"Change {self.target} in {self.git.source}"
        if self.git:
            what = "Open a" if self.verb == "open" else "Close the"
            return f"{what} pull request to {self.git.repository}, branch {self.git.branch}"
        if self.verb == "finalize":
            return f"Prove {self.target} empty, then finalize it"
        return f"{self.verb.capitalize()} {self.target}"


class Plan(Struct, frozen=True, omit_defaults=True):
    fix: str
    title: str
    target: Ref
    steps: tuple[Step, ...]
    risk: Risk = "low"
    notes: tuple[str, ...] = ()  # what the approver should know, such as "temporary"
    if_ineffective: str = ""  # the next step for a person when this does not help
    settle: timedelta | None = None  # how long the symptom must stay away; default: the fix's own time
    owed: tuple[str, ...] = ()  # the live checks before the button; the guards clear it where they are made
    during_upgrade: bool = False  # restarts an operator that holds an upgrade past its budget
    losses: tuple[str, ...] = ()  # what it interrupts or destroys, in short sentences for the confirm dialog

    @property
    def git(self) -> GitEdit | None:
        return self.steps[0].git if self.steps else None

    @property
    def undoable(self) -> bool:
        return not any(step.irreversible for step in self.steps)

    @property
    def hash(self) -> str:
        """Covers what is written and to which objects, but no wording or timing, which drift with status."""
        writes = [(s.verb, s.target, s.uid, s.changes, s.body) for s in self.steps]
        git = () if self.git is None else self.git.approved if self.git.file else (self.git,)
        encoded = msgspec.json.encode((self.fix, self.target, self.risk, writes, *git), order="sorted")
        return hashlib.sha256(encoded).hexdigest()


def evict(pod: Object) -> Step:
    """Evict a controller-owned pod. The executor waits for its replacement before the next step."""
    return Step("evict", pod.resource, pod.ref, pod.metadata.uid, irreversible="an eviction cannot be undone")


def delete(obj: Object, *, irreversible: str = "", unblocked_earlier: bool = False) -> Step:
    return Step("delete", obj.resource, obj.ref, obj.metadata.uid, (), None, irreversible, unblocked_earlier)


def patch(obj: Object, *changes: Change, irreversible: str = "", unblocked_earlier: bool = False) -> Step:
    return Step(
        "patch", obj.resource, obj.ref, obj.metadata.uid, changes, None, irreversible, unblocked_earlier
    )


def create(resource: Resource, body: dict[str, Any], *, unblocked_earlier: bool = False) -> Step:
    whole = {"apiVersion": resource.api_version, "kind": resource.kind, **body}
    target = resource.ref(body["metadata"]["name"], body["metadata"].get("namespace", ""))
    return Step("create", resource, target, body=whole, unblocked_earlier=unblocked_earlier)


def finalize(namespace: Object, *dead_finalizers: str) -> Step:
    """Release a namespace. The executor first lists every type in it, and stops unless all are empty.

    It removes the namespace controller's own entry from `spec.finalizers`, and the named ones.
    """
    lost = "a finalized namespace is gone for good"
    changes = tuple(Change("/spec/finalizers", name, None) for name in sorted(dead_finalizers))
    return Step("finalize", namespace.resource, namespace.ref, namespace.metadata.uid, changes, None, lost)
