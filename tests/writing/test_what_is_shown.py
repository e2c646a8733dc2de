"""Real playbooks' findings and plans, as the terminal and Slack show them."""

import json
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from bot.cli.rendering import markdown
from bot.diagnosis.equivalents import by_hand, in_context
from bot.model.diffs import plan_lines
from bot.settings.schema import Settings
from bot.slack.details import details_blocks
from tests.playbooks.test_workloads_rollouts import NEW, NO_TAG, OLD, rollout
from tests.support.diagnosing import diagnose
from tests.support.histories import history_of
from tests.support.objects import ago, event, workload

COMMAND = ["mysqladmin", "ping", "-phunter2"]


def killed_by_an_exec_probe(failure):
    last = {"exitCode": 137, "reason": "Error", "startedAt": ago(seconds=150), "finishedAt": ago(seconds=120)}
    status = {
        "restartCount": 6,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": last},
    }
    probe = {"livenessProbe": {"exec": {"command": COMMAND}}}
    objects = workload("db", "shop", ready=False, container=probe, status=status)
    killing = "Container db failed liveness probe, will be restarted"
    return diagnose(
        objects,
        event(objects[-1], "Unhealthy", f"Liveness probe failed: {failure}", container="db", count=18),
        event(objects[-1], "Killing", killing, type="Normal", container="db", count=6),
    )


def details(history, **settings):
    return json.dumps(details_blocks(history, Settings(slack={"channel": "C1"}, **settings)))


def story_with(plan):
    history = history_of("text")
    (offer,) = history.offers
    return replace(history, offers=[changed(offer, proposals=(changed(offer.proposals[0], plan=plan),))])


@pytest.mark.parametrize(
    ("failure", "fix"),
    [
        ("mysqladmin: connect to server failed: connection refused", "add-startup-probe"),
        (f'command timed out: "{" ".join(COMMAND)}" timed out after 1s', "bump-probe"),
    ],
)
def test_a_password_in_an_exec_probe_is_shown_nowhere(failure, fix):
    result = killed_by_an_exec_probe(failure)
    (plan,) = [each for each in result.plans if each.fix == fix]

    for shown in (result.text, markdown(result.report), str(plan_lines([plan])), details(story_with(plan))):
        assert "Probe" in shown and "hunter2" not in shown


def test_commands_name_the_clusters_context():
    result = killed_by_an_exec_probe("command timed out")
    history = story_with(next(plan for plan in result.plans if plan.fix == "bump-probe"))
    history = replace(history, incident=changed(history.incident, tree=result.report.incidents[0]))

    for clusters, context in (([{"name": "prod", "context": "eu"}], "eu"), ([{"name": "prod"}], "prod")):
        shown = details(history, clusters=clusters)
        assert (
            shown.count("kubectl ") - shown.count("makes kubectl") == shown.count(f"--context {context}") > 1
        )
    live = replace(result.report, context="eu")
    assert all(each.endswith("--context eu") for each in live.as_json()["incidents"][0]["commands"])
    assert "--context eu" in markdown(live)
    assert "--context" not in result.text


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("oc get co dns", "oc get co dns --context 'my eu'"),
        ("kubectl exec a -- ls", "kubectl --context 'my eu' exec a -- ls"),
        ("kubectl get a | kubectl b", "kubectl --context 'my eu' get a | kubectl --context 'my eu' b"),
        ("kubectl get a --context us", "kubectl get a --context us"),
        ("dig example.com", "dig example.com"),
    ],
)
def test_a_users_own_commands_get_it_too(command, shown):
    assert in_context(command, "my eu") == shown


@pytest.mark.parametrize("text", ["x" * 10_000, "<!here>"])
def test_a_command_that_slack_would_cut_or_alter_is_not_shown(text):
    assert "kubectl patch" in details(history_of("text"))
    assert "kubectl patch" not in details(history_of(text))


def test_a_rollback_of_arguments_withholds_them_and_names_its_revision():
    result = diagnose(rollout(NO_TAG, NEW | {"args": ["hunter3"]}, OLD | {"args": ["hunter2"]}))
    (plan,) = result.plans

    assert "hunter" not in result.text + details(story_with(plan))
    assert "containers[web].args: " in result.text
    assert by_hand(plan, "eu").commands == (
        "kubectl rollout undo deployments.apps web -n shop --to-revision=1 --context eu",
    )
