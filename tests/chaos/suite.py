"""The seeded fault suite. The seed fixes each lane's faults and their parameters; the timing is the machine's."""

import argparse
import asyncio
import statistics
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from itertools import cycle, islice
from pathlib import Path
from random import Random

from bot.sandbox.cluster import sandbox_cluster
from bot.sandbox.slack.server import SlackServer
from bot.sandbox.stage import Stage
from tests.chaos.connected_faults import CONNECTED_FAULTS
from tests.chaos.connected_lane import ARGO, ConnectedLane
from tests.chaos.faults import FAULTS
from tests.chaos.lane import Lane
from tests.chaos.verdict import VIOLATIONS, judge
from tests.support.postgres import postgres_server
from tests.support.proxy import faulty_proxy
from tests.support.widgets import GROUP, WIDGET_PLAYBOOK

LONGEST_FAILOVER = 30


def faults_for(database):
    return [name for name, (_, only_on) in FAULTS.items() if only_on in (None, database)]


async def run_suite(folder, schedules, seed, postgres):
    """`schedules` holds a (database, fault names) pair for each lane. Returns the counts and the failover times."""
    (folder / "playbooks").mkdir()
    (folder / "playbooks" / "widgets.yaml").write_text(WIDGET_PLAYBOOK)
    async with AsyncExitStack() as stack:
        plane = await stack.enter_async_context(sandbox_cluster(controllers=False))
        stage, api_server, lanes = Stage(plane), asyncio.Lock(), []
        await stage.definition(GROUP, "Widget")
        await stage.definition(ARGO, "Application", version="v1alpha1")
        for number, (database, names) in enumerate(schedules):
            slack = SlackServer()
            await slack.start()
            stack.push_async_callback(slack.stop)
            proxy = await stack.enter_async_context(faulty_proxy(plane))
            replicated = (postgres, await postgres.new_database()) if database == "postgresql" else ()
            kind = ConnectedLane if CONNECTED_FAULTS.keys() & names else Lane
            lanes.append(kind(number, folder / f"lane-{number}", stage, slack, proxy, *replicated))
            lanes[-1].api_server = api_server
            if kind is ConnectedLane:
                await lanes[-1].connect(stack)
            stack.push_async_callback(lanes[-1].stop)
        # In turn: all their first lists at once can overload the proxies, and the retries then keep them so.
        for lane in lanes:
            await lane.start()

        async def drive(lane, names, random):
            for name in names:
                strike = CONNECTED_FAULTS.get(name) or FAULTS[name][0]
                await lane.see_through(await strike(lane, random))
                print(f"{lane.namespace}: came through {name}", file=sys.stderr, flush=True)

        async with asyncio.TaskGroup() as tasks:
            for number, (lane, (_, names)) in enumerate(zip(lanes, schedules, strict=True)):
                tasks.create_task(drive(lane, names, Random(f"{seed}/{number}")))
        counts = Counter()
        for lane in lanes:
            counts.update(await judge(lane))
        return counts, [seconds for lane in lanes for seconds in lane.failovers]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=216, help="besides those of pull requests and pages")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    random, databases, schedules = Random(options.seed), ("sqlite", "postgresql") * 2, []
    for database in databases:
        names = list(islice(cycle(faults_for(database)), options.faults // len(databases)))
        if names:
            schedules.append((database, random.sample(names, len(names))))
    # A failover takes ten seconds, so a standby gets only the kills that could make it do something twice.
    after = [name for name in CONNECTED_FAULTS if "-after-" in name]
    for database, names in (("sqlite", list(CONNECTED_FAULTS)), ("postgresql", after)):
        schedules.append((database, random.sample(names, len(names))))
    folder = Path(tempfile.mkdtemp(prefix="svcat-chaos-"))
    print(f"The bots' logs are kept in {folder}", file=sys.stderr)
    async with postgres_server() as postgres:
        counts, failovers = await run_suite(folder, schedules, options.seed, postgres)
    tried = Counter(name for _, names in schedules for name in names)
    print(f"{tried.total()} faults, seed {options.seed}: {dict(sorted(tried.items()))}")
    for name, number in counts.items():
        print(f"{number:6}  {name}")
    if failovers:
        print(
            f"{len(failovers)} failovers: median {statistics.median(failovers):.1f} s, longest {max(failovers):.1f} s"
        )
    return int(any(counts[name] for name in VIOLATIONS) or max(failovers, default=0) >= LONGEST_FAILOVER)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
