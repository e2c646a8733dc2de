"""The real API server and controllers decide whether the guards foresaw what becomes of new pods."""

import asyncio
from datetime import UTC, datetime

from bot.clock import Clock
from bot.diagnosis.fresh import FreshState, rediagnose
from bot.model.findings import Origin
from bot.model.kinds import STATEFUL_SET
from bot.model.tuning import Tuning
from bot.remediation.executor import Executor
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.stage import container
from tests.support.diagnosing import library
from tests.support.executing import RememberingJournal
from tests.support.proposing import ORIGIN, careless_library
from tests.support.replacing import DOUBLED, PATCHES, RECREATE, SIZED, patching
from tests.support.scenarios import unique

LIMITS = {
    "room": ("ResourceQuota", {"hard": {"limits.memory": "768Mi"}}, {}),
    "no-surge": ("ResourceQuota", {"hard": {"limits.memory": "767Mi"}}, {}),
    "freed": ("ResourceQuota", {"hard": {"limits.memory": "512Mi"}}, RECREATE),
    "too-small": ("ResourceQuota", {"hard": {"limits.memory": "511Mi"}}, RECREATE),
    "ratio-4": (
        "LimitRange",
        {"limits": [{"type": "Container", "maxLimitRequestRatio": {"memory": "4"}}]},
        {},
    ),
    "ratio-3": (
        "LimitRange",
        {"limits": [{"type": "Container", "maxLimitRequestRatio": {"memory": "3"}}]},
        {},
    ),
}


async def plans_now(plane, playbooks, origin):
    state = FreshState(plane.client, playbooks)
    findings, _ = await rediagnose(state, playbooks, Tuning(), [origin], datetime.now(UTC))
    return [plan for finding in findings for plan in finding.plans]


def serving(kind, name, namespace, main, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [main]}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return manifest(kind, name, namespace, spec=spec)


async def foreseen_and_seen(plane, stage, kind, limits, strategy):
    namespace = unique("limited")
    await stage.namespace(namespace)
    main = container("web", resources=SIZED)
    deployment = await stage.create(serving("Deployment", "web", namespace, main, **strategy))
    await stage.rolled_out(deployment)
    limit = await stage.create(manifest(kind, "limit", namespace, spec=limits))

    async def counted():
        return kind == "LimitRange" or (await stage.admin.get(limit))["status"].get("used")

    await until(counted, "the quota to be counted")
    foreseen = await plans_now(
        plane, careless_library(patching(DOUBLED, namespace=namespace), PATCHES), ORIGIN
    )
    raised = container("web", resources={**SIZED, "limits": {"memory": DOUBLED.after}})
    await stage.admin.patch(deployment, {"spec": {"template": {"spec": {"containers": [raised]}}}})

    async def outcome():
        limits = [pod["spec"]["containers"][0]["resources"]["limits"] for pod in await stage.pods(deployment)]
        if {"memory": DOUBLED.after} in limits:
            return "admitted"
        # Recreate is also refused for the moment in which the quota still counts the old pod.
        events = await stage.admin.all("Event", namespace, fieldSelector="reason=FailedCreate")
        return (
            any(not strategy or "used: limits.memory=0," in each["message"] for each in events) and "refused"
        )

    return "admitted" if foreseen else "refused", await until(outcome, "the new pod's fate")


async def test_a_plan_is_offered_exactly_where_the_api_server_admits_its_pod(plane, stage):
    results = await asyncio.gather(*(foreseen_and_seen(plane, stage, *each) for each in LIMITS.values()))
    foreseen, seen = zip(*results, strict=True)
    assert foreseen == seen == ("admitted", "refused") * 3


async def test_a_memory_raise_reaches_every_pod_of_a_stateful_set_that_loops(plane, stage):
    name = unique("db")
    await stage.namespace("shop")
    main = container("web", behaviour={"MEMORY": 300}, resources=SIZED)
    # As many charts write it: the API server then leaves `rollingUpdate` out.
    spec = {"replicas": 2, "podManagementPolicy": "Parallel", "updateStrategy": {"type": "RollingUpdate"}}
    stateful_set = await stage.create(serving("StatefulSet", name, "shop", main, **spec))

    async def plan_for_both():
        plans = await plans_now(plane, library(), Origin("restarts", STATEFUL_SET.ref(name, "shop")))
        return next((plan for plan in plans if len(plan.steps) == 3), None)

    plan = await until(plan_for_both, "both pods to loop")
    await Executor(plane.client, RememberingJournal(), Clock()).run(0, plan)

    await stage.rolled_out(stateful_set)
    limits = [pod["spec"]["containers"][0]["resources"]["limits"] for pod in await stage.pods(stateful_set)]
    assert limits == [{"memory": "512Mi"}] * 2
