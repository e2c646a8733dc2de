"""`/svcat audit`."""

from bot.model.events import BOT
from bot.model.words import shorten
from bot.slack import blocks as b
from bot.slack.blocks import Message, Span
from bot.store import audit, incidents
from bot.store.chain import Entry
from bot.store.database import Tx

_MOST = 15


async def audit_message(tx: Tx, incident: str) -> Message:
    entries = await audit.latest(tx, incident or None, _MOST)
    if not entries:
        return b.reply(f"The audit log has nothing on {incident}." if incident else "The audit log is empty.")
    titles = await incidents.titles(tx, {entry.incident for entry in entries})
    if incident:
        label = " · ".join(filter(None, ("Audit log", titles.get(incident))))
        rows = [_row(entry) for entry in entries]
    else:
        label = "Audit log"
        rows = [[*_row(entry), _about(entry, titles.get(entry.incident, ""))] for entry in entries]
    head = b.context(f"Times are UTC. The last of these is entry {entries[-1].seq}, hash {entries[-1].hash}")
    return Message("Audit log", b.cut_to_fit([*b.labelled(shorten(label, 150), rows), head]))


def _row(entry: Entry) -> list[Span]:
    gist = shorten(audit.gist(entry), 110)
    owner = entry.details.get("owner", entry.actor) if entry.event == "owned" else entry.actor
    return [
        f"{entry.time[5:19].replace('T', ' ')} ",
        b.bold(entry.event),
        gist and f" {gist}",
        *([] if owner == BOT else [" by ", b.person(owner)]),
        *([] if entry.actor in (owner, BOT) else [", handed over by ", b.person(entry.actor)]),
    ]


def _about(entry: Entry, title: str) -> str:
    named = "" if title in audit.gist(entry) else f"{shorten(title, 80)}, "
    return f" ({named}{entry.incident})" if entry.incident else ""
