"""A write counts only if the server's answer holds it. A real mutating webhook has its say."""

import base64
import json

import pytest
from aiohttp import web

from bot.model.pointers import value_at
from bot.remediation.executor import rehearse
from bot.remediation.journal import Stopped
from bot.remediation.patches import Diverged
from bot.sandbox.admin import manifest
from bot.sandbox.processes import listen, until
from tests.support.executing import CONTAINER, MEMORY, patch_of, plan_of, step_on, workload
from tests.support.scenarios import unique

FIRST = "/spec/template/spec/containers/0"
PASSWORD = "hunter2secret"
CHECK = {"exec": {"command": ["mysqladmin", "ping", f"-p{PASSWORD}"]}}


class Webhook:
    """`answer(request)` gives a JSON patch, or the words of a refusal."""

    def __init__(self):
        self.called, self.answer = False, lambda request: []

    async def handle(self, request):
        review, self.called = await request.json(), True
        answer = self.answer(review["request"])
        response = {"uid": review["request"]["uid"], "allowed": not isinstance(answer, str)}
        if isinstance(answer, str):
            response["status"] = {"message": answer}
        elif answer:
            response |= {
                "patchType": "JSONPatch",
                "patch": base64.b64encode(json.dumps(answer).encode()).decode(),
            }
        return web.json_response(
            {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}
        )

    def restores(self, *, dry_runs_too=True):
        def old_container(request):
            if request["dryRun"] and not dry_runs_too:
                return []
            return [{"op": "replace", "path": FIRST, "value": value_at(request["oldObject"], FIRST)}]

        self.answer = old_container


@pytest.fixture
async def target(stage):
    obj = workload(unique("web"), livenessProbe={**CHECK, "timeoutSeconds": 5}, args=["--fast"], stdin=True)
    obj["metadata"]["labels"] = {"admitted-by": obj["metadata"]["name"]}
    return await stage.create(obj)


@pytest.fixture
async def webhook(stage, plane, target):
    served, app = Webhook(), web.Application()
    app.router.add_post("/", served.handle)
    server, port = await listen(app, tls=plane.certificate.server_context())
    authority = base64.b64encode(plane.certificate.cert.read_bytes()).decode()
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"]}
    hook = {
        "name": "sizes.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{port}/", "caBundle": authority},
        "rules": [{**rule, "operations": ["CREATE", "UPDATE"]}],
        "objectSelector": {"matchLabels": target["metadata"]["labels"]},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    await stage.create(manifest("MutatingWebhookConfiguration", unique("sizes"), webhooks=[hook]))

    async def in_force():
        await stage.admin.patch(target, {})
        return served.called

    await until(in_force, "the webhook to be called")
    yield served
    await server.cleanup()


def without(obj, key):
    template = json.loads(json.dumps(obj["spec"]["template"]))
    del template["spec"]["containers"][0][key]
    return template


async def test_a_dry_run_fails_when_admission_cancels_the_patch(target, webhook, hands):
    webhook.restores()
    for values in (
        {MEMORY: "512Mi"},
        {f"{CONTAINER}/startupProbe": CHECK},
        {f"{CONTAINER}/args": None},
        {f"{CONTAINER}/stdin": False},
        {f"{CONTAINER}/livenessProbe/timeoutSeconds": None},
        {"/spec/template": without(target, "args")},
        {
            "/spec/template": without(target, "livenessProbe")
            | {"metadata": {"labels": {**target["spec"]["selector"]["matchLabels"], "a": "b"}}}
        },
    ):
        with pytest.raises(Diverged, match="does not keep the change"):
            await rehearse(hands.client, plan_of(patch_of(target, values)))


async def test_defaults_canonical_forms_and_additions_are_no_cancellation(target, webhook, hands, admin):
    webhook.answer = lambda request: [{"op": "add", "path": f"{FIRST}/workingDir", "value": "/injected"}]
    for values in (
        {MEMORY: "1024Mi", f"{CONTAINER}/resources/limits/cpu": 0.5},
        {f"{CONTAINER}/startupProbe": {**CHECK, "initialDelaySeconds": 0}},
        {f"{CONTAINER}/livenessProbe/timeoutSeconds": None},
        {f"{CONTAINER}/livenessProbe": {"tcpSocket": {"port": 80}}},
        {f"{CONTAINER}/stdin": False, f"{CONTAINER}/args": []},
    ):
        step = patch_of(await admin.get(target), values)
        await rehearse(hands.client, plan_of(step))
        await hands.run(step)

    assert [(each.state, each.why) for each in hands.journal.outcomes] == [("done", "")] * 5


async def test_a_real_write_that_is_cancelled_is_not_done(target, webhook, hands):
    webhook.restores(dry_runs_too=False)
    step = patch_of(target, {MEMORY: "512Mi"})
    await rehearse(hands.client, plan_of(step))

    with pytest.raises(Stopped, match=r"does not keep the change to .*memory"):
        await hands.run(step)

    assert hands.last.state == "not-done"


async def test_a_write_that_is_altered_stops_the_plan_and_can_be_undone(target, webhook, hands, admin):
    webhook.answer = lambda request: [
        {"op": "add", "path": f"{FIRST}/resources/limits/memory", "value": "300Mi"}
    ]
    with pytest.raises(Stopped):
        await hands.run(patch_of(target, {MEMORY: "512Mi"}))
    assert (hands.last.state, "does not keep" in hands.last.why) == ("done", True)

    webhook.answer = lambda request: []
    await hands.run(hands.reversal())
    assert value_at(await admin.get(target), MEMORY) == "256Mi"


async def test_a_creation_is_checked_too(target, webhook, hands):
    await hands.run(step_on(target, "delete"))
    webhook.answer = lambda request: [{"op": "remove", "path": f"{FIRST}/args"}]

    with pytest.raises(Diverged, match="does not keep the change to /spec"):
        await rehearse(hands.client, plan_of(hands.reversal()))


async def test_removing_the_last_finalizer_counts_though_the_object_goes(stage, hands, admin):
    held = await stage.create(
        manifest("ConfigMap", unique("held"), "default", metadata={"finalizers": ["a.example.com/b"]})
    )
    await admin.delete(held)
    step = patch_of(held, {"/metadata/finalizers": None}, irreversible="clean-up is skipped")

    await rehearse(hands.client, plan_of(step))
    await hands.run(step)

    assert (hands.last.state, await admin.get(held)) == ("done", None)


async def test_a_refusal_that_quotes_the_object_gives_no_password_away(target, webhook, hands):
    webhook.answer = lambda request: (
        f"no client may run in a probe, as in {' '.join(CHECK['exec']['command'])}"
    )

    with pytest.raises(Stopped, match="no client may run in a probe") as stopped:
        await hands.run(patch_of(target, {MEMORY: "512Mi"}))

    assert PASSWORD not in f"{stopped.value} {hands.last.why}"


async def test_nor_does_the_servers_own_refusal(stage, hands):
    main = {"name": "web", "image": "web:1", "args": [PASSWORD], "env": [{"name": "A", "value": PASSWORD}]}
    spec = {"suspend": True, "template": {"spec": {"containers": [main], "restartPolicy": "Never"}}}
    job = await stage.create(manifest("Job", unique("job"), "default", spec=spec))

    for field, reason in (("image", "field is immutable"), ("tty", "cannot unmarshal string")):
        with pytest.raises(Stopped, match=reason) as stopped:
            await hands.run(patch_of(job, {f"{CONTAINER}/{field}": "web:2"}))
        assert PASSWORD[:6] not in f"{stopped.value} {hands.last.why}"
