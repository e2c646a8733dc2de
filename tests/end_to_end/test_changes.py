"""Only a real API server decides what `managedFields` say."""

from bot.sandbox import faults
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until


async def test_changes_are_told_once_with_their_managers_also_across_a_kill(stage, make_bot, channel):
    cart = await faults.first_release(stage, "changing")
    settings = await stage.create(manifest("ConfigMap", "settings", "changing", data={"key": "hunter1"}))
    bot = make_bot(config_map_changes=True)

    async def told(*words):
        async def look():
            answer = await channel.ask("changes ns/changing")
            return all(each in answer for each in words) and answer

        return await until(look, f"the history to tell {words}", every=1)

    await bot.start()
    await bot.ready()
    await channel.connected()
    await told("No change")
    await stage.admin.patch(settings, {"data": {"key": "hunter2"}})
    await stage.admin.patch(cart, {"spec": {"replicas": 1}}, "scale")
    await faults.release(stage, cart, "Release 1.1")
    await told(
        "data changed · by ", "replicas 2 → 1 · by ", "cart:1.0 → cart:1.1 · revision 2 · by kubectl-patch"
    )

    await bot.kill()
    await until(lambda: not channel.slack.sockets, "the socket to close")
    await faults.release(stage, cart, "Release 1.1, louder", {"LOG": "hunter3"})
    await bot.start()
    await bot.ready()
    await channel.connected()

    answer = await told(
        "env SANDBOX_LOG · revision 3 · by kubectl-patch", "louder", "ConfigMap changing/settings"
    )
    assert [answer.count(each) for each in ("revision 2", "revision 3", "changing/settings")] == [1, 1, 1]
    assert "hunter" not in answer
