"""The commands that only read. They answer from the cache and the database, never from a cluster."""

from collections.abc import Callable, Mapping, Sequence

from bot.diagnosis.monitor import Monitor
from bot.digest.schedule import current_digests
from bot.incidents import pausing
from bot.model.words import listing
from bot.notify.muting import Muting
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.api import SlackApi
from bot.slack.audit_list import audit_message
from bot.slack.blocks import Block, Message
from bot.slack.digest_message import digest_message
from bot.slack.home import home_lists
from bot.slack.incident_list import IncidentList
from bot.slack.incident_rows import IncidentRows
from bot.slack.interactions import Button, Command, Typed
from bot.slack.parsing import Misuse, first_word, suggestion
from bot.slack.pause_blocks import pause_blocks
from bot.slack.status import cluster_blocks, cluster_line
from bot.store import incidents
from bot.store.database import Database, Tx
from bot.store.incidents import Headline

_CLUSTERS_IN_FULL = 3


class Queries:
    def __init__(
        self, database: Database, api: SlackApi, settings: Settings, monitors: Mapping[str, Monitor]
    ) -> None:
        self.warnings: Callable[[], list[str]] = list
        self._database = database
        self._settings = settings
        self._monitors = monitors
        muting = Muting(settings, {name: monitor.labels_of for name, monitor in monitors.items()})
        self._rows = IncidentRows(api, settings, muting)
        listed = IncidentList(database, settings, self._rows)
        self.commands = [
            Command(
                "status [cluster]", "operators, APIs, stuck namespaces, and what the bot can see", self.status
            ),
            Command("incidents [words] [page N]", "open incidents, worst first", listed.typed),
            Command("audit [incident]", "who did what", self.audit),
            Command("digest", "the digest, now", self.digest),
        ]
        self.buttons: dict[str, Button] = {"list": listed.clicked}

    async def status(self, typed: Typed) -> Message:
        name, _ = first_word(typed.text)
        chosen = [monitor for monitor in self._monitors.values() if name in ("", monitor.name.lower())]
        if not chosen:
            hint = suggestion(name, self._monitors) or f" I watch {listing(self._monitors, 20)}."
            raise Misuse(f"There is no cluster called {name}.{hint}")
        async with self._database.read() as tx:
            blocks = [*await self._notices(tx), *_health(chosen, await incidents.open_headlines(tx), True)]
        return Message(
            b.escaped(f"Status of {listing(monitor.name for monitor in chosen)}"), b.cut_to_fit(blocks)
        )

    async def home(self) -> list[Block]:
        async with self._database.read() as tx:
            found = await incidents.open_headlines(tx)
            blocks = [*await self._notices(tx), *await home_lists(tx, self._rows, found)]
        blocks += [b.header("Clusters"), *_health(list(self._monitors.values()), found, False)]
        return b.cut_to_fit([*blocks, b.context(b.when(tx.now, "As of "))], 100, 100_000)

    async def audit(self, typed: Typed) -> Message:
        async with self._database.read() as tx:
            return await audit_message(tx, first_word(typed.text)[0])

    async def digest(self, _: Typed) -> Message:
        async with self._database.read() as tx:
            return digest_message((await current_digests(tx, self._settings))[0][1])

    async def _notices(self, tx: Tx) -> list[Block]:
        warnings = [b.rich(b.line(f"⚠️ {warning}")) for warning in self.warnings()]
        return [*warnings, *pause_blocks(await pausing.current(tx, self._settings))]


def _health(monitors: Sequence[Monitor], found: Sequence[Headline], with_incidents: bool) -> list[Block]:
    blocks = []
    for monitor in monitors:
        own = [each for each in found if each.cluster == monitor.name]
        if len(monitors) <= _CLUSTERS_IN_FULL:
            blocks += cluster_blocks(monitor, own, with_incidents=with_incidents)
        else:
            blocks.append(b.rich(b.line(*cluster_line(monitor, own))))
    return blocks
