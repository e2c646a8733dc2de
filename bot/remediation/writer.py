"""The five typed writes. This is the only code that writes to a watched cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bot.cluster.live.client import JSON, METADATA, ApiError, Client
from bot.model.plans import Step
from bot.model.pointers import segments
from bot.model.withholding import without_withheld
from bot.remediation import field_managers
from bot.remediation.effects import is_as_written, is_finalized, patch_landed, remaining_finalizers, shortfall
from bot.remediation.patches import Diverged, Json, json_patch

_MANAGER = {"fieldManager": field_managers.MANAGER}
_JSON_PATCH = "application/json-patch+json"


class Gone(Diverged):
    pass


class Replaced(Diverged):
    pass


class Writer:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def inspect(self, step: Step) -> Json | None:
        """The target as it is now, once it is known to be the object that the plan was made for."""
        if step.git:
            raise Diverged("a step for Git is never written to a cluster")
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
        if step.verb == "delete" and step.body and not is_as_written(current, step):
            raise Diverged(f"{step.target} has been changed since")
        if step.verb == "patch":
            json_patch(current, step.changes)
        return current

    async def write(self, step: Step, current: Json | None, *, dry_run: bool) -> Json:
        """`current` comes from `inspect`. Every write is conditional on its UID or version."""
        with _withholding(step, current):
            return await self._send(step, current, dry_run)

    async def hand_back(self, step: Step, former: list[Json], written: Json) -> None:
        """Leave no field of the written object to the bot. Safe to repeat: once done, it sends nothing."""
        created = step.verb == "create"
        current = await self._current(step, METADATA)
        if current is None or current["metadata"].get("uid") != written["metadata"].get("uid"):
            return
        if not field_managers.is_owed(current, former, created=created):
            return
        path = step.resource.path(step.target.namespace, step.target.name)
        patch = field_managers.hand_back_patch(current, former, created=created)
        with _withholding(step, written):
            answer = await self._client.send(
                "PATCH", path, patch, query=_MANAGER, content_type=_JSON_PATCH, accept=METADATA
            )
        if field_managers.is_owed(answer, former, created=created):
            raise Diverged("the API server did not store the change to managedFields")

    async def _send(self, step: Step, current: Json | None, dry_run: bool) -> Json:
        target, send = step.target, self._client.send
        path = step.resource.path(target.namespace, target.name)
        rehearsal = {"dryRun": "All"} if dry_run else {}
        if current is None:
            collection = step.resource.path(target.namespace)
            body = step.body or {}
            metadata = {key: value for key, value in body["metadata"].items() if key != "managedFields"}
            return await send(
                "POST", collection, {**body, "metadata": metadata}, query={**_MANAGER, **rehearsal}
            )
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
            released = {**current, "spec": {"finalizers": remaining_finalizers(step, current)}}
            return await send("PUT", f"{path}/finalize", released, query=rehearsal)
        return await send(
            "PATCH",
            path,
            json_patch(current, step.changes),
            query={**_MANAGER, **rehearsal},
            content_type=_JSON_PATCH,
            accept=_accept(step),
        )

    async def rehearse(self, step: Step) -> None:
        for tries_left in (2, 1, 0):
            try:
                answer = await self.write(step, await self.inspect(step), dry_run=True)
                if lacking := shortfall(step, answer):
                    raise Diverged(lacking)
                return
            except ApiError as error:
                if error.status != 409 or not tries_left:
                    raise

    async def look_up(self, step: Step) -> tuple[bool | None, Json]:
        """Whether a write whose answer was lost took effect, or None when the object does not tell."""
        current = await self._current(step)
        if step.verb == "create":
            return (False, {}) if current is None else (is_as_written(current, step) or None, current)
        if current is None or current["metadata"].get("uid") != step.uid:
            # Removing the last finalizer is the one patch that makes its target vanish.
            return True if step.verb != "patch" or step.irreversible else None, {}
        if step.verb == "finalize":
            return is_finalized(step, current), current
        if step.verb != "patch":
            return bool(current["metadata"].get("deletionTimestamp")), current
        return patch_landed(current, step), current

    async def _current(self, step: Step, accept: str = "") -> Json | None:
        try:
            path = step.resource.path(step.target.namespace, step.target.name)
            return await self._client.get(path, accept=accept or _accept(step))
        except ApiError as error:
            if error.status == 404:
                return None
            raise


@contextmanager
def _withholding(step: Step, current: Json | None) -> Iterator[None]:
    """A refusal can quote the object, and goes on to the card and the audit log."""
    try:
        yield
    except ApiError as error:
        written = [_placed(change.path, change.after) for change in step.changes]
        message = without_withheld(error.message, current, step.body, *written)
        raise ApiError(error.status, message, error.retry_after, error.timed_out) from None


def _placed(path: str, value: Any) -> Any:
    for segment in reversed(segments(path)):
        value = {segment: value}
    return value


def _accept(step: Step) -> str:
    """Only metadata where that is enough, so that a Secret among a namespace's content is never fetched."""
    if step.verb == "patch":
        return METADATA if all(change.path.startswith("/metadata/") for change in step.changes) else JSON
    return METADATA if step.verb == "delete" and step.irreversible else JSON
