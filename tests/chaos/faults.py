"""The faults. Each breaks a widget, strikes at some point on the way to its fix, and returns the widget's name."""

import asyncio
import resource
import signal
from contextlib import asynccontextmanager

from aiohttp import web

from bot.sandbox.processes import until

FAULTS = {}


def fault(only_on=None):
    def register(function):
        FAULTS[function.__name__.replace("_", "-")] = function, only_on
        return function

    return register


def is_write(request):
    return request.method == "PATCH" and "dryRun" not in request.query


@asynccontextmanager
async def caught(lane, name, matching, *, hook, skip=0, deliver=False):
    """Approve, and run the body while the matching request is held in the proxy. Yields the leader."""
    await lane.card(name)
    leader, held, release = await lane.leader(), asyncio.Event(), asyncio.Event()

    async def hold(request):
        nonlocal skip
        if held.is_set() or not (request.path.endswith(name) and matching(request)):
            return None
        skip -= 1
        if skip >= 0:
            return None
        held.set()
        await release.wait()
        return None if deliver else web.Response(status=502)

    setattr(lane.proxy, hook, hold)
    try:
        # If another lane's fault makes the run miss this point, the strike comes after it.
        await lane.click_until(
            name, lambda: held.is_set() or any("✅" in c["text"] for c in lane.channel.cards(name))
        )
        yield leader
    finally:
        release.set()
        setattr(lane.proxy, hook, None)


async def kill(lane, bot):
    await bot.kill()
    if lane.postgres:
        await lane.replace(bot)
    await bot.start()
    await bot.ready()


def killed_at(boundary, matching, hook, skip=0):
    async def strike(lane, random):
        name = await lane.break_widget()
        async with caught(lane, name, matching, hook=hook, skip=skip) as leader:
            await leader.kill()
        await kill(lane, leader)
        return name

    FAULTS[f"sigkill-{boundary}"] = strike, None


killed_at("after-approval", lambda request: "dryRun" in request.query, "before")
killed_at("after-intent", is_write, "before")
killed_at("after-write", is_write, "after")
killed_at("between-steps", lambda request: request.method == "GET", "before", skip=3)
killed_at("after-last-write", is_write, "after", skip=1)


@fault()
async def sigkill_while_verifying(lane, random):
    name = await lane.break_widget()
    async with caught(lane, name, is_write, hook="after", skip=1) as leader:
        pass
    await asyncio.sleep(random.uniform(0.05, 0.5))
    await kill(lane, leader)
    return name


@fault()
async def sigkill_while_detecting(lane, random):
    leader, name = await lane.leader(), await lane.break_widget()
    await asyncio.sleep(random.uniform(0.2, 0.7))
    await kill(lane, leader)
    return name


@fault(only_on="postgresql")
async def leader_frozen(lane, random):
    name = await lane.break_widget()
    async with caught(lane, name, is_write, hook="after") as leader:
        leader.process.send_signal(signal.SIGSTOP)
    await lane.replace(leader)
    leader.process.send_signal(signal.SIGCONT)
    await until(lambda: len(lane.slack.sockets) <= 1, "the old leader to let go")
    return name


@fault()
async def api_server_restart(lane, random):
    name = await lane.break_widget()
    async with (
        lane.api_server,
        caught(lane, name, is_write, hook=random.choice(["before", "after"]), deliver=True),
    ):
        await lane.stage.plane.stop_api_server()
        starting = asyncio.create_task(lane.stage.plane.start_api_server())
        lane.proxy.before = lane.proxy.after = None
        await starting
    return name


@fault()
async def answer_to_a_write_lost(lane, random):
    name = await lane.break_widget()

    def cut(request):
        return is_write(request) and not request.transport.abort()

    async with caught(lane, name, cut, hook="after"):
        return name


@fault()
async def watch_expired(lane, random):
    lane.proxy.stall_watches()
    name = await lane.break_widget()
    await lane.proxy.expire_watches()
    return name


@fault()
async def watch_half_open(lane, random):
    lane.proxy.stall_watches()
    return await lane.break_widget()


@fault()
async def api_server_throttling(lane, random):
    name = await lane.break_widget()
    await lane.card(name)
    lane.proxy.refuse(
        429, random.choice([is_write, lambda request: name in request.path]), times=random.randint(1, 3)
    )
    return name


@fault()
async def slack_down(lane, random):
    lane.slack.down = True
    name = await lane.break_widget()
    await asyncio.sleep(random.uniform(1, 3))
    lane.slack.down = False
    return name


@fault()
async def slack_rate_limiting(lane, random):
    for method in ("chat.postMessage", "chat.update"):
        lane.slack.faults[method].append("rate-limit")
    return await lane.break_widget()


@fault()
async def slack_accepts_then_drops(lane, random):
    lane.slack.faults["chat.postMessage"].extend(["accept-and-drop"] * 2)
    return await lane.break_widget()


@fault()
async def socket_refresh_during_a_click(lane, random):
    name = await lane.break_widget()
    await lane.card(name)
    click = asyncio.create_task(lane.click(name))
    await asyncio.sleep(random.uniform(0, 0.02))
    await lane.slack.refresh_sockets()
    await click
    return name


@fault(only_on="sqlite")
async def database_full(lane, random):
    name, unlimited = await lane.break_widget(), resource.RLIM_INFINITY
    point = random.choice(
        [
            {"matching": is_write, "hook": "after"},
            {"matching": lambda r: "dryRun" in r.query, "hook": "after"},
        ]
    )
    async with caught(lane, name, **point) as leader:
        # No file of the process can grow, as on a full disk.
        resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
    await asyncio.sleep(random.uniform(1, 3))
    resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    return name


@fault(only_on="postgresql")
async def database_down(lane, random):
    name, database = await lane.break_widget(), lane.database.rpartition("/")[2]
    point = random.choice([is_write, lambda request: "dryRun" in request.query])
    async with caught(lane, name, point, hook="after"):
        await lane.postgres.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS false")
        await lane.postgres.execute(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{database}'"
        )
    await asyncio.sleep(random.choice([2, 2, 13]))  # the last outlasts the lease
    await lane.postgres.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS true")
    return name
