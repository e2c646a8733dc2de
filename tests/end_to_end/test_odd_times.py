"""A condition dated at the calendar's end, on the real API server under the real service."""

import json

from bot.sandbox.admin import manifest
from tests.support.channel import text_of
from tests.support.scenarios import unique

END = "9999-12-31T23:59:59Z"


def not_ready(time):
    return [{"type": "Ready", "status": "False", "message": "the bucket is gone", "lastTransitionTime": time}]


async def test_it_stops_neither_the_service_nor_its_playbook_nor_the_next_start(
    stage, make_bot, channel, tmp_path
):
    group = f"{unique('db')}.example.com"
    mine = {
        "code": "store-broken",
        "watch": {"apiVersion": f"{group}/v1", "kind": "Store"},
        "when": 'object.status.conditions.exists(c, c.status == "False")',
        "since": "object.status.conditions[0].lastTransitionTime",
        "summary": "Store ${object.metadata.name} is broken",
    }
    (tmp_path / "mine.yaml").write_text(json.dumps(mine))

    async def broken(kind, time):
        obj = await stage.create(manifest(kind, unique("orders"), "default", api_version=f"{group}/v1"))
        await stage.admin.set_status(obj, conditions=not_ready(time))
        return obj

    for kind in ("Store", "Attic"):  # the second is left to the built-in playbook for any custom kind
        await stage.definition(group, kind)
    odd = [await broken("Store", END), await broken("Store", "last Tuesday"), await broken("Attic", END)]
    bot = make_bot(playbooks=[str(tmp_path / "mine.yaml")])
    await bot.start()
    cards = [await channel.card(each["metadata"]["name"]) for each in odd]
    await bot.has_sent_all()

    await bot.kill()
    await bot.start()
    later = await broken("Store", "2026-01-01T00:00:00Z")
    await channel.card(f"Store {later['metadata']['name']} is broken")
    assert not any("Resolved" in text_of(card) for card in cards)
    await stage.admin.set_status(odd[0], conditions=[{"type": "Ready", "status": "True"}])
    await channel.shows(cards[0], "Resolved")
