"""The kubectl commands that do what a plan does, for a person to read or run."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from bot.diagnosis.kubectl_patches import NoCommand, Withheld, patch_for, shown
from bot.model.plans import Plan, Step

_PROGRAM = re.compile(r"(?:^|(?<=\| )|(?<=&& )|(?<=\$\())(kubectl|oc) (?![^|&]*--context[ =])")
_COMPOUND = re.compile(r"[|;&$#\n]| -- ")
_REVISION = re.compile(r"Roll back to revision (\d+)\b")
_LEAVES_A_MANAGER = (
    "Unlike the button, this makes kubectl the manager of the fields that it writes. If Helm 4 or another "
    "server-side apply deploys the object, the next deploy may need --force-conflicts."
)


class ByHand(Struct, frozen=True):
    commands: tuple[str, ...]  # for every step, or for none
    remarks: tuple[str, ...]


def by_hand(plan: Plan, context: str, program: str = "kubectl") -> ByHand:
    if plan.git:
        return ByHand((), (f"There is no command for this, since it is done in Git: {plan.git.source}.",))

    def kubectl(*words: str) -> str:
        return shlex.join([program, *words, "--context", context])

    try:
        commands = tuple(_command(kubectl, step, plan) for step in plan.steps)
    except NoCommand as why:
        return ByHand((), (f"There is no safe command for this, since {why}.",))
    return ByHand(commands, _remarks(plan.steps))


def in_context(command: str, context: str) -> str:
    """Without a context, a pasted command goes to whichever cluster its reader used last."""
    flag = shlex.join(["--context", context])
    if _PROGRAM.match(command) and not _COMPOUND.search(command):
        return f"{command} {flag}"
    return _PROGRAM.sub(lambda found: f"{found[1]} {flag} ", command)


def _remarks(steps: tuple[Step, ...]) -> tuple[str, ...]:
    verbs = [step.verb for step in steps]
    remarks = []
    if any(step.verb in ("patch", "create") and not step.irreversible for step in steps):
        remarks.append(_LEAVES_A_MANAGER)
    if verbs.count("evict") > 1:
        remarks.append("After each eviction, wait until the pod's replacement is ready.")
    if "finalize" in verbs:
        remarks.append("Finalize a namespace only once you have listed every type in it and found nothing.")
    return tuple(remarks)


def _command(kubectl: Callable[..., str], step: Step, plan: Plan) -> str:
    target = step.target
    path = step.resource.path(target.namespace, target.name)
    named = [str(step.resource), target.name, *(["-n", target.namespace] if target.namespace else [])]
    if step.verb == "create":
        body = step.body or {}
        metadata = {key: value for key, value in body.get("metadata", {}).items() if key != "managedFields"}
        return _piped(shown(("",), {**body, "metadata": metadata}), kubectl("create", "-f", "-"))
    if step.verb == "evict":
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": target.name},
            "deleteOptions": {"preconditions": {"uid": step.uid}},
        }
        return _piped(eviction, kubectl("create", "--raw", f"{path}/eviction", "-f", "-"))
    if step.verb == "finalize":
        # The request replaces the whole namespace, so it starts from the one that is there.
        removed = ["kubernetes", *(change.before for change in step.changes)]
        edit = shlex.join(["jq", f".spec.finalizers -= {_compact(removed)}"])
        write = kubectl("replace", "--raw", f"{path}/finalize", "-f", "-")
        return f"{kubectl('get', *named, '-o', 'json')} | {edit} | {write}"
    if step.verb == "delete":
        return kubectl("delete", *named, "--wait=false")
    try:
        patch_type, patch = patch_for(step)
    except Withheld:
        if not (revision := _REVISION.match(plan.title)):
            raise
        return kubectl("rollout", "undo", *named, f"--to-revision={revision[1]}")
    return kubectl("patch", *named, "--type", patch_type, "-p", _compact(patch))


def _piped(body: Any, command: str) -> str:
    return f"printf %s {shlex.quote(_compact(body))} | {command}"


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
