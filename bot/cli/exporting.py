"""The audit log's export formats."""

import csv
import json
import sys
from collections.abc import AsyncIterator

from bot.cli.plain_text import cell
from bot.store.chain import Entry


async def json_lines(entries: AsyncIterator[Entry]) -> None:
    async for entry in entries:
        print(json.dumps(entry.as_json()))


async def spreadsheet(entries: AsyncIterator[Entry]) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(Entry.__struct_fields__)
    async for entry in entries:
        writer.writerow(cell(getattr(entry, name)) for name in Entry.__struct_fields__)


WRITERS = {"jsonl": json_lines, "csv": spreadsheet}
