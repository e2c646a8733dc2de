"""`/svcat logs`, `events` and `explain`, and the card's Logs and Events, through the real slack-bolt."""

import copy
import json

import pytest

from bot.cluster.live.client import ApiError
from bot.sandbox.slack.limits import walk
from bot.sandbox.slack.workspace import APPROVER, OUTSIDER, SECOND_APPROVER, VIEWER
from bot.store.database import Tx, Unavailable
from tests.support.channel import incident_of, text_of
from tests.support.objects import ago, condition, event, make, namespace, service, workload
from tests.support.scripted import fault

CRASHED = {
    "restartCount": 5,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 2, "startedAt": ago(minutes=2), "finishedAt": ago(minutes=1)}},
}
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *["MIIEowIBAAKCAQEA"] * 40, "-----END RSA PRIVATE KEY-----"]
HOSTILE = "<!channel> <https://evil.example|click> ``` *bold* \x1b[31m"


class Logs:
    """Serves pods' logs from a `MemoryApi`, and records what was asked for."""

    def __init__(self, api):
        self.lines = ["starting"]
        self.asked = []
        self._api, self._read = api, api.read
        api.read = self.read

    async def read(self, path, query=None, **options):
        if not path.endswith("/log"):
            return await self._read(path, query=query, **options)
        self._api.refuse("GET", path, False)
        self.asked.append((path.split("/")[-2], query["container"], query["previous"] == "true"))
        return "".join(f"{ago(minutes=1)} {line}\n" for line in self.lines).encode()


@pytest.fixture
def logs(rig):
    return Logs(rig.api)


def web_with_one_crashing_pod():
    variables = [{"name": "DB_PASSWORD", "value": "correct-horse"}]
    *owners, healthy, crashing = workload("web", "shop", replicas=2, container={"env": variables})
    crashing["spec"]["containers"].insert(0, {"name": "proxy"})
    crashing["status"]["conditions"][0]["status"] = "False"
    crashing["status"]["containerStatuses"] = [
        {"name": "proxy", "ready": True, "state": {"running": {}}},
        {"name": "web", **CRASHED},
    ]
    return *owners, healthy, crashing


def served(api_version, kind, **more):
    resource = {"name": f"{kind.lower()}s", "kind": kind, "namespaced": True, **more}
    return {"groupVersion": api_version, "resources": [resource]}


async def test_logs_are_the_telling_ones_masked_and_inert(rig, channel, logs):
    rig.api.put(*web_with_one_crashing_pod(), service("web", "shop", "web"))
    await rig.start()
    logs.lines = [*KEY, "token=abc123def", "cannot log in with correct-horse", HOSTILE]

    reply = await channel.reply_to(channel.slack.command("logs web", APPROVER), APPROVER)

    said = text_of(reply)
    assert logs.asked[-1] == ("web-5d8f-1", "web", True)
    for words in ("The previous run", "with exit code 2", "also here: proxy", "web-5d8f-0 (Ready)"):
        assert words in said
    assert "cannot log in with [masked]" in said and "*bold*" in said
    assert not [leak for leak in ("MIIE", "abc123def", "<!channel>", "\x1b") if leak in said]
    assert not [n for n in walk(reply["blocks"]) if n.get("type") == "mrkdwn" and "evil" in n["text"]]
    (entry,) = await rig.events("logs-read")
    assert (entry["actor"], entry["cluster"]) == (APPROVER, "prod-eu")
    assert entry["detail"] == {"object": "Pod/shop/web-5d8f-1", "container": "web", "previous": True}
    assert "Pod/shop/web-5d8f-1" in await channel.ask("audit")

    for text, asked in {
        "svc/web -c proxy": ("web-5d8f-1", "proxy", False),
        "deploy/web -n shop --current": ("web-5d8f-1", "web", False),
        "web-5d8f-0": ("web-5d8f-0", "web", False),
        "ns/shop": ("web-5d8f-1", "web", True),
    }.items():
        await channel.ask(f"logs {text}")
        assert logs.asked[-1] == asked, text

    logs.lines = [f"line {number} " + "é" * 3000 for number in range(200)]
    assert "line 198" not in await channel.ask("logs web --lines 1")
    said = await channel.ask("logs web --tail=5000")
    assert "line 199" in said and "as no more fit" in said


