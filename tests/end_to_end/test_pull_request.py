"""From a fault to a merged pull request to "Fixed". No Argo CD runs here, so the test applies the merge."""

import json
from pathlib import Path

import yaml

from bot.sandbox.admin import manifest
from bot.sandbox.slack.workspace import APPROVER
from tests.support.channel import incident_of, text_of
from tests.support.scenarios import hungry, main_container
from tests.support.under_git import FILE, application
from tests.support.versions import needs_terminal_fix


async def install_applications(stage):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "argoproj.io",
        "scope": "Namespaced",
        "names": {"kind": "Application", "plural": "applications"},
        "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
    }
    definition = await stage.create(
        manifest("CustomResourceDefinition", "applications.argoproj.io", spec=spec)
    )
    await stage.has_condition(definition, "Established")


@needs_terminal_fix
async def test_a_fix_goes_through_gitea_and_is_verified_in_the_cluster(
    stage, channel, make_bot, gitea, tmp_path
):
    deployment = await hungry(stage)
    name = deployment["metadata"]["name"]
    written = manifest("Deployment", name, "shop", spec=deployment["spec"])
    text = "# Owned by the search team.\n" + yaml.safe_dump(written)
    repository, entry = await gitea.repository({FILE: text}), await gitea.entry(tmp_path)
    await install_applications(stage)
    await stage.namespace("argocd")
    managing = application(repository.url, name=name)
    await stage.create({**managing, "metadata": {"name": "shop", "namespace": "argocd"}})
    tracking = {"argocd.argoproj.io/tracking-id": f"shop:apps/Deployment:shop/{name}"}
    await stage.admin.patch(deployment, {"metadata": {"annotations": tracking}})
    tracked = (await repository.branches())["main"]
    bot = make_bot(repositories=[entry], cli_approvers=["svcat-bot"])
    await bot.start()

    card = await channel.card(name, FILE, "memory: 512Mi", button="approve")
    offered = text_of(card)
    ran = await bot.cli("fix", incident_of(card), "--yes")
    assert (ran.status, "/pulls/1" in ran.out) == (0, True), ran
    await channel.click(card, "undo")
    await channel.shows(card, "Undone")
    await channel.click(card, "approve")
    await channel.shows(card, "Waiting for review")

    undone, pull = await repository.pulls()
    assert (undone["state"], pull["state"]) == ("closed", "open")
    assert all(words in pull["body"] for words in ("oom-killed", APPROVER))
    assert (await repository.branches())["main"] == tracked
    await repository.merge(2)
    await channel.shows(card, "waiting for it to reach the cluster")
    assert (await main_container(stage, deployment))["resources"]["limits"]["memory"] == "256Mi"

    merged = (await repository.content(FILE)).decode()
    assert merged == text.replace("256Mi", "512Mi")
    await stage.admin.patch(deployment, yaml.safe_load(merged))

    await channel.shows(card, "✅ Fixed", 90)
    await bot.assert_fixed_on_record()
    everything = json.dumps(
        [offered, ran.out, ran.err, bot.output(), channel.workspace.messages, await bot.audit(), pull]
    )
    assert Path(entry["token_file"]).read_text() not in everything
