"""Everything that only the leader does, for as long as it leads."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from functools import partial

import structlog

from bot.diagnosis.monitor import Monitor
from bot.digest.schedule import send_due, start_scheduler
from bot.incidents import handling, pausing
from bot.incidents.change_keeper import keep_changes
from bot.incidents.recorder import Recorder
from bot.model.offers import Offer
from bot.model.words import listing
from bot.notify import reminders, storms
from bot.notify.dispatch import Dispatcher
from bot.notify.muting import Muting
from bot.notify.open_incidents import OpenIncidents
from bot.notify.paging.notifier import PageNotifier, by_receiver, forget_removed
from bot.remediation import requesting
from bot.remediation.offering import Offering
from bot.remediation.runner import Runner
from bot.settings.schema import Settings
from bot.slack.api import SlackApi
from bot.slack.change_commands import ChangeCommands
from bot.slack.clicks import Clicks
from bot.slack.commands import Commands
from bot.slack.explaining import Explaining
from bot.slack.inspecting import Inspecting
from bot.slack.interactions import Handlers
from bot.slack.linked_history import card_for, permalink
from bot.slack.names import keep_learning_names
from bot.slack.notifier import SlackNotifier
from bot.slack.pause_commands import PauseCommands
from bot.slack.people import People
from bot.slack.post_mortems import PostMortems
from bot.slack.queries import Queries
from bot.slack.request_commands import RequestCommands
from bot.slack.silence_commands import SilenceCommands
from bot.slack.socket import Socket
from bot.store import incidents, leadership, offers, requests
from bot.store.database import Database, Deposed, Tx, Unavailable
from bot.supervision import failing, keep_running

log = structlog.get_logger()

_STOP_GRACE = 10.0
_CARDS_HEAD_START = timedelta(seconds=2)


class Leader:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self._database = database
        self._api = api
        self._clock = database.clock
        self._settings = settings
        self._monitors = monitors
        self._offerings = {name: Offering(database, settings, monitor) for name, monitor in monitors.items()}
        self._recorders = {
            name: Recorder(database, settings, monitor, self._offerings[name])
            for name, monitor in monitors.items()
        }
        self._runner = Runner(database, settings, monitors, f"leader/{database.epoch}")
        self._runner.on_change = self._offer_afresh
        self._muting = Muting(settings, {name: monitor.labels_of for name, monitor in monitors.items()})
        self.slack = SlackNotifier(database, api, settings, self._muting)
        self.receivers = [
            PageNotifier(database, rules, settings, self._muting, monitors, self._card_link, self._head_start)
            for rules in by_receiver(settings).values()
        ]
        self.open_incidents = OpenIncidents(database, settings, self._muting, monitors)
        self._dispatcher = Dispatcher(database, [self.slack, *self.receivers])
        self.socket = self._connect(api)

    def _connect(self, api: SlackApi) -> Socket:
        database, settings, monitors = self._database, self._settings, self._monitors
        people, queries = People(api, settings), Queries(database, api, settings, monitors)
        queries.warnings = self._warnings
        handlers: list[Handlers] = [
            queries,
            Explaining(database, api, settings, monitors),
            ChangeCommands(self._clock, monitors),
            Inspecting(database, api, settings, people, monitors),
            RequestCommands(database, api, settings, people, monitors),
            SilenceCommands(database, settings, people),
            PauseCommands(database, settings, people),
            PostMortems(database, api, settings),
        ]
        commands = Commands(people, (command for each in handlers for command in each.commands))
        buttons = {action: button for each in handlers for action, button in each.buttons.items()}
        clicks = Clicks(database, api, settings, people, buttons, self._runner)
        return Socket(api, people, queries, commands, clicks)

    async def run(self) -> None:
        """Returns when another process has taken over."""
        grace = _STOP_GRACE
        scheduler = start_scheduler(self._database, self._settings)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._hold_lease())  # whatever ends this must end the leading
                for name, work in self._work().items():
                    tasks.create_task(keep_running(name, work, self._clock, Deposed))
        except* Deposed:
            grace = 0
        finally:
            scheduler.shutdown(wait=False)
            await self._runner.stop(grace)

    def _work(self) -> dict[str, Callable[[], Awaitable[None]]]:
        work: dict[str, Callable[[], Awaitable[None]]] = {
            "dispatching events": self._dispatcher.run,
            "listening to Slack": self._listen,
            "chores": self._do_chores,
            "learning names": partial(keep_learning_names, self._database, self._api),
        }
        for name, monitor in self._monitors.items():
            work[f"keeping changes in {name}"] = partial(keep_changes, self._database, monitor)
            work[f"recording incidents in {name}"] = self._recorders[name].run
            work[f"offering fixes in {name}"] = self._offerings[name].run
        return work

    async def _hold_lease(self) -> None:
        renewed_at = self._clock.now()
        while True:
            await self._clock.sleep(leadership.RENEW_EVERY.total_seconds())
            try:
                async with asyncio.timeout(leadership.LEASE.total_seconds()):
                    if not await leadership.still_leading(self._database):
                        raise Deposed
                renewed_at = self._clock.now()
            except (Unavailable, TimeoutError) as error:
                log.error("the lease cannot be renewed", reason=str(error))
                if not self._database.is_sqlite and self._clock.now() - renewed_at > leadership.LEASE:
                    raise Deposed from error

    async def _listen(self) -> None:
        await self._clock.wait(self.slack.identified, None)
        try:
            await self.socket.run()
        except Exception:
            self.socket = self._connect(self._api)  # a closed one cannot be opened again
            raise

    async def _do_chores(self) -> None:
        """What the passing of time alone brings about."""
        database, settings = self._database, self._settings
        await database.write_eventually(partial(handling.abandon_others, clusters=self._monitors.keys()))
        await database.write_eventually(incidents.retitle_open)
        await database.write_eventually(partial(pausing.follow_settings, settings=settings))
        await database.write_eventually(partial(forget_removed, settings=settings))
        tidy_at = looked_at = self._clock.now()
        while True:
            try:
                await self._runner.recover()
                async with database.write() as tx:
                    await handling.end_snoozes(tx)
                    await requesting.expire(tx)
                    await reminders.remind(tx, settings, self._muting)
                    await storms.release(tx, settings.limits.cards_per_minute)
                    # A fix run from a terminal ends in another process.
                    for ended in await offers.ended_since(tx, looked_at):
                        self._offer_afresh(ended)
                    looked_at = tx.now
                    hourly = tx.now >= tidy_at
                    if hourly and settings.retention:
                        await incidents.forget_ended(tx, tx.now - settings.retention)
                        await requests.forget_ended(tx, tx.now - settings.retention)
                if hourly:
                    # Catches up at the start, and after a jump of the clock that the scheduler slept through.
                    await send_due(database, settings)
                    tidy_at = tx.now + timedelta(hours=1)
            except Unavailable as error:
                log.error("chores have to wait for the database", reason=str(error))
            await self._clock.sleep(_chore_interval(settings).total_seconds())

    def _offer_afresh(self, changed: Offer) -> None:
        if offering := self._offerings.get(changed.cluster):
            offering.look_again(changed.incident)

    async def _card_link(self, tx: Tx, incident: str) -> str | None:
        return permalink(self._api.identity.url, await card_for(tx, incident))

    def _head_start(self) -> timedelta:
        slack_works = self._api.identity.url and not self.slack.problem
        return _CARDS_HEAD_START if slack_works else timedelta()

    def _warnings(self) -> list[str]:
        warnings = [f"Messages are not getting through to {self.slack.problem}"] if self.slack.problem else []
        warnings += [
            f"Pages are not getting through to {each.name}: {each.problem}"
            for each in self.receivers
            if each.problem
        ]
        if tasks := failing():
            warnings.append(f"The bot keeps failing at {listing(tasks)}. Its log says why.")
        if unrecorded := [subject for each in self._recorders.values() for subject in each.unrecorded]:
            warnings.append(
                f"The trouble with {listing(unrecorded)} cannot be recorded. The bot's log says why."
            )
        if self.socket.other_connections:
            warnings.append(
                "Something else was connected with this Slack app's token when the bot connected. It may take clicks."
            )
        return warnings


def _chore_interval(settings: Settings) -> timedelta:
    shortest = min(
        settings.remind_after / 2 or timedelta.max, settings.hold or timedelta.max, timedelta(seconds=10)
    )
    return max(shortest, timedelta(seconds=1))