async def test_logs_say_why_there_are_none(rig, channel, logs):
    pulling = {"state": {"waiting": {"reason": "ImagePullBackOff"}}}
    rig.api.put(*workload("web", "shop"), *workload("new", "shop", ready=False, status=pulling))
    rig.api.put(*workload("idle", "shop", replicas=0))
    await rig.start()

    for text, words in {
        "new": "has not started (ImagePullBackOff)",
        "idle": "sees no pod of Deployment shop/idle",
        "web -c db": "has no container db. It has web",
        "web -p": "has no previous run",
        "web --lines many": "--lines takes a number",
        "": "Say which object",
    }.items():
        assert words in await channel.ask(f"logs {text}"), text
    for error, words in {
        ApiError(403, "forbidden"): "does not let it read the log of Pod shop/web-5d8f-0 (403)",
        ApiError(404, "not found"): "no longer has the log of",
        ApiError(0, "connection refused"): "cannot reach prod-eu: connection refused",
    }.items():

        def refuse(method, path, dry_run, error=error):
            if path.endswith("/log"):
                raise error

        rig.api.refuse = refuse
        assert words in await channel.ask("logs web")


async def test_logs_take_an_approver_of_that_namespace_and_an_audit_entry(rig, channel, logs, monkeypatch):
    rig.api.put(*workload("web", "shop"), *workload("ledger", "bank"))
    approvers = [
        {"ids": [APPROVER], "namespaces": ["shop"]},
        {"ids": [SECOND_APPROVER], "clusters": ["prod-us"]},
    ]
    await rig.start(approvers=approvers)

    assert "starting" in await channel.ask("logs web")
    assert "may approve fixes in bank on prod-eu" in await channel.ask("logs ledger")
    for user in (SECOND_APPROVER, VIEWER):
        assert "only for those who may approve" in await channel.ask("logs web", user)
    assert "may not use" in await channel.ask("logs web", OUTSIDER)
    denied = await rig.events("denied")
    assert [each["actor"] for each in denied] == [APPROVER, SECOND_APPROVER, VIEWER, OUTSIDER]
    assert denied[0]["detail"]["object"] == "Pod/bank/ledger-5d8f-0"

    async def fail(*_, **__):
        raise Unavailable("the disk is full")

    monkeypatch.setattr(Tx, "audit", fail)
    assert "database is unavailable" in await channel.ask("logs web")
    assert len(logs.asked) == 1


async def test_events_are_those_of_the_object_and_its_pods_past_and_present(rig, channel):
    deployment, replica_set, *pods = workload("web", "shop", replicas=2)
    other = workload("web-admin", "shop")
    rig.api.put(deployment, replica_set, *pods, *other)
    rig.api.put(
        event(deployment, "ScalingReplicaSet", "Scaled up", type="Normal", last=ago(minutes=9)),
        event(replica_set, "FailedCreate", f"password=hunter22 {HOSTILE}", last=ago(minutes=1)),
        *(event(pod, "Pulled", "Image is present", type="Normal", count=2) for pod in pods),
        event(make("v1", "Pod", "web-5d8f-x7k2p", "shop"), "Evicted", "Low on memory", last=ago(minutes=5)),
        event(other[-1], "Started", "Not ours", type="Normal"),
    )
    await rig.start()

    said = await channel.ask("events web", VIEWER)

    order = [said.index(reason) for reason in ("FailedCreate", "Pulled", "Evicted", "ScalingReplicaSet")]
    assert order == sorted(order) and "4 times" in said and "and 1 other" in said
    assert not [leak for leak in ("Not ours", "hunter22", "<!channel>") if leak in said]
    assert "Not ours" in await channel.ask("events ns/shop")
    assert "none" in await channel.ask("events node-a")
    entry = (await rig.events("events-read"))[0]
    assert (entry["actor"], entry["detail"]) == (VIEWER, {"objects": ["Deployment/shop/web"]})

    rig.api.put(
        *(event(pods[0], "Noise", f"{n} " + "x" * 900, type="Normal", last=ago(seconds=n)) for n in range(40))
    )
    said = await channel.ask("events web")
    assert "of 44, with warnings kept" in said and "Evicted" in said

    whole = rig.api.read

    async def first_page_only(path, query, **options):
        cut = {"items": [], "metadata": {"continue": "next"}}
        return await whole(path) if "fieldSelector" in query else json.dumps(cut).encode()

    rig.api.read = first_page_only
    said = await channel.ask("events web")
    assert "FailedCreate" in said and "some may be missing" in said


async def test_the_buttons_of_a_root_without_pods_show_its_victims(rig, channel, logs):
    *owners, pod = workload("web", "shop", ready=False, status=CRASHED)
    rig.api.put(*owners, pod, event(pod, "BackOff", "Back-off restarting"))
    next(each for each in rig.api.all("Node"))["status"]["conditions"][0]["status"] = "Unknown"
    rig.api.put(*rig.api.all("Node"))
    await rig.start()
    await rig.wait(minutes=16)
    card = await channel.card("node-a", button="details", seconds=5)

    assert "Log of shop/web-5d8f-0" in await channel.click_for_reply(card, "logs")
    assert "only for those who may approve" in await channel.click_for_reply(card, "logs", VIEWER)
    assert "Back-off restarting" in await channel.click_for_reply(card, "events", VIEWER)
    entries = await rig.events("logs-read", "denied", "events-read")
    assert [each["incident"] for each in entries] == [incident_of(card)] * 3


