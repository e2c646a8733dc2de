"""The bot's own health, as Prometheus metrics."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from bot import supervision
from bot.diagnosis.loading import problems_of
from bot.diagnosis.monitor import Monitor
from bot.notify.open_incidents import OpenIncidents, Series
from bot.store import deliveries, incidents, outbox
from bot.store.chain import Entry
from bot.store.database import Database, Unavailable

_OUTCOMES = {"verified": "fixed"} | {
    e: e for e in ("ineffective", "unverified", "refused", "failed", "interrupted", "undone")
}
_LAG_EVERY = 0.5


@dataclass(frozen=True)
class Vitals:
    leader: bool = False
    slack_connected: bool = False
    other_connections: int = 0
    delivery_problem: str = ""
    receivers: Mapping[str, str] = field(default_factory=dict)  # the problem of each, if it has one
    open_incidents: OpenIncidents | None = None


class Metrics:
    def __init__(
        self, database: Database, monitors: Mapping[str, Monitor], vitals: Callable[[], Awaitable[Vitals]]
    ) -> None:
        self.monitors = monitors
        self.vitals = vitals
        self._database = database
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(f"svcat_{name}", about, labels, registry=registry)

        self._open = gauge("incidents_open", "Open incidents.", "cluster", "severity")
        self._roots = gauge(
            "incident_open", "1 for an open incident, in each of its channels.", *Series._fields
        )
        self._effects = gauge("incident_effect", "1 for each effect of an open incident.", *Series._fields)
        self._failing = gauge("notifier_failing", "1 while a receiver does not take its notices.", "notifier")
        self._backlog = gauge("notifier_backlog", "Notices owed to a receiver.", "notifier")
        self._watch_age = gauge(
            "watch_age_seconds", "Time since the API server was heard on a watch.", "cluster", "kind"
        )
        self._visible = gauge(
            "kind_visible", "0 while an installed kind cannot be watched.", "cluster", "kind"
        )
        self._objects = gauge("cached_objects", "Objects in the cache.", "cluster", "kind")
        self._lists = gauge("lists", "Full lists made since the start.", "cluster", "kind")
        self._events = gauge("watch_events", "Watch events taken in since the start.", "cluster", "kind")
        self._set_aside = gauge("playbooks_set_aside", "Playbooks that did not load, or ran long.", "cluster")
        self._unjudged = gauge("objects_unjudged", "Objects on which a playbook fails.", "cluster")
        self._task_failures = gauge("task_failures", "Unexpected errors since the start.", "task")
        self._outbox = gauge("outbox_depth", "Messages and edits owed to Slack.")
        self._database_up = gauge("database_up", "1 while the database answers.")
        self._leader = gauge("leader", "1 on the replica that acts.")
        self._connected = gauge("slack_connected", "1 while the Socket Mode connection is up.")
        self._others = gauge(
            "slack_other_connections", "Other connections with the app token, when the bot connected."
        )
        self._detected = Counter(
            "svcat_incidents", "Incidents detected.", ["cluster", "code"], registry=registry
        )
        self._fixes = Counter(
            "svcat_fixes", "Approved fixes, by outcome.", ["cluster", "fix", "outcome"], registry=registry
        )
        self._lag = Histogram(
            "svcat_event_loop_lag_seconds",
            "How late the event loop wakes a sleeper.",
            buckets=(0.005, 0.025, 0.1, 0.25, 1, 3),
            registry=registry,
        )

    def count(self, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.event == "detected":
                self._detected.labels(entry.cluster, entry.details["code"]).inc()
            elif entry.event in _OUTCOMES:
                outcome = "cause-remains" if entry.details.get("cause_remains") else _OUTCOMES[entry.event]
                self._fixes.labels(entry.cluster, entry.details["fix"], outcome).inc()

    async def measure_lag(self) -> None:
        while True:
            started = time.monotonic()
            await asyncio.sleep(_LAG_EVERY)
            self._lag.observe(max(0, time.monotonic() - started - _LAG_EVERY))

    async def exposition(self) -> bytes:
        vitals = await self.vitals()
        self._leader.set(vitals.leader)
        self._connected.set(vitals.slack_connected)
        self._others.set(vitals.other_connections)
        for name, monitor in self.monitors.items():
            unloaded = sum(not each.stray for each in problems_of(monitor.library))
            self._set_aside.labels(name).set(len(monitor.engine.set_aside) + unloaded)
            self._unjudged.labels(name).set(sum(map(len, monitor.engine.failures().values())))
            for kind, watcher in monitor.watchers.items():
                table = monitor.state.tables[kind]
                installed = table.sight.state != "not-installed"
                self._watch_age.labels(name, kind).set(
                    time.monotonic() - watcher.heard_at if installed else 0
                )
                self._visible.labels(name, kind).set(table.sight.state != "blind" and not table.sight.reason)
                self._objects.labels(name, kind).set(len(table))
                self._lists.labels(name, kind).set(watcher.lists)
                self._events.labels(name, kind).set(watcher.events)
        for task, number in supervision.failures.items():
            self._task_failures.labels(task).set(number)
        self._database_up.set(await self.read_database())
        await self._read_leaders_own(vitals)
        return generate_latest(self._registry)

    async def _read_leaders_own(self, vitals: Vitals) -> None:
        """A standby shows none of these. While the database is away, the incidents last read stay."""
        listed, owed = vitals.open_incidents, {}
        if listed:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(3), self._database.read() as tx:
                    owed = {name: await deliveries.count(tx, name) for name in vitals.receivers}
                    await listed.refresh(tx)
        for gauge in (self._roots, self._effects, self._failing, self._backlog):
            gauge.clear()
        for name, problem in vitals.receivers.items():
            self._failing.labels(name).set(bool(problem))
        for name, number in owed.items():
            self._backlog.labels(name).set(number)
        for gauge, all_series in (
            ((self._roots, listed.roots), (self._effects, listed.effects)) if listed else ()
        ):
            for series in all_series:
                gauge.labels(*series).set(1)

    async def read_database(self) -> bool:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(3), self._database.read() as tx:
                found = await incidents.open_counts(tx)
                self._outbox.set(await outbox.depth(tx))
            for name in self.monitors:
                for severity in ("critical", "warning", "info"):
                    self._open.labels(name, severity).set(found.get((name, severity), 0))
            return True
        return False
