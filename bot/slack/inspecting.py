"""`/svcat logs` and `events`, and their buttons. Each read is audited before it is made."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from bot.diagnosis.event_summaries import summarize
from bot.diagnosis.inspection import LivePod, live_events, live_pod, masked_log
from bot.diagnosis.log_choice import has_run, previous_run_tells, telling_container, telling_pods
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.object_state import container_state, pod_state
from bot.diagnosis.relatives import pods_behind
from bot.diagnosis.workloads import WORKLOAD_KINDS
from bot.model.objects.pods import ContainerStatus, Pod
from bot.model.refs import Ref
from bot.model.words import listing
from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.event_message import MOST_EVENTS_SHOWN, event_message
from bot.slack.interactions import NOT_FOR_YOU, NOT_ON_RECORD, Button, Click, Command, Typed
from bot.slack.live_reads import reading, uncached
from bot.slack.log_message import LogWish, ShownLog, log_message, read_wish
from bot.slack.naming import as_typed, candidates, not_found, only, read_name
from bot.slack.parsing import Misuse, first_word
from bot.slack.people import People, Person
from bot.store import incidents
from bot.store.database import Database

_NO_OBJECTS = ("External", "Cluster")
_MOST_SUBJECTS = 20
_MOST_SUBJECTS_FOR_EVENTS = 3


class _Target(Struct, frozen=True):
    monitor: Monitor
    subjects: Sequence[Ref]  # one object, or an incident's, causes first
    incident: str = ""


class Inspecting:
    def __init__(
        self,
        database: Database,
        api: SlackApi,
        settings: Settings,
        people: People,
        monitors: Mapping[str, Monitor],
    ) -> None:
        self._database = database
        self._settings = settings
        self._people = people
        self._monitors = monitors
        self.commands = [
            Command(
                "logs <object> [-c container] [--previous] [--lines N]",
                "the end of its most telling log, for approvers",
                self.logs,
                for_viewers=False,
            ),
            Command("events <object>", "its events and its pods'", self.events),
        ]
        self.buttons: dict[str, Button] = {"logs": self._logs_button, "events": self._events_button}

    async def logs(self, typed: Typed) -> Message:
        if not await self._people.may_view(typed.person):
            await self._audit_refusal(typed.person)
            return b.reply(NOT_FOR_YOU)
        text, wish = read_wish(typed.text)
        return await self._log(typed.person, await self._named(text, workloads_first=True), wish)

    async def events(self, typed: Typed) -> Message:
        return await self._events(typed.person, await self._named(typed.text))

    async def _logs_button(self, click: Click) -> Message:
        target = await self._of_incident(click.value)
        return await self._log(click.person, target, LogWish()) if target else b.reply(NOT_ON_RECORD)

    async def _events_button(self, click: Click) -> Message:
        target = await self._of_incident(click.value)
        return await self._events(click.person, target) if target else b.reply(NOT_ON_RECORD)

    async def _named(self, text: str, *, workloads_first: bool = False) -> _Target:
        word, rest = first_word(text)
        if word and not rest and (target := await self._of_incident(word)):
            return target
        written = read_name(text)
        found = (
            (candidates(self._monitors, written, WORKLOAD_KINDS) if workloads_first else [])
            or candidates(self._monitors, written)
            or [(monitor, obj.ref) for monitor, obj in await uncached(self._monitors, written)]
        )
        if not found:
            raise not_found(self._monitors, written)
        monitor, ref = only(self._monitors, written, found)
        return _Target(monitor, [ref])

    async def _of_incident(self, id: str) -> _Target | None:
        async with self._database.read() as tx:
            incident = await incidents.surviving(tx, id)
        if incident is None:
            return None
        if incident.cluster not in self._monitors:
            raise Misuse(f"The bot no longer watches {incident.cluster}.")
        subjects = dict.fromkeys(symptom.finding.subject for symptom in incident.tree.symptoms)
        objects = [ref for ref in subjects if ref.kind not in _NO_OBJECTS or ref.group]
        if not objects:
            raise Misuse("This incident is about no object in the cluster, so it has no logs or events.")
        return _Target(self._monitors[incident.cluster], objects[:_MOST_SUBJECTS], incident.id)

    async def _events(self, person: Person, target: _Target) -> Message:
        monitor, subjects = target.monitor, target.subjects[:_MOST_SUBJECTS_FOR_EVENTS]
        await self._audit("events-read", person, target, objects=[ref.slashed for ref in subjects])
        async with reading(monitor.name, "events"):
            events, partial = await live_events(monitor, subjects)
        summaries, total = summarize(events, MOST_EVENTS_SHOWN)
        return event_message(monitor.name, subjects, summaries, total, partial=partial)

    async def _log(self, person: Person, target: _Target, wish: LogWish) -> Message:
        monitor, now = target.monitor, self._database.clock.now()
        chosen, *others = await self._readable_pods(person, target, wish, now)
        pod = as_typed(self._monitors, monitor, chosen.ref)
        async with reading(monitor.name, str(chosen.ref)):
            live = await live_pod(monitor.client, chosen.ref)
        status = _container(live, wish, now, pod)
        previous = previous_run_tells(status, now) if wish.previous is None else wish.previous
        what = {"object": chosen.ref.slashed, "container": status.name, "previous": previous}
        await self._audit("logs-read", person, target, **what)
        async with reading(monitor.name, f"the log of {chosen.ref}"):
            log = await masked_log(monitor.client, live, status.name, previous=previous)
        shown = ShownLog(monitor.name, live.pod, status, previous, log, others, f"/svcat logs {pod}")
        return log_message(shown, wish.lines)

    async def _readable_pods(
        self, person: Person, target: _Target, wish: LogWish, now: datetime
    ) -> list[Pod]:
        """Those of the first subject that has a log that the person may read, the most telling first."""
        ranked = [telling_pods(pods_behind(target.monitor.state, ref), now) for ref in target.subjects]
        groups = [pods for pods in ranked if pods]
        if not groups:
            subjects = listing(target.subjects, 3)
            raise Misuse(f"The bot sees no pod of {subjects}, so there is no log. Try /svcat events.")
        allowed = {}
        for pods in sorted(groups, key=lambda pods: not any(map(has_run, pods[0].statuses))):
            namespace = pods[0].namespace
            if namespace not in allowed:
                entitled = policy.for_incident(self._settings, target.monitor.name, pods[0].ref)
                allowed[namespace] = await self._people.is_among(person, entitled)
            if allowed[namespace]:
                pods = [pod for pod in pods if pod.namespace == namespace]
                return sorted(pods, key=lambda pod: pod.spec.container(wish.container) is None)
        await self._audit_refusal(person, target, object=groups[0][0].ref.slashed)
        raise Misuse(
            f"Logs are only for those who may approve fixes in {listing(allowed, 3)} on {target.monitor.name}, "
            "and you may not. /svcat events and /svcat explain are open to you."
        )

    async def _audit_refusal(self, person: Person, target: _Target | None = None, **detail: object) -> None:
        await self._audit("denied", person, target, team=person.team, action="logs", **detail)

    async def _audit(self, event: str, person: Person, target: _Target | None, **detail: object) -> None:
        cluster, incident = (target.monitor.name, target.incident) if target else ("", "")
        async with self._database.write() as tx:
            await tx.audit(event, cluster=cluster, incident=incident, actor=person.id, **detail)


def _container(live: LivePod, wish: LogWish, now: datetime, typed_pod: str) -> ContainerStatus:
    pod = live.pod
    if wish.container and not pod.spec.container(wish.container):
        names = listing(each.name for each in (*pod.spec.containers, *pod.spec.init_containers))
        raise Misuse(f"{pod.ref} has no container {wish.container}. It has {names}.")
    if wish.container:
        status = next((each for each in pod.statuses if each.name == wish.container), None)
    else:
        status = telling_container(pod, now, live.default_container)
    if status is None or not has_run(status):
        who = f"Container {wish.container} of {pod.ref}" if wish.container else pod.ref
        why = container_state(status) if status else pod_state(pod)
        raise Misuse(f"{who} has not started ({why}), so it has no log. Try /svcat events {typed_pod}.")
    if wish.previous and not status.last_state.terminated:
        raise Misuse(f"Container {status.name} of {pod.ref} has no previous run. Leave out --previous.")
    return status