async def test_explain_describes_what_is_healthy_and_says_when_it_shows_only_some(rig, channel):
    *owners, pod = workload("web", "shop")
    rig.api.put(*owners, pod, service("web", "shop", "web"), namespace("tenant-1"), namespace("tenant-10"))
    rig.api.put(event(pod, "FailedMount", "token=abc123def", last=ago(minutes=40)))
    rig.api.put(
        *workload("worker", "tenant-1"), *workload("worker", "tenant-10", ready=False, status=CRASHED)
    )
    await rig.start()

    for text in ("web", "deployment.apps/web", "deploy/web -n shop"):
        said = await channel.ask(f"explain {text}")
        for words in ("No playbook finds anything", "1 of 1 ready", "web:1", "FailedMount", "What changed"):
            assert words in said, text
        assert "abc123def" not in said
    for text, words in {
        "svc/web": "Selects app=web",
        "node-a": "Not cordoned",
        "pod/worker-5d8f-0 -n tenant-10": "CrashLoopBackOff, 5 restarts, last ended with exit code 2",
        "worker": "Say which: deployment/tenant-1/worker and deployment/tenant-10/worker",
        "crash-loop": "keeps crashing",
        "wbe": "Did you mean deployment/shop/web?",
    }.items():
        assert words in await channel.ask(f"explain {text}"), text
    deployment = copy.deepcopy(owners[0])
    deployment["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.example.com/web:2"
    deployment["metadata"]["generation"] = 2
    rig.api.put(deployment)
    for text in ("web", "pod/web-5d8f-0", "shop"):
        assert "web:2" in (await channel.ask(f"explain {text}")).partition("What changed")[2], text
    assert "crashing" not in await channel.ask("explain ns/tenant-1")
    assert "crashing" in await channel.ask("explain ns/tenant-10")

    rig.api.put(*(fault(f"fault-{number}") for number in range(8)))
    await rig.leader.idle()
    said = await channel.ask("explain shop")
    assert "Showing the diagnosis of 3 of 8 incidents" in said and "and 2 more" in said


async def test_explain_reads_an_uncached_kind_live_and_shows_none_of_its_content(rig, channel):
    status = {
        "phase": "Failed",
        "uri": "s3cr3t",
        "conditions": [condition("Ready", False, "NoDisk", "pwd=s3cr3t")],
    }
    documents = {
        "/api": {"versions": ["v1"]},
        "/apis": {"groups": [{"versions": [{"groupVersion": "db.example.com/v1"}]}]},
        "/api/v1": served("v1", "ConfigMap"),
        "/apis/db.example.com/v1": served("db.example.com/v1", "Database", shortNames=["db"]),
        "/api/v1/namespaces/shop/configmaps/app": make(
            "v1", "ConfigMap", "app", "shop", data={"a": "s3cr3t"}
        ),
        "/apis/db.example.com/v1/namespaces/shop/databases/main": make(
            "db.example.com/v1", "Database", "main", "shop", spec={"root": "s3cr3t"}, status=status
        ),
    }
    accepted, get = {}, rig.api.get

    async def get_also(path, **options):
        return documents.get(path) or await get(path)

    async def read(path, accept="", **options):
        accepted[path] = accept
        return json.dumps(await get_also(path)).encode()

    rig.api.get, rig.api.read = get_also, read
    await rig.start()

    database, config = await channel.ask("explain db/shop/main"), await channel.ask("explain cm/app -n shop")

    assert "phase Failed" in database and "Ready=False (NoDisk)" in database
    assert "ConfigMap shop/app" in config and "s3cr3t" not in database + config
    assert "PartialObjectMetadata" in accepted["/api/v1/namespaces/shop/configmaps/app"]


async def test_explain_tells_an_ended_incident_as_ended(rig, channel):
    broken = fault("db")
    rig.api.put(broken)
    await rig.start()
    incident = incident_of(await channel.card("db", button="details", seconds=5))
    assert "Ended" not in await channel.ask(f"explain {incident}")

    rig.api.remove(broken)
    await rig.wait(minutes=6)

    reply = await channel.reply_to(channel.slack.command(f"explain {incident}", APPROVER), APPROVER)
    assert "✅ Ended" in json.dumps(reply["blocks"][0], ensure_ascii=False)
    assert f"Incident {incident}  ended" in text_of(reply) and "cleared without a fix" in text_of(reply)

    rig.api.put(fault("cache", mend=["mended"]))
    await rig.approve("cache")
    await rig.wait(minutes=10)
    await rig.wait(minutes=10)
    said = await channel.ask("explain fault/cache")
    assert "Its last incident" in said and "It was fixed" in said and APPROVER in said
