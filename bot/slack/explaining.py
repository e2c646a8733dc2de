"""`/svcat explain`."""

from collections.abc import Mapping, Sequence

from bot.diagnosis.asked_channels import ANNOTATION, asked_channel
from bot.diagnosis.explain import trees_about, trees_matching
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.naming import Written
from bot.diagnosis.object_state import ObjectState, state_of
from bot.diagnosis.relatives import cached
from bot.model.incidents import CauseTree
from bot.model.objects.meta import Object
from bot.model.refs import Ref
from bot.model.words import shorten
from bot.notify.routing import allowed_channel
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Block, Message
from bot.slack.endings import ending
from bot.slack.explanations import Trouble, incident_blocks, object_blocks, with_troubles
from bot.slack.interactions import Button, Command, Typed
from bot.slack.linked_history import load_history
from bot.slack.live_reads import uncached
from bot.slack.naming import ambiguity, candidates, clusters_meant, not_found, read_name
from bot.slack.parsing import Misuse, first_word
from bot.store import incidents
from bot.store.database import Database
from bot.store.last_incident import last_about


class Explaining:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self._database = database
        self._api = api
        self._settings = settings
        self._monitors = monitors
        self.commands = [
            Command("explain <incident | object>", "its state, warnings, changes and diagnosis", self.explain)
        ]
        self.buttons: dict[str, Button] = {}

    async def explain(self, typed: Typed) -> Message:
        if not typed.text:
            raise Misuse(
                "Say what to explain: an incident's id, a namespace, or an object, as in deploy/shop/cart."
            )
        if answer := await self._incident(first_word(typed.text)[0]):
            return answer
        written = read_name(typed.text)
        refs = candidates(self._monitors, written)
        found = [(monitor, obj) for monitor, ref in refs if (obj := cached(monitor.state, ref))]
        try:
            found = found or await uncached(self._monitors, written)
        except Misuse as refusal:
            return await self._matching(written, refusal)
        if not found:
            return await self._matching(written, None)
        return await (self._object(*found[0]) if len(found) == 1 else self._namesakes(written, found))

    async def _incident(self, id: str) -> Message | None:
        async with self._database.read() as tx:
            survivor = await incidents.surviving(tx, id)
            history = survivor and await load_history(tx, survivor.id, self._api.identity.url)
        if not history:
            return None
        incident, tree = history.incident, history.incident.tree
        # Details has the changes from before an open incident.
        state = self._state_now(
            incident.cluster, tree.root.subject, incident.state != "open" or not tree.changes
        )
        blocks = incident_blocks(history, state, self._settings)
        if incident.id != id:
            blocks.insert(
                0, b.context(f"Incident {id} was folded into {incident.id}, which has a deeper cause.")
            )
        return Message(b.escaped(("" if incident.state == "open" else "Ended: ") + incident.title), blocks)

    def _state_now(self, cluster: str, ref: Ref, with_changes: bool) -> list[Block]:
        monitor = self._monitors.get(cluster)
        if not monitor or not (obj := cached(monitor.state, ref)):
            return []
        state = self._state_of(monitor, obj)
        caveats = [*_caveat(monitor), *self._ignored_annotation(monitor, ref.home)]
        return [*object_blocks(state, f"{ref} now", with_changes=with_changes), *caveats]

    def _ignored_annotation(self, monitor: Monitor, namespace: str) -> list[Block]:
        asked = asked_channel(monitor, namespace)
        if not asked or allowed_channel(self._settings, asked):
            return []
        wish = (
            f"Namespace {namespace} asks for the channel {shorten(asked, 80)} in its annotation {ANNOTATION}."
        )
        return [b.context(f"{wish} That is ignored: it is not among the settings' annotation_channels.")]

    def _state_of(self, monitor: Monitor, obj: Object) -> ObjectState:
        return state_of(monitor.state, monitor.view(), obj, self._database.clock.now())

    async def _object(self, monitor: Monitor, obj: Object) -> Message:
        trees = trees_about(monitor, [obj], self._database.clock.now())
        head = [b.header(f"{monitor.name} · {obj.ref}"), *_caveat(monitor)]
        head += self._ignored_annotation(monitor, obj.ref.home)
        if not trees:
            judged = cached(monitor.state, obj.ref) is not None
            verdict = "No playbook finds anything wrong with it." if judged else "No playbook reports on it."
            head += [b.rich(b.line(verdict)), *await self._last_incident(monitor, obj.ref)]
        state = object_blocks(self._state_of(monitor, obj))
        troubles = await self._troubles([(monitor, tree) for tree in trees])
        return Message(b.escaped(f"About {obj.ref}"), with_troubles(head, troubles, state, self._settings))

    async def _namesakes(self, written: Written, found: Sequence[tuple[Monitor, Object]]) -> Message:
        """Asks which is meant, and meanwhile tells what is wrong with any of them."""
        question = b.reply(ambiguity(self._monitors, written, [(monitor, obj.ref) for monitor, obj in found]))
        now = self._database.clock.now()
        trees = [
            (monitor, tree)
            for monitor in self._monitors.values()
            for tree in trees_about(monitor, [obj for where, obj in found if where is monitor], now)
        ]
        troubles = await self._troubles(trees)
        return Message(question.text, with_troubles(question.blocks, troubles, [], self._settings))

    async def _matching(self, written: Written, refusal: Misuse | None) -> Message:
        now = self._database.clock.now()
        trees = [
            (monitor, tree)
            for monitor in clusters_meant(self._monitors, written)
            for tree in trees_matching(monitor, str(written), now)
        ]
        if not trees:
            raise refusal or not_found(self._monitors, written, what="incident or object")
        blocks = with_troubles([], await self._troubles(trees), [], self._settings)
        return Message(b.escaped(f"About {written}"), blocks)

    async def _troubles(self, trees: Sequence[tuple[Monitor, CauseTree]]) -> list[Trouble]:
        async with self._database.read() as tx:
            headlines = await incidents.open_headlines(tx) if trees else []
        ids = {(each.cluster, each.code, each.subject): each.id for each in headlines}
        return [
            Trouble(
                monitor.name, tree, ids.get((monitor.name, tree.root.code, tree.root.subject.slashed), "")
            )
            for monitor, tree in trees
        ]

    async def _last_incident(self, monitor: Monitor, ref: Ref) -> list[Block]:
        async with self._database.read() as tx:
            id = await last_about(tx, monitor.name, ref)
            history = await load_history(tx, id, self._api.identity.url, with_past=False) if id else None
        if history is None:
            return []
        is_open = history.incident.state == "open"
        news = ["stays open until its symptom has stayed away."] if is_open else ending(history)
        return [b.rich(b.line("Its last incident, ", b.link(history.link, history.incident.id), ", ", *news))]


def _caveat(monitor: Monitor) -> list[Block]:
    if monitor.diagnosed and not monitor.outage():
        return []
    return [b.context(f"👁 The bot cannot see all of {monitor.name} at the moment. This is the last it knew.")]
