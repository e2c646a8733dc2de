"""Watches one cluster and keeps its findings current."""

import asyncio
import time
from collections.abc import Hashable
from datetime import datetime

from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.alerts.poller import Poller
from bot.cluster.changes.config_maps import ConfigMapChanges
from bot.cluster.live.check_runner import LONGEST_WAIT, CheckRunner
from bot.cluster.live.client import Client, advice_for
from bot.cluster.live.confined_client import reach_of
from bot.cluster.live.confined_lists import NO_SUCH_NAMESPACE
from bot.cluster.live.confined_watchers import NamespaceReader, WatcherGroup
from bot.cluster.live.coverage import OUTSIDE
from bot.cluster.live.custom_watches import CustomWatches
from bot.cluster.live.watcher import WATCH_SECONDS
from bot.cluster.live.watches import AnyWatcher, Watches
from bot.cluster.source import StateSource
from bot.cluster.state import ClusterState
from bot.cluster.view import Reading, View
from bot.diagnosis.alerts.board import AlertBoard
from bot.diagnosis.confined_engine import ConfinedEngine
from bot.diagnosis.engine import Engine
from bot.diagnosis.library import CLUSTER_UNREACHABLE, Library
from bot.diagnosis.symptoms import Symptoms
from bot.diagnosis.workloads import ALWAYS_NEEDED
from bot.giving_way import give_way
from bot.model.findings import Finding, FindingKey, Origin
from bot.model.kinds import API_SERVICE, CRD, NAMESPACE, POD
from bot.model.objects.meta import Object
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from bot.settings.alertmanager import Alertmanager
from bot.subscribers import Subscribers
from bot.supervision import keep_running

_SLICE = 0.004  # seconds of evaluation between turns of the event loop, which also has clicks to answer
_GATHER = 0.05  # a burst of events is evaluated once
_API_KINDS = (API_SERVICE.id, CRD.id)
_REFUSED_OR_MISSING = "it does not exist yet, or the bot has no Role there (403)"


