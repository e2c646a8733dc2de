"""A real Alertmanager on loopback, from Debian's package in the cache, and a leader that polls it."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

from bot import outbound
from bot.sandbox.node.debian import unpack
from bot.sandbox.processes import free_port, kill, spawn, until
from bot.sandbox.programs import cached
from bot.settings.alertmanager import Alertmanager
from tests.support.in_process import InProcessLeader
from tests.support.objects import ago

_PROGRAM = "usr/bin/prometheus-alertmanager"
_CONFIG = """
route: {receiver: nobody}
receivers: [{name: nobody}]
inhibit_rules: [{source_matchers: [alertname=InfoInhibitor], target_matchers: [severity=info]}]
"""


async def _install(packages, prefix):
    await unpack(packages, prefix)
    # Debian's build needs its templates at a fixed path. One of the same length leads into the cache instead.
    program = prefix / _PROGRAM
    fixed, relative = b"/usr/share/prometheus/alertmanager", b"usr//share/prometheus/alertmanager"
    program.write_bytes(program.read_bytes().replace(fixed, relative))


async def install():
    return await cached(("prometheus-alertmanager",), _install)


def alert(name, since=None, annotations=None, **labels):
    labels = {"alertname": name, "severity": "warning", **labels}
    return {"labels": labels, "annotations": annotations or {}, "startsAt": since or ago(minutes=1)}


def _from_now(**duration):
    return (datetime.now(UTC) + timedelta(**duration)).isoformat()


class RealAlertmanager:
    def __init__(self, folder):
        self._folder = folder
        self._address = f"127.0.0.1:{free_port()}"
        self._process = None
        self.url = f"http://{self._address}"

    async def start(self):
        prefix = await install()
        (self._folder / "alertmanager.yml").write_text(_CONFIG)
        self._process = await spawn(
            prefix / _PROGRAM,
            f"--config.file={self._folder}/alertmanager.yml",
            f"--storage.path={self._folder}/alertmanager",
            f"--web.listen-address={self._address}",
            "--cluster.listen-address=",
            log=self._folder / "alertmanager.log",
            cwd=prefix,
            env={},
        )
        await until(self._is_ready, "Alertmanager to start", 20, every=0.02)

    async def stop(self):
        if self._process:
            await kill(self._process)

    async def fire(self, *alerts):
        await self._post("alerts", [each | {"endsAt": _from_now(hours=1)} for each in alerts])

    async def resolve(self, *alerts):
        await self._post("alerts", [each | {"endsAt": _from_now(milliseconds=-1)} for each in alerts])

    async def silence(self, name):
        matchers = [{"name": "alertname", "value": name, "isRegex": False}]
        times = {"startsAt": _from_now(), "endsAt": _from_now(hours=1)}
        await self._post("silences", {"matchers": matchers, "createdBy": "test", "comment": "-", **times})

    async def end_silences(self):
        for silence in json.loads((await outbound.request("GET", f"{self.url}/api/v2/silences")).body):
            assert (await outbound.request("DELETE", f"{self.url}/api/v2/silence/{silence['id']}")).ok

    async def _post(self, path, body):
        answer = await outbound.request("POST", f"{self.url}/api/v2/{path}", json=body)
        assert answer.ok, answer.body

    async def _is_ready(self):
        try:
            return (await outbound.request("GET", f"{self.url}/-/ready")).ok
        except outbound.OutboundError:
            return False


class PollingLeader(InProcessLeader):
    def __init__(self, folder, slack, /, alertmanager, **settings):
        super().__init__(folder, slack, **settings)
        self.monitor = self.monitors["prod-eu"]
        self.monitor.poll_alerts(Alertmanager(**alertmanager))

    async def open(self):
        # With no group wait, a card would race the first poll, and an alert that worsens it would be news.
        poller, polled = self.monitor.alerts.poller, asyncio.Event()
        with poller.polled.including(polled.set):
            polling = asyncio.create_task(poller.run())
            await polled.wait()
        await super().open()
        self._tasks.append(polling)

    async def poll(self, times=1):
        for _ in range(times):
            await self.skip(seconds=31)
