"""The five typed writes. This is the only code that writes to a watched cluster."""

from typing import Any

from bot.cluster.answers import restorable
from bot.cluster.live.client import JSON, METADATA, ApiError, Client
from bot.model.plans import Step
from bot.model.pointers import value_at
from bot.remediation.patches import Diverged, Json, holds, json_patch, same

_MANAGER = {"fieldManager": "svcat-bot"}
_CONTROLLER_FINALIZER = "kubernetes"


class Gone(Diverged):
    pass


class Replaced(Diverged):
    pass


class Writer:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def inspect(self, step: Step) -> Json | None:
        """The target as it is now, once it is known to be the object that the plan was made for."""
        current = await self._current(step)
        if step.verb == "create":
            if current is not None:
                raise Diverged(f"{step.target} already exists")
            return None
        if current is None:
            raise Gone(f"{step.target} no longer exists")
        metadata = current["metadata"]
        if not step.uid or metadata.get("uid") != step.uid:
            raise Replaced(f"{step.target} has been replaced by another object of that name")
        if step.verb == "evict" and not any(
            owner.get("controller") for owner in metadata.get("ownerReferences", ())
        ):
            raise Diverged(f"{step.target} has no controller to replace it")
        if step.verb == "finalize" and not metadata.get("deletionTimestamp"):
            raise Diverged(f"{step.target} is not being deleted")
        if step.verb == "delete" and step.body and not _unchanged(current, step.body):
            raise Diverged(f"{step.target} has been changed since")
        if step.verb == "patch":
            json_patch(current, step.changes)
        return current

    async def write(self, step: Step, current: Json | None, *, dry_run: bool) -> Json:
        """`current` comes from `inspect`. Every write is conditional on its UID or version."""
        target, send = step.target, self._client.send
        path = step.resource.path(target.namespace, target.name)
        rehearsal = {"dryRun": "All"} if dry_run else {}
        if current is None:
            collection = step.resource.path(target.namespace)
            return await send("POST", collection, step.body, query={**_MANAGER, **rehearsal})
        # With a body, the server takes a delete's options from the body alone and ignores the query.
        options: Json = {"preconditions": {"uid": step.uid}, **({"dryRun": ["All"]} if dry_run else {})}
        if step.verb == "delete":
            if not step.irreversible:
                options["preconditions"]["resourceVersion"] = current["metadata"]["resourceVersion"]
            body = {**options, "propagationPolicy": "Background"}
            return await send("DELETE", path, body, query=rehearsal, accept=_accept(step))
        if step.verb == "evict":
            metadata = {"name": target.name, "namespace": target.namespace}
            eviction = {
                "apiVersion": "policy/v1",
                "kind": "Eviction",
                "metadata": metadata,
                "deleteOptions": options,
            }
            return await send("POST", f"{path}/eviction", eviction, query=rehearsal)
        if step.verb == "finalize":
            released = {**current, "spec": {"finalizers": _remaining_finalizers(step, current)}}
            return await send("PUT", f"{path}/finalize", released, query=rehearsal)
        return await send(
            "PATCH",
            path,
            json_patch(current, step.changes),
            query={**_MANAGER, **rehearsal},
            content_type="application/json-patch+json",
            accept=_accept(step),
        )

    async def rehearse(self, step: Step) -> None:
        for tries_left in (2, 1, 0):
            try:
                await self.write(step, await self.inspect(step), dry_run=True)
                return
            except ApiError as error:
                if error.status != 409 or not tries_left:
                    raise

    async def look_up(self, step: Step) -> tuple[bool | None, Json]:
        """Whether a write whose answer was lost took effect, or None when the object does not tell."""
        current = await self._current(step)
        if step.verb == "create":
            return (False, {}) if current is None else (_unchanged(current, step.body or {}) or None, current)
        if current is None or current["metadata"].get("uid") != step.uid:
            # Removing the last finalizer is the one patch that makes its target vanish.
            return True if step.verb != "patch" or step.irreversible else None, {}
        if step.verb == "finalize":
            return _remaining_finalizers(step, current) == current["spec"].get("finalizers", []), current
        if step.verb != "patch":
            return bool(current["metadata"].get("deletionTimestamp")), current
        values = [(value_at(current, change.path), change) for change in step.changes]
        if all(same(value, change.before) for value, change in values):
            return False, current
        return all(holds(value, change.after) for value, change in values) or None, current

    async def _current(self, step: Step) -> Json | None:
        try:
            path = step.resource.path(step.target.namespace, step.target.name)
            return await self._client.get(path, accept=_accept(step))
        except ApiError as error:
            if error.status == 404:
                return None
            raise


def saved_for_undo(step: Step, current: Json | None) -> Any:
    if current is None or step.irreversible:
        return None
    if step.verb == "delete":
        return restorable(current)
    return {"before": [value_at(current, change.path) for change in step.changes]}


def _accept(step: Step) -> str:
    """Only metadata where that is enough, so that a Secret among a namespace's content is never fetched."""
    if step.verb == "patch":
        return METADATA if all(change.path.startswith("/metadata/") for change in step.changes) else JSON
    return METADATA if step.verb == "delete" and step.irreversible else JSON


def _unchanged(current: Json, written: Json) -> bool:
    return all(holds(current.get(key), value) for key, value in written.items() if key != "metadata")


def _remaining_finalizers(step: Step, namespace: Json) -> list[str]:
    """Another controller's finalizer stays, unless the step names it."""
    removed = {_CONTROLLER_FINALIZER, *(change.before for change in step.changes)}
    return [name for name in namespace["spec"].get("finalizers", ()) if name not in removed]
