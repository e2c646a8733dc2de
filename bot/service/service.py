"""`svcat-bot run`: checks what it was given, watches, and leads when it can."""

import asyncio
import gc
import signal
from contextlib import AsyncExitStack, suppress
from functools import partial

import structlog

from bot.clock import Clock
from bot.diagnosis.fresh import check_reachable
from bot.diagnosis.monitor import Monitor
from bot.errors import UserError
from bot.service.assembly import monitors_for
from bot.service.leader import Leader
from bot.settings.loading import Tokens
from bot.settings.schema import Settings
from bot.slack.api import SlackApi, SlackError
from bot.store import facts, leadership
from bot.store.database import Database, Unavailable
from bot.supervision import keep_running
from bot.web.heartbeat import beat
from bot.web.metrics import Metrics, Vitals
from bot.web.routes import serving

log = structlog.get_logger()

_LONGEST_WITHOUT_COLLECTING = 60  # seconds


class Service:
    def __init__(self, settings: Settings, tokens: Tokens, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._monitors = monitors_for(settings, clock)
        self._database = Database(settings.database, clock)
        self._api = SlackApi(settings.slack, tokens)
        self._metrics = Metrics(self._database, self._monitors, self._vitals)
        self._leader: Leader | None = None

    async def run(self) -> None:
        settings = self._settings
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._api.aclose)
            stack.push_async_callback(self._database.aclose)
            for monitor in self._monitors.values():
                stack.push_async_callback(monitor.client.aclose)
            stack.enter_context(self._database.on_commit(lambda tx: self._metrics.count(tx.entries)))
            await self._database.open()
            await self._check_slack()
            await self._check_clusters()
            await stack.enter_async_context(serving(settings.http, self._metrics))
            log.info("started", clusters=list(self._monitors), database=self._database.name)
            async with asyncio.TaskGroup() as tasks:
                for monitor in self._monitors.values():
                    tasks.create_task(monitor.run())
                    remember = partial(self._remember_reaching, monitor)
                    tasks.create_task(keep_running("noting first contact", remember, self._clock))
                tasks.create_task(self._start_collecting_garbage())
                tasks.create_task(self._metrics.measure_lag())
                tasks.create_task(self._campaign())
                if settings.heartbeat:
                    heartbeat = partial(beat, settings.heartbeat, self._metrics)
                    tasks.create_task(keep_running("the heartbeat", heartbeat, self._clock))

    async def _start_collecting_garbage(self) -> None:
        """What was imported lives for ever, and the cache holds no cycles: going through them only stalls clicks."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WITHOUT_COLLECTING):
                for monitor in self._monitors.values():
                    await monitor.listed.wait()
        gc.freeze()
        # Small steps keep the pauses short: an update frees as much as it makes, so a collection meets many
        # times the objects that set it off.
        gc.set_threshold(4_000, 4, 100)
        gc.enable()

    async def _check_slack(self) -> None:
        try:
            await self._api.identify()
        except SlackError as error:
            log.error(
                "Slack cannot be reached; cards will wait. Check slack.api_url and the proxy",
                reason=str(error),
            )
        except UserError as error:
            if not self._settings.notifiers:
                raise
            log.error("starting without Slack, so that pages go out", reason=str(error))

    async def _check_clusters(self) -> None:
        """On a first start, reaching nothing is a mistake in the set-up. Later it is the outage the bot is for."""
        async with self._database.read() as tx:
            if self._monitors.keys() & (await facts.under(tx, facts.reached(""))).keys():
                return None
        checks = [
            asyncio.create_task(check_reachable(each.client, name)) for name, each in self._monitors.items()
        ]
        problems = []
        try:
            for check in asyncio.as_completed(checks):
                try:
                    return await check
                except UserError as error:
                    problems.append(str(error))
        finally:
            for task in checks:
                task.cancel()
            await asyncio.gather(*checks, return_exceptions=True)
        raise UserError("\n".join(problems))

    async def _remember_reaching(self, monitor: Monitor) -> None:
        await monitor.listed.wait()
        if outage := monitor.outage():
            log.error(
                "a cluster cannot be reached",
                cluster=monitor.name,
                reason=outage.evidence[0],
                cure=outage.advice,
            )
        while monitor.outage():
            await self._clock.sleep(10)
        with suppress(Unavailable):
            async with self._database.write(fenced=False) as tx:
                await facts.put(tx, facts.reached(monitor.name), True)

    async def _campaign(self) -> None:
        database = self._database
        while True:
            try:
                leads = await leadership.try_to_lead(database)
            except Unavailable as error:
                log.error("the database cannot be reached", reason=str(error))
                leads = False
            if leads:
                await self._lead()
                if database.is_sqlite:
                    raise UserError(
                        f"Another process has taken over {database.name}. Replicas need PostgreSQL."
                    )
                log.warning("no longer leading")
            await self._clock.sleep(1)

    async def _lead(self) -> None:
        log.info("leading", epoch=self._database.epoch)
        self._leader = Leader(self._database, self._api, self._settings, self._monitors)
        try:
            with self._database.on_commit(self._leader.open_incidents.notice):
                await self._leader.run()
        finally:
            self._leader = None
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(3):
                    await leadership.resign(self._database)

    async def _vitals(self) -> Vitals:
        if self._leader is None:
            return Vitals()
        leader = self._leader
        return Vitals(
            leader=True,
            slack_connected=await leader.socket.is_connected(),
            other_connections=leader.socket.other_connections,
            delivery_problem=leader.slack.outage,
            receivers={each.name: each.problem for each in leader.receivers},
            open_incidents=leader.open_incidents,
        )


async def serve(settings: Settings, tokens: Tokens, stop: asyncio.Event | None = None) -> None:
    """Run until SIGTERM or SIGINT, or until `stop` is set."""
    if stop is None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    running = asyncio.create_task(Service(settings, tokens, Clock()).run())
    stopping = asyncio.create_task(stop.wait())
    await asyncio.wait([running, stopping], return_when=asyncio.FIRST_COMPLETED)
    running.cancel()
    stopping.cancel()
    try:
        await running
    except asyncio.CancelledError:
        log.info("stopped")
    except ExceptionGroup as group:
        error: BaseException | None = group.subgroup(UserError)
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error or group from None
