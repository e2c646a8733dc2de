"""`kubectl svcat` with the real `view` role in one namespace."""

import asyncio
import json
import os
import shutil
import sys
from datetime import UTC, datetime, timedelta

from bot.cli.kubectl_plugin import arguments_for
from bot.sandbox import faults
from bot.sandbox.admin import stamp
from bot.sandbox.processes import until
from bot.sandbox.stage import container
from tests.support.command_line import in_process
from tests.support.tenancy import tenants_kubeconfig

HOME = "tenant-shop"
FAULTS = {
    ("crash-loop", "crashes"),
    ("image-pull", "unpulled"),
    ("oom-killed", "greedy"),
    ("unschedulable", "homeless"),
    ("workload-unavailable", "unready"),
    ("service-selector-mismatch", "storefront"),
}


async def stage_faults(stage):
    small = {"limits": {"memory": "32Mi"}}
    await stage.deployment(HOME, container("crashes", behaviour={"EXIT": 1}))
    await stage.deployment(HOME, container("unpulled", image="registry.example.com/app:1-missing"))
    await stage.deployment(HOME, container("greedy", behaviour={"MEMORY": 64}, resources=small))
    await stage.deployment(HOME, container("homeless"), nodeSelector={"disk": "none"})
    await stage.deployment(
        HOME, container("unready", behaviour={"UNREADY": 0}, readinessProbe=faults.http_probe())
    )
    await faults.service_misses_its_pods(stage, HOME)


async def test_a_tenant_waits_for_a_rollout_and_is_told_every_ordinary_fault(stage, tmp_path):
    plugin = tmp_path / "kubectl-svcat"
    plugin.write_text(f"#!{sys.executable}\nfrom bot.cli.kubectl_plugin import main\nmain()\n")
    plugin.chmod(0o700)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    program = ("kubectl", "svcat") if shutil.which("kubectl") else (plugin,)
    flags = ["--kubeconfig", str(await tenants_kubeconfig(stage, HOME)), "-o=json"]
    command = (*program, *flags)
    await stage_faults(stage)
    web = await stage.deployment(HOME, container("web"), nodeSelector={"disk": "none"})

    pipe = asyncio.subprocess.PIPE
    waiting = await asyncio.create_subprocess_exec(
        *command, "-n", HOME, "--for", "deploy/web", "--wait", "3m", stdout=pipe, stderr=pipe, env=environment
    )
    try:
        assert b"Waiting: Deployment tenant-shop/web" in await waiting.stderr.readline()
    finally:
        await stage.admin.patch(web, {"spec": {"template": {"spec": {"nodeSelector": None}}}})
        out, err = await waiting.communicate()
    assert (waiting.returncode, json.loads(out)["cluster"]) == (0, "sandbox"), err

    async def all_are_told():
        later = stamp(datetime.now(UTC) + timedelta(minutes=20))
        ran = await in_process(*arguments_for([*flags, "--now", later]))
        incidents = json.loads(ran.out)["incidents"]
        found = {(each["code"], each["subject"]["name"]) for each in incidents}
        return (ran, incidents) if found >= FAULTS else None

    ran, incidents = await until(all_are_told, "every fault to be diagnosed", 90, every=2)
    assert (ran.status, f"the context's namespace {HOME} only" in ran.err) == (1, True)
    assert not [fix for each in incidents for fix in each["fixes"] if fix["id"] != "raise-memory-limit"]

    refused = await in_process(*arguments_for([*flags, "-A"]))
    assert (refused.status, refused.out, "may not list pods" in refused.err) == (2, "", True)
