"""`/svcat explain`."""

from collections.abc import Mapping

from bot.diagnosis.explain import explain
from bot.diagnosis.monitor import Monitor
from bot.model.words import listing
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Message
from bot.slack.details import details_blocks, explanation
from bot.slack.interactions import Button, Command, Typed
from bot.slack.linked_history import load_history
from bot.slack.parsing import Misuse, first_word, suggestion
from bot.store import incidents
from bot.store.database import Database


class Explaining:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self._database = database
        self._api = api
        self._settings = settings
        self._monitors = monitors
        self.commands = [
            Command("explain <incident | namespace | kind/name>", "why it is stuck, right now", self.explain)
        ]
        self.buttons: dict[str, Button] = {}

    async def explain(self, typed: Typed) -> Message:
        pattern = "/".join(first_word(word)[0].strip("/") for word in typed.text.split()[:3])
        if not pattern:
            raise Misuse(
                "Say what to explain: an incident's id, a namespace, or kind/name, as in deploy/shop/cart."
            )
        async with self._database.read() as tx:
            incident = await incidents.surviving(tx, pattern)
            history = incident and await load_history(tx, incident.id, self._api.identity.url)
        if history:
            return Message(
                b.escaped(history.incident.title), b.cut_to_fit(details_blocks(history, self._settings))
            )
        blocks, healthy = [], []
        for monitor in self._monitors.values():
            trees, objects = explain(monitor, pattern, tx.now) if monitor.listed.is_set() else ([], [])
            blocks += [
                block
                for tree in trees[:3]
                for part in explanation(monitor.name, tree, self._settings)
                for block in part
            ]
            healthy += [f"{obj.ref} in {monitor.name}" for obj in objects]
        if blocks:
            return Message(b.escaped(f"About {pattern}"), b.cut_to_fit(blocks))
        unseen = [m.name for m in self._monitors.values() if not m.diagnosed or m.outage()]
        caveat = f" The bot cannot see all of {listing(unseen)} at the moment." if unseen else ""
        if healthy:
            return b.reply(f"No playbook finds anything wrong with {listing(healthy, 3)}.{caveat}")
        names = {
            name
            for m in self._monitors.values()
            for name in m.state.tables["Namespace"].by_namespace.get("", ())
        }
        near = (name for name in names if name[:1] == pattern.rpartition("/")[2][:1])
        raise Misuse(
            f"I know no incident or object called {pattern}.{suggestion(pattern.rpartition('/')[2], near)}{caveat}"
        )
