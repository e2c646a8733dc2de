"""Runs approved steps: a dry run, the intent, the write, the outcome."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from bot.clock import Clock
from bot.cluster.live.client import ApiError, Client
from bot.model.kinds import STATEFUL_SET
from bot.model.plans import Plan, Step
from bot.model.words import count
from bot.remediation import field_managers, waits
from bot.remediation.effects import is_untouched, shortfall
from bot.remediation.journal import Journal, Stopped
from bot.remediation.patches import Diverged, Json
from bot.remediation.replacements import Replacements
from bot.remediation.saving import former_managers, is_as_saved, saved_for_undo
from bot.remediation.writer import Gone, Replaced, Writer
from bot.store.offers import StepRecord, StepState

_RETRY_TIME = timedelta(seconds=45)  # a disruption budget can lag behind the pod that satisfies it
_LOOK_UP_TIME = timedelta(minutes=2)
_CONFLICTS = 5
_REFUSALS = (400, 403, 405, 415)  # not 422, which is also the answer to a failed `test` in a JSON patch


async def rehearse(client: Client, plan: Plan) -> None:
    """Dry-run every step that can be. Raises `Diverged` or `ApiError`."""
    for position, step in enumerate(plan.steps):
        if step.unblocked_earlier:
            continue
        excused = (Gone, Replaced) if _patch_rolled_out_by(plan, position) else ()
        with suppress(*excused):
            await Writer(client).rehearse(step)


def _patch_rolled_out_by(plan: Plan, position: int) -> Step | None:
    """If this step evicts a pod of a StatefulSet that the plan has patched, that patch."""
    step = plan.steps[position]
    owner = STATEFUL_SET.ref(step.target.name.rpartition("-")[0], step.target.namespace)
    patches = (each for each in plan.steps[:position] if each.verb == "patch" and each.target == owner)
    return next(patches, None) if step.verb == "evict" else None


class Executor:
    def __init__(
        self, client: Client, journal: Journal, clock: Clock, steady: timedelta = timedelta(0)
    ) -> None:
        """`steady` is how long a new pod must have been ready, at least, before the next is evicted."""
        self._client = client
        self._writer = Writer(client)
        self._journal = journal
        self._clock = clock
        self._steady = steady
        self._replacements: dict[str, Replacements] = {}  # by their controller's UID
        self._before_next_step: Callable[[], Awaitable[None]] | None = None

    async def run(self, number: int, plan: Plan) -> None:
        """Raises `Stopped` at the first step that cannot be done."""
        for position, step in enumerate(plan.steps):
            record = StepRecord(self._journal.offer.id, number, position, "started")
            if self._before_next_step:
                wait, self._before_next_step = self._before_next_step, None
                try:
                    await wait()
                except Stopped as error:
                    left = count(len(plan.steps) - position, "step")
                    raise Stopped(f"{error}, so the run ends with {left} left undone") from error
            try:
                if patch := _patch_rolled_out_by(plan, position):
                    await self._evict_after(patch, record, step)
                else:
                    await self._run_step(record, step)
            except Gone as error:
                # The step's purpose was to make it go.
                if not step.irreversible:
                    raise Stopped(str(error)) from error
                if step.verb == "evict" and step is not plan.steps[-1]:
                    raise Stopped(
                        f"{error}, and its replacement may not be ready for the next eviction"
                    ) from error
            except (Diverged, ApiError) as error:
                raise Stopped(f"{step}: {error}") from error

    async def look_up(self, record: StepRecord, step: Step, why: str) -> StepState:
        """Settle a step whose outcome is not known. It is never tried again."""
        deadline = self._clock.now() + _LOOK_UP_TIME
        applied: bool | None = None
        current: Json = {}
        while self._clock.now() < deadline:
            try:
                applied, current = await self._writer.look_up(step)
                break
            except ApiError:
                await self._clock.sleep(2)
        state: StepState = "unknown" if applied is None else "done" if applied else "not-done"
        trace = await self._hand_back(record, step, current) if state != "not-done" else ""
        await self._journal.outcome(record, step, state, current, _joined(f"looked up after {why}", trace))
        return state

    async def _evict_after(self, patch: Step, record: StepRecord, eviction: Step) -> None:
        """The controller may get to the pod first, which serves as well."""
        await waits.await_observed(self._client, self._clock, patch)
        with suppress(Gone, Replaced):
            pod = await self._writer.inspect(eviction)
            if pod and not pod["metadata"].get("deletionTimestamp"):
                await self._run_step(record, eviction)
        self._before_next_step = partial(waits.await_namesake, self._client, self._clock, eviction)

    async def _run_step(self, record: StepRecord, step: Step) -> None:
        if step.unblocked_earlier:
            await self._rehearse_patiently(step)
        if step.verb == "finalize":
            await self._writer.inspect(step)
            await waits.prove_empty(self._client, self._clock, step.target.name)
        current = await self._writer.inspect(step)
        replacement = await self._replacement_of(step, current) if step.verb == "evict" and current else None

        record = StepRecord(record.offer, record.plan, record.step, "started", saved_for_undo(step, current))
        await self._journal.intent(record, step)
        try:
            result = await self._write(step, current, record)
        except (ApiError, Diverged, Stopped) as error:
            if not isinstance(error, ApiError) or 400 <= error.status < 500:
                await self._journal.outcome(record, step, "not-done", {}, str(error))
                if isinstance(error, ApiError) and error.status == 404:
                    raise Gone(f"{step.target} no longer exists") from error
                raise
            if await self.look_up(record, step, str(error)) != "done":
                raise
        else:
            await self._conclude(record, step, result)
        self._before_next_step = replacement

    async def _conclude(self, record: StepRecord, step: Step, answer: Json) -> None:
        """What admission has only altered is still a write, which Undo must know of."""
        lacking = shortfall(step, answer)
        cancelled = lacking and step.verb != "create" and (step.verb != "patch" or is_untouched(answer, step))
        trace = await self._hand_back(record, step, answer)
        state: StepState = "not-done" if cancelled else "done"
        await self._journal.outcome(record, step, state, answer, _joined(lacking, trace))
        if lacking:
            raise Diverged(lacking)

    async def _hand_back(self, record: StepRecord, step: Step, written: Json) -> str:
        """Returns what the record must say if the fields stay with the bot. The write itself stands."""
        if step.verb not in ("patch", "create"):
            return ""
        former = former_managers(step, record.saved)
        if not field_managers.is_owed(written, former, created=step.verb == "create"):
            return ""
        deadline, pause = self._clock.now() + _RETRY_TIME, 0.1
        while True:
            try:
                await self._journal.confirm()
                await self._writer.hand_back(step, former, written)
                return ""
            except (ApiError, Diverged, Stopped) as error:
                final = isinstance(error, Diverged) or (
                    isinstance(error, ApiError) and error.status in _REFUSALS
                )
                if final or self._clock.now() >= deadline:
                    return (
                        f"svcat-bot still manages the fields that it wrote ({error}), so the next "
                        "helm upgrade or server-side apply may need --force-conflicts"
                    )
            await self._clock.sleep(pause)
            pause = min(2 * pause, 3)

    async def _write(self, step: Step, current: Json | None, record: StepRecord) -> Json:
        """Tried again only after answers which say for certain that nothing was written."""
        deadline, conflicts = self._clock.now() + _RETRY_TIME, 0
        while True:
            try:
                return await self._writer.write(step, current, dry_run=False)
            except ApiError as error:
                conflicts += error.status == 409
                if error.status not in (409, 429) or conflicts > _CONFLICTS or self._clock.now() >= deadline:
                    raise
                await self._clock.sleep(min(error.retry_after, 3) if error.status == 429 else 0.1)
            try:
                current = await self._writer.inspect(step)
            except ApiError as error:
                raise Stopped(f"{step}: {error}") from error
            if not is_as_saved(step, current, record.saved):
                raise Diverged(f"{step.target} has been changed since")
            await self._journal.confirm()

    async def _rehearse_patiently(self, step: Step) -> None:
        """The API server takes a moment to act on the removal of a webhook, or on a new role."""
        for tries_left in range(5, -1, -1):
            try:
                return await self._writer.rehearse(step)
            except ApiError:
                if not tries_left:
                    raise
                await self._clock.sleep(1)
        return None

    async def _replacement_of(self, step: Step, pod: Json) -> Callable[[], Awaitable[None]]:
        owner = next(each for each in pod["metadata"]["ownerReferences"] if each.get("controller"))
        replacements = self._replacements.setdefault(
            owner["uid"], Replacements(self._client, self._clock, step.target.namespace, owner, self._steady)
        )
        await replacements.before_eviction()
        return partial(replacements.wait, step.target)


def _joined(*remarks: str) -> str:
    return "; ".join(filter(None, remarks))