class Monitor:
    def __init__(
        self,
        name: str,
        client: Client,
        library: Library,
        tuning: Tuning,
        clock: Clock,
        watch_seconds: float = WATCH_SECONDS,
    ) -> None:
        self.name = name
        self.client = client
        self.library = library
        self.reach = reach_of(client)
        self.tuning = tuning = replace(tuning, reach=self.reach)
        self.state = ClusterState(library.kinds.values())
        self.state.history.clock = clock
        for index in ALWAYS_NEEDED:
            if index.kind.id in self.state.tables:
                self.state.tables[index.kind.id].prepare(index)
        self.engine = (ConfinedEngine if self.reach.namespaces else Engine)(self.state, library, tuning)
        watches = Watches(client, self.state, watch_seconds)
        self._watchers = watches.by_kind
        checks = CheckRunner(client, self.state, library.queried, tuning, self.engine.is_read)
        self.engine.awaited.claims.add(checks.claim)
        self.sources: list[StateSource] = [watches, checks]
        if library.custom:
            self.sources.append(CustomWatches(client, self.state, library.custom, watch_seconds))
        self.config_maps: ConfigMapChanges | None = None
        if tuning.config_map_changes:
            self.config_maps = ConfigMapChanges(client, self.state.history, clock, watch_seconds)
            self.sources.append(self.config_maps)
        self.alerts: AlertBoard | None = None
        self.listed = asyncio.Event()  # every source has had its first read, or has failed to
        self.diagnosed = False  # and every playbook has had its answers once
        self.symptoms = Symptoms(library, tuning)  # followed over time by whoever leads
        self.evaluated: Subscribers[[]] = Subscribers()  # told when the findings may have changed
        self._clock = clock
        self._work = asyncio.Event()
        self._lost_at: datetime | None = None
        self.state.changes.add(self._notice_apis)
        self.engine.work.add(self._work.set)

    @property
    def watchers(self) -> dict[str, AnyWatcher]:
        """Of the kinds within reach."""
        return {
            kind_id: each
            for kind_id, each in self._watchers.items()
            if self.state.tables[kind_id].sight != OUTSIDE
            and (kind_id == NAMESPACE.id or each.kind.guessed or self.reach.places(each.kind.resource))
        }

    def unseen_namespaces(self) -> dict[str, str]:
        """Those that the bot is confined to and that are missing or cannot be watched, each with why."""
        pods, reader = self._watchers.get(POD.id), self._watchers.get(NAMESPACE.id)
        if not (isinstance(pods, WatcherGroup) and isinstance(reader, NamespaceReader)):
            return {}
        unseen = {name: sight.reason for name, sight in reader.sights.items() if sight == NO_SUCH_NAMESPACE}
        for name, watcher in pods.by_place.items():
            if error := watcher.error:
                unseen.setdefault(name, _REFUSED_OR_MISSING if error.status == 403 else str(error))
        return unseen

    def poll_alerts(self, settings: Alertmanager) -> None:
        """Before it runs."""
        poller = Poller(self.name, settings, self._clock)
        self.alerts = AlertBoard(poller, self.state, self.view, self._clock)
        self.alerts.changed.add(self.engine.notice_news)
        self.sources.append(poller)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for source in self.sources:
                tasks.create_task(source.run())
            for source in self.sources:
                await source.first_read()
            self.listed.set()
            await keep_running(f"diagnosing {self.name}", self.evaluate, self._clock)

    def view(self) -> View:
        """For readers other than playbooks; nothing is re-run for them."""
        return View(self.state, frozenset(self.library.kinds), self.tuning, self._clock.now(), Reading())

    def findings(self) -> dict[FindingKey, tuple[Finding, Origin]]:
        found = {finding.key: (finding, origin) for finding, origin in self.engine.findings()}
        if outage := self.outage():
            found[outage.key] = outage, Origin(CLUSTER_UNREACHABLE.name, outage.subject)
        if self.alerts and self.listed.is_set():
            found.update({finding.key: (finding, origin) for finding, origin in self.alerts.findings()})
        return found

    def findings_on(self, subject: Ref) -> list[Finding]:
        found = (self.engine.found((code, subject)) for code in self.library.codes)
        return [each[0] for each in found if each]

    def outage(self) -> Finding | None:
        error = self._watchers[POD.id if self.reach.namespaces else NAMESPACE.id].error
        if error is None or self._watchers[POD.id].error is None:
            self._lost_at = None
            return None
        self._lost_at = self._lost_at or self._clock.now()
        what, advice = f"The API server at {self.client.host}", advice_for(error)
        if self.reach.namespaces and error.status == 403:
            what = f"All that the bot is confined to, {self.reach.where},"
            advice = "Create the namespace if it is missing, and run `helm upgrade` to give the bot its Role there."
        return Finding(
            code=CLUSTER_UNREACHABLE.name,
            subject=Ref("Cluster", "", self.name),
            severity="critical",
            title="The bot cannot see this cluster",
            summary=f"{what} cannot be watched, so nothing in it is diagnosed.",
            since=self._lost_at,
            evidence=(str(error),),
            advice=f"{advice} Open incidents stay open until the bot can see again.",
            no_fix="Nothing can be written to a cluster that cannot be reached.",
        )

    def labels_of(self, ref: Ref) -> dict[str, str]:
        """The object's labels over those of its namespace."""
        view = self.view()
        objects = (view.get(NAMESPACE, ref.home), view.resolve(ref))
        return {key: value for obj in objects if obj for key, value in obj.metadata.labels.items()}

    def _notice_apis(
        self, kind_id: str, old: Object | None, new: Object | None, touched: list[Hashable]
    ) -> None:
        if kind_id in _API_KINDS and self.listed.is_set():
            for source in self.sources:
                source.apis_changed()

    async def evaluate(self) -> None:
        self.state.follower.recover()
        # In a storm some check is always pending, and that must not keep the bot from ever being ready.
        ready_by = time.monotonic() + LONGEST_WAIT
        loop, rests = asyncio.get_running_loop(), self.engine.rests
        while True:
            rests.begin_round(loop.time())
            await self._work_off_backlog()
            if self.diagnosed:
                rests.end_round(loop.time())
            self.diagnosed |= self.engine.settled or time.monotonic() > ready_by
            self.evaluated.tell()
            if not self.engine.busy:
                await self._clock.wait(self._work, self.engine.next_timer)
            await asyncio.sleep(_GATHER)

    async def _work_off_backlog(self) -> None:
        """What comes up meanwhile waits for the next round, or a flood would never let this one end."""
        started, engine = time.monotonic(), self.engine
        engine.run(self._clock.now(), _SLICE)
        last = engine.turns + engine.backlog
        while engine.backlog and (
            not self.diagnosed or (engine.turns < last and time.monotonic() - started < 1)
        ):
            await give_way()
            engine.run(self._clock.now(), _SLICE)
