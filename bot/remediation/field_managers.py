"""Gives the fields that the bot has written back to whoever deploys the object.

The API server makes the bot the manager of each field that it changes, and then refuses a server-side apply
that sets the field to anything else. No request can avoid that, so a second one edits `managedFields`.
"""

from collections.abc import Iterator
from typing import Any

from bot.remediation.patches import Json

MANAGER = "svcat-bot"
# They patch on the client's side, and meet the same conflicts on the day that they switch.
_CLIENT_SIDE_DEPLOYERS = ("helm", "kubectl-client-side-apply")
_HELM_RELEASE = "meta.helm.sh/release-name"
_ENTRIES = "/metadata/managedFields"

Field = tuple[str, ...]


def managers_to_keep(obj: Json) -> list[Json]:
    """Who manages which field, to be saved before a write. Empty if nothing could conflict with the bot."""
    others = [
        {k: v for k, v in entry.items() if k != "time"} for entry in _entries(obj) if not _is_own(entry)
    ]
    deployed = any(_applies(entry) or entry.get("manager") in _CLIENT_SIDE_DEPLOYERS for entry in others)
    return others if deployed else []


def is_owed(obj: Json, former: list[Json], *, created: bool) -> bool:
    deployed = former or managers_to_keep(obj) or (created and _is_of_helm(obj))
    return bool(deployed) and any(map(_is_own, _entries(obj)))


def hand_back_patch(obj: Json, former: list[Json], *, created: bool) -> list[Json]:
    """A JSON patch that touches nothing but `managedFields`. `former` is from before the write.

    It is conditional on the UID and on each entry that it changes. A version would lose to a busy controller.
    """
    entries = obj["metadata"]["managedFields"]
    own = [entry for entry in _entries(obj) if _is_own(entry)]
    if created and not former and _is_of_helm(obj):
        # Saved by an earlier release, which kept no managers.
        former = [{**entry, "manager": "helm", "operation": "Apply"} for entry in own]
    heirs = _former_managers(own, former) if created else _nearest_appliers(own, former, obj)

    conditions = [{"op": "test", "path": "/metadata/uid", "value": obj["metadata"]["uid"]}]
    edits = []
    for heir, fields in heirs:
        position = next((n for n, entry in enumerate(entries) if _identity(entry) == _identity(heir)), None)
        if position is None:
            edits.append({"op": "add", "path": f"{_ENTRIES}/-", "value": {**heir, "fieldsV1": _tree(fields)}})
        else:
            merged = _tree(fields | _fields(entries[position]))
            conditions.append({"op": "test", "path": f"{_ENTRIES}/{position}", "value": entries[position]})
            edits.append({"op": "add", "path": f"{_ENTRIES}/{position}/fieldsV1", "value": merged})
    for position in sorted(map(entries.index, own), reverse=True):
        conditions.append({"op": "test", "path": f"{_ENTRIES}/{position}", "value": entries[position]})
        edits.append({"op": "remove", "path": f"{_ENTRIES}/{position}"})
    return [*conditions, *edits]


def _former_managers(own: list[Json], former: list[Json]) -> list[tuple[Json, set[Field]]]:
    held = {field for entry in own for field in _fields(entry)}
    return [(entry, fields) for entry in former if (fields := _fields(entry) & held)]


def _nearest_appliers(own: list[Json], former: list[Json], obj: Json) -> list[tuple[Json, set[Field]]]:
    """A field goes to the one applier among those who managed it or, if it is new, what surrounds it.

    Otherwise it goes to nobody, which conflicts with nobody.
    """
    others = [*former, *(entry for entry in _entries(obj) if not _is_own(entry))]
    by_identity = {_identity(entry): entry for entry in others}
    within: dict[Field, set[tuple[str, ...]]] = {}
    for entry in others:
        for field in _fields(entry):
            for depth in range(len(field) + 1):
                within.setdefault(field[:depth], set()).add(_identity(entry))

    gains: dict[tuple[str, ...], set[Field]] = {}
    for entry in own:
        for field in _fields(entry):
            around = (field[:depth] for depth in range(len(field), -1, -1))
            nearest = next((within[each] for each in around if each in within), set())
            appliers = [by_identity[each] for each in nearest if _applies(by_identity[each])]
            # In another version of the API, the same path may be another field.
            if len(appliers) == 1 and appliers[0].get("apiVersion") == entry.get("apiVersion"):
                gains.setdefault(_identity(appliers[0]), set()).add(field)
    return [(by_identity[identity], fields) for identity, fields in gains.items()]


def _entries(obj: Json) -> list[Json]:
    entries = obj.get("metadata", {}).get("managedFields") or ()
    return [entry for entry in entries if not entry.get("subresource")]


def _is_own(entry: Json) -> bool:
    return entry.get("manager") == MANAGER


def _applies(entry: Json) -> bool:
    return entry.get("operation") == "Apply"


def _is_of_helm(obj: Json) -> bool:
    return _HELM_RELEASE in (obj.get("metadata", {}).get("annotations") or ())


def _identity(entry: Json) -> tuple[str, ...]:
    """As the server tells entries apart: an applier has one, whichever version it applied."""
    version = "" if _applies(entry) else entry.get("apiVersion", "")
    return entry.get("manager", ""), entry.get("operation", ""), entry.get("subresource", ""), version


def _fields(entry: Json) -> set[Field]:
    return set(_members(entry.get("fieldsV1") or {}, ()))


def _members(tree: Json, above: Field) -> Iterator[Field]:
    """A leaf is a member of the set, and so is a branch that has the key `.`."""
    for key, below in tree.items():
        if key == ".":
            yield above
        elif below:
            yield from _members(below, (*above, key))
        else:
            yield (*above, key)


def _tree(fields: set[Field]) -> Json:
    tree: dict[str, Any] = {}
    for field in sorted(fields, key=len, reverse=True):
        branch = tree
        for key in field:
            branch = branch.setdefault(key, {})
        if branch:
            branch["."] = {}
    return tree
