"""The commands that only read. They answer from the cache and the database, never from a cluster."""

from collections.abc import Callable, Mapping

from bot.diagnosis.explain import explain
from bot.diagnosis.monitor import Monitor
from bot.digest.schedule import current_digests
from bot.model.events import BOT
from bot.model.words import count, listing, shorten, span
from bot.notify.muting import window_end
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Block, Message
from bot.slack.details import details_blocks, explanation
from bot.slack.digest_message import digest_message
from bot.slack.linked_history import SEVERITY_MARKS, card_for, load_history, permalink
from bot.slack.parsing import Misuse, first_word, suggestion
from bot.slack.status import cluster_blocks, cluster_line
from bot.store import audit, facts, incidents, offers, silences
from bot.store.database import Database, Tx
from bot.store.incidents import Headline

PAGE = 12
_CLUSTERS_IN_FULL = 3


class Queries:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self.warnings: Callable[[], list[str]] = list
        self._database = database
        self._api = api
        self._settings = settings
        self._monitors = monitors

    async def status(self, text: str) -> Message:
        name, _ = first_word(text)
        chosen = [monitor for monitor in self._monitors.values() if name in ("", monitor.name.lower())]
        if not chosen:
            hint = suggestion(name, self._monitors) or f" I watch {listing(self._monitors, 20)}."
            raise Misuse(f"There is no cluster called {name}.{hint}")
        async with self._database.read() as tx:
            blocks = await self._health(tx, chosen)
        return Message(
            b.escaped(f"Status of {listing(monitor.name for monitor in chosen)}"), b.cut_to_fit(blocks)
        )

    async def home(self) -> list[Block]:
        async with self._database.read() as tx:
            awaiting = await offers.incidents_awaiting_approval(tx)
            waiting = [
                i for i in await incidents.open_headlines(tx) if i.id in awaiting and not i.dismissed_by
            ]
            rows = [await self._row(tx, each, True) for each in waiting[:20]] or [b.rich(b.line("Nothing."))]
            health = await self._health(tx, list(self._monitors.values()))
        blocks = [b.header(f"Awaiting approval ({len(waiting)})"), *rows, b.header("Clusters"), *health]
        return b.cut_to_fit([*blocks, b.context(f"As of {b.when(tx.now)}")], 100, 100_000)

    async def incidents(self, text: str) -> Message:
        words = [first_word(word)[0] for word in text.split()]
        page = next((int(word) for word in words if word.isdecimal() and len(word) < 6), 1)
        filters = [word.removeprefix("ns/") for word in words if not word.isdecimal() and word != "page"]
        async with self._database.read() as tx:
            found = [each for each in await incidents.open_headlines(tx) if _mentions(each, filters)]
            if not found:
                return b.reply(
                    f"No open incident matches {' '.join(filters)}." if filters else "🟢 No open incidents."
                )
            pages = -(-len(found) // PAGE)
            page = min(max(page, 1), pages)
            awaiting = await offers.incidents_awaiting_approval(tx)
            rows = [
                await self._row(tx, each, each.id in awaiting)
                for each in found[(page - 1) * PAGE : page * PAGE]
            ]
        title = count(len(found), "open incident") + (f", page {page} of {pages}" if pages > 1 else "")
        more = (
            [b.actions(b.button("Next page", "list", shorten(f"{page + 1} {' '.join(filters)}", 200)))]
            if page < pages
            else []
        )
        return Message(title, b.cut_to_fit([b.rich(b.line(b.bold(title))), *rows, *more]))

    async def explain(self, text: str) -> Message:
        pattern = "/".join(first_word(word)[0].strip("/") for word in text.split()[:3])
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

    async def audit(self, text: str) -> Message:
        incident, _ = first_word(text)
        async with self._database.read() as tx:
            entries = await audit.latest(tx, incident or None, 15)
        if not entries:
            return b.reply(
                f"The audit log has nothing on {incident}." if incident else "The audit log is empty."
            )
        rows = [
            [
                f"{entry.time[5:19].replace('T', ' ')} ",
                b.bold(entry.event),
                f" {shorten(audit.gist(entry), 90)}",
                *([] if entry.actor == BOT else [" by ", b.person(entry.actor)]),
                "" if incident or not entry.incident else f" ({entry.incident})",
            ]
            for entry in entries
        ]
        head = b.context(
            f"Times are UTC. The last of these is entry {entries[-1].seq}, hash {entries[-1].hash}"
        )
        return Message("Audit log", b.cut_to_fit([*b.labelled("Audit log", rows), head]))

    async def silences(self, _: str) -> Message:
        async with self._database.read() as tx:
            active = await silences.active(tx)
        blocks = [
            b.rich(
                b.line(
                    b.code(s.pattern),
                    f" until {b.when(s.until)}, by ",
                    b.person(s.actor),
                    f" ({s.id}) {s.reason}",
                )
            )
            for s in active
        ]
        ends = ((window, window_end(window, tx.now)) for window in self._settings.maintenance)
        blocks += [
            b.rich(b.line(f"Maintenance window until {b.when(end)}. {w.reason}")) for w, end in ends if end
        ]
        return (
            Message(count(len(blocks), "silence"), b.cut_to_fit(blocks))
            if blocks
            else b.reply("Nothing is silenced.")
        )

    async def digest(self, _: str) -> Message:
        async with self._database.read() as tx:
            return digest_message((await current_digests(tx, self._settings))[0][1])

    async def _health(self, tx: Tx, monitors: list[Monitor]) -> list[Block]:
        found = await incidents.open_headlines(tx)
        blocks = [b.rich(b.line(f"⚠️ {warning}")) for warning in self.warnings()]
        if (paused_by := await facts.get(tx, facts.PAUSED_BY)) or self._settings.paused:
            blocks.append(
                b.rich(b.line("⏸ Fixes are paused, by ", b.person(paused_by or "the settings"), "."))
            )
        for monitor in monitors:
            own = [each for each in found if each.cluster == monitor.name]
            in_full = len(monitors) <= _CLUSTERS_IN_FULL
            blocks += (
                cluster_blocks(monitor, own) if in_full else [b.rich(b.line(*cluster_line(monitor, own)))]
            )
        return blocks

    async def _row(self, tx: Tx, incident: Headline, awaiting: bool) -> Block:
        url = permalink(self._api.identity.url, await card_for(tx, incident.id))
        state = (
            "dismissed"
            if incident.dismissed_by
            else "snoozed"
            if incident.snoozed_by
            else "fix ready"
            if awaiting
            else ""
        )
        facts = (shorten(incident.cluster, 30), span(tx.now - incident.since), state, incident.id)
        text = f"{SEVERITY_MARKS[incident.severity]} {shorten(incident.title, 100)}\n{' · '.join(filter(None, facts))}"
        button = (
            b.button("Go to card", "goto", incident.id, url=url)
            if url
            else b.button("Post card", "show", incident.id)
        )
        return b.section(b.plain(text, 300), button)


def _mentions(incident: Headline, words: list[str]) -> bool:
    text = f"{incident.id} {incident.cluster} {incident.code} {incident.subject} {incident.severity}".lower()
    return all(word in text for word in words)
