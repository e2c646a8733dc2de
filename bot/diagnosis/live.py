"""Diagnoses a live cluster once or until it is well, with whatever rights the caller has."""

from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.live.client import Client, advice_for
from bot.cluster.live.coverage import REFUSED
from bot.cluster.live.following import following
from bot.cluster.live.permitted_state import PermittedState
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import Library
from bot.diagnosis.report import Report, report
from bot.diagnosis.scope import Scope
from bot.diagnosis.selection import NO_SELECTION, Selection
from bot.diagnosis.waiting import Waiting, unseen
from bot.errors import UserError
from bot.model.findings import Severity
from bot.model.kinds import POD
from bot.model.tuning import Tuning
from bot.model.words import listing


async def diagnose_live(
    client: Client, library: Library, tuning: Tuning, now: datetime, selection: Selection = NO_SELECTION
) -> Report:
    engine, scope = await read_live(client, library, tuning, now, selection)
    return report(engine, now, scope=scope)


async def wait_live(
    client: Client,
    library: Library,
    selection: Selection,
    clock: Clock,
    patience: timedelta,
    fail_on: Severity,
    tell: Callable[[str], None],
) -> Report:
    deadline = clock.now() + patience
    engine, scope = await read_live(client, library, Tuning(), clock.now(), selection)
    if refused := [each for each in unseen(engine, scope) if each.endswith(REFUSED.reason)]:
        raise UserError(
            f"Cannot tell when all is well: {'; '.join(refused)}. Name what to wait for with --for."
        )
    assert isinstance(engine.state, PermittedState)
    async with following(client, engine.state, library.queried, engine.is_read):
        return await Waiting(engine, scope, clock, fail_on).until_well(deadline, tell)


async def read_live(
    client: Client, library: Library, tuning: Tuning, now: datetime, selection: Selection = NO_SELECTION
) -> tuple[Engine, Scope]:
    """The engine has evaluated all that may be read, since a cause can lie outside the scope."""
    places = selection.named_namespaces
    state = PermittedState(client, map(selection.adapt, library.kinds.values()), library.queried)
    engine = Engine(state, library, tuning)
    await state.load()
    if library.custom:
        await state.load_custom(library.custom, selection.adapt)
    falls_back = bool(selection.home) and selection.lacks_place and (POD.id, "") in state.failures
    if falls_back:
        places.add(selection.home)
    for namespace in sorted(places):
        await state.enter(namespace)
    _check_pods_are_seen(state, places)
    scope = selection.resolve(state)
    if falls_back and not scope.is_narrow:
        scope = replace(scope, namespaces=frozenset(places), fell_back=True)
    engine.run(now)
    # Objects come before checks, since they decide which checks matter.
    while await state.follow() or await state.answer_all():
        engine.run(now)
    return engine, scope


def _check_pods_are_seen(state: PermittedState, places: set[str]) -> None:
    if state.tables[POD.id].sight.state == "seen":
        return
    error = next(error for (kind_id, _), error in reversed(state.failures.items()) if kind_id == POD.id)
    if error.status != 403:
        raise UserError(f"Cannot list pods, so nothing can be diagnosed: {error}. {advice_for(error)}")
    where = f", nor in namespace {listing(sorted(places))}" if places else ""
    raise UserError(
        f"You may not list pods in the whole cluster{where}, so nothing can be diagnosed. "
        f"Name a namespace that you may read with -n. The cluster says: {error}"
    )
