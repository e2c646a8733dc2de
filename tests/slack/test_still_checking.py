"""What people see while a check or a dry run is slow."""

import asyncio

from bot.model.checks import Fetch
from bot.notify.paging.reports import report_of
from bot.sandbox.processes import until
from bot.slack.details import explanation
from bot.slack.status import cluster_blocks
from bot.store import incidents
from tests.support.channel import control, text_of
from tests.support.deploys import deployed
from tests.support.scripted import fault


async def test_nothing_says_that_there_is_no_fix_while_one_waits_for_a_check(rig, channel):
    await rig.start()
    state, withheld = rig.leader.state, {}
    answer = state.set_answer
    state.set_answer = lambda check, given: (
        withheld.update({check: given}) if isinstance(check, Fetch) else answer(check, given)
    )
    rig.api.put(*deployed())
    await rig.wait(seconds=30)

    async def everything_said():
        (card,), (headline,) = channel.cards(), await rig.leader.incidents()
        async with rig.leader.database.read() as tx:
            incident = await incidents.get(tx, headline.id)
        details = explanation("prod-eu", incident.tree, rig.leader.settings)[0]
        status = cluster_blocks(rig.leader.monitors["prod-eu"], [], with_incidents=False)
        texts = map(text_of, (card, {"blocks": details}, {"blocks": status}))
        return [*texts, report_of(incident).advice]

    for text in await everything_said():
        assert "No safe fix" not in text
        assert "Still checking" in text and "whole deployments" in text

    state.set_answer = answer
    for check, given in withheld.items():
        answer(check, given)
    await rig.wait(seconds=5)
    assert control(channel.cards()[0], "approve:roll-back-deployment")
    assert not any("Still checking" in text for text in await everything_said())


async def test_a_dry_run_that_hangs_keeps_no_other_incident_from_its_button(rig, channel):
    await rig.start()
    send, hanging, released = rig.api.send, asyncio.Event(), asyncio.Event()

    async def send_slowly(method, path, *more, **options):
        if path.endswith("/slow"):
            hanging.set()
            await released.wait()
        return await send(method, path, *more, **options)

    rig.api.send = send_slowly
    rig.api.put(fault("slow", mend=["mended"]))
    await hanging.wait()
    rig.api.put(fault("quick", mend=["mended"]))

    def has_button():
        rig.clock.skip(seconds=1)
        return any(control(card, "approve") for card in channel.cards("quick"))

    await until(has_button, "the other incident's button", 20)
    released.set()
    await rig.wait(seconds=5)
    assert control(channel.cards("slow")[0], "approve")
