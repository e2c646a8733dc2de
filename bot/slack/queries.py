"""The commands that only read. They answer from the cache and the database, never from a cluster."""

from collections.abc import Callable, Mapping

from bot.diagnosis.monitor import Monitor
from bot.digest.schedule import current_digests
from bot.model.events import BOT
from bot.model.words import count, listing, shorten, span
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.blocks import Block, Message
from bot.slack.digest_message import digest_message
from bot.slack.interactions import Button, Command, Typed
from bot.slack.linked_history import SEVERITY_MARKS, card_for, permalink
from bot.slack.parsing import Misuse, first_word, suggestion
from bot.slack.status import cluster_blocks, cluster_line
from bot.store import audit, facts, incidents, offers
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
        self.commands = [
            Command(
                "status [cluster]", "operators, APIs, stuck namespaces, and what the bot can see", self.status
            ),
            Command("incidents [word] [page]", "open incidents, worst first", self.incidents),
            Command("audit [incident]", "who did what", self.audit),
            Command("digest", "the digest, now", self.digest),
        ]
        self.buttons: dict[str, Button] = {
            "list": lambda click: self.incidents(Typed(click.person, click.value))
        }

    async def status(self, typed: Typed) -> Message:
        name, _ = first_word(typed.text)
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

    async def incidents(self, typed: Typed) -> Message:
        words = [first_word(word)[0] for word in typed.text.split()]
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

    async def audit(self, typed: Typed) -> Message:
        incident, _ = first_word(typed.text)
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

    async def digest(self, _: Typed) -> Message:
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
