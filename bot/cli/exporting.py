"""The audit log's three export formats."""

import csv
import json
import sys
from collections.abc import AsyncIterator
from datetime import datetime

from bot.cli.plain_text import cell, markdown_block, markdown_text
from bot.model.words import span
from bot.store.audit import gist
from bot.store.chain import Entry


async def json_lines(entries: AsyncIterator[Entry]) -> None:
    async for entry in entries:
        print(json.dumps(entry.as_json()))


async def spreadsheet(entries: AsyncIterator[Entry]) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(Entry.__struct_fields__)
    async for entry in entries:
        writer.writerow(cell(getattr(entry, name)) for name in Entry.__struct_fields__)


async def timeline(entries: AsyncIterator[Entry]) -> None:
    """From the audit log alone, so that it can still be written after retention has removed the incident."""
    found = [entry async for entry in entries]
    if not found:
        print("No entries match.")
        return
    diagnoses = [entry.details for entry in found if "summary" in entry.details]
    last = diagnoses[-1] if diagnoses else {"title": f"Incident {found[0].incident}", "summary": ""}
    start = datetime.fromisoformat(found[0].time)
    print(f"# {markdown_text(last['title'])}\n")
    print(markdown_text(f"Incident {found[-1].incident} in {found[0].cluster}. {last['summary']}"))
    print("\n## Timeline\n\n| Time (UTC) | After | Event | Who | What |\n|---|---|---|---|---|")
    for entry in found:
        time = datetime.fromisoformat(entry.time)
        cells = (f"{time:%Y-%m-%d %H:%M:%S}", span(time - start), entry.event, entry.actor, gist(entry))
        print(f"| {' | '.join(map(markdown_text, cells))} |")
    for entry in found:
        if entry.event == "approved":
            print(
                f"\n## Approved: {markdown_text(entry.details['title'])}\n\n{markdown_block(entry.details['steps'])}"
            )
    print(f"\nThe last of these is audit entry {found[-1].seq}, with the hash `{found[-1].hash}`.")


WRITERS = {"jsonl": json_lines, "csv": spreadsheet, "markdown": timeline}
