"""The kubectl commands that do what a plan does, for a person to read or run."""

import json
import shlex
from typing import Any

from bot.model.diffs import concealed
from bot.model.plans import Change, Plan, Step
from bot.model.pointers import segments


def equivalent_commands(plan: Plan) -> list[str]:
    return [_command(step) for step in plan.steps]


def _command(step: Step) -> str:
    target = step.target
    path = step.resource.path(target.namespace, target.name)
    named = [str(step.resource), target.name, *(["-n", target.namespace] if target.namespace else [])]
    if step.verb == "create":
        return _piped(step.body, "create", "-f", "-")
    if step.verb == "evict":
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": target.name}}
        return _piped(eviction, "create", "--raw", f"{path}/eviction", "-f", "-")
    if step.verb == "finalize":
        namespace = {
            "apiVersion": "v1",
            "kind": "Namespace",
            "metadata": {"name": target.name},
            "spec": {"finalizers": []},
        }
        return (
            f"# only once it is empty\n{_piped(namespace, 'replace', '--raw', f'{path}/finalize', '-f', '-')}"
        )
    if step.verb == "delete":
        return shlex.join(["kubectl", "delete", *named])
    if any("/[" in change.path for change in step.changes):
        patch_type, patch = "strategic", _strategic(step.changes)
    else:
        patch_type, patch = "json", [_operation(change) for change in step.changes]
    return shlex.join(["kubectl", "patch", *named, "--type", patch_type, "-p", _compact(patch)])


def _operation(change: Change) -> dict[str, Any]:
    if change.after is None:
        return {"op": "remove", "path": change.path}
    return {"op": "add", "path": change.path, "value": change.after}


def _strategic(changes: tuple[Change, ...]) -> Any:
    patch: dict[str, Any] = {}
    for change in changes:
        path, holder = segments(change.path), patch
        for segment, following in zip(path, (*path[1:], ""), strict=True):
            if following.startswith("[name="):
                items, name = holder.setdefault(segment, []), following[6:-1]
                if not any(item["name"] == name for item in items):
                    items.append({"name": name})
                holder = next(item for item in items if item["name"] == name)
            elif segment.startswith("[name="):
                if not following:
                    holder.update(change.after or {"$patch": "delete"})
            elif following:
                holder = holder.setdefault(segment, {})
            else:
                holder[segment] = change.after
    return patch


def _piped(body: Any, *words: str) -> str:
    return f"printf %s {shlex.quote(_compact(body))} | {shlex.join(['kubectl', *words])}"


def _compact(value: Any) -> str:
    return json.dumps(concealed(("",), value), separators=(",", ":"))
