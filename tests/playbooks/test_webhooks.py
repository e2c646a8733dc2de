import pytest

from bot.model.kinds import STATEFUL_SET
from bot.model.plans import Change
from playbooks.common.backends_calls import failed_webhooks
from tests.support.diagnosing import diagnose
from tests.support.extensions import (
    backend,
    bystander,
    call_failed,
    converted,
    hook,
    stuck,
    undeletable,
    webhooks,
)
from tests.support.objects import ago, event, make

ROOT = "webhook-unreachable ValidatingWebhookConfiguration/gate"


def refused(error, **more):
    return event(make("v1", "ConfigMap", "caller", "web"), "SyncFailed", error, count=9, **more)


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ('failed calling admission webhook "a.acme.io": Post https://a.b.svc:443/: EOF', ["a.acme.io"]),
        (r"err=\"failed calling webhook \"a.acme.io\"; no further details available\"", ["a.acme.io"]),
        ("conversion webhook for acme.io/v1, Kind=Shard failed: EOF", ["Shard.acme.io"]),
        (
            "conversion webhook for &{map[apiVersion:acme.io/v1 kind:Shard metadata:map[]]} failed",
            ["Shard.acme.io"],
        ),
        ('admission webhook "a.acme.io" denied the request: no', []),
    ],
)
def test_failed_calls_are_read_in_every_format(message, names):
    assert failed_webhooks(message) == names


def test_only_the_dead_entries_of_a_configuration_are_removed():
    dead, living = hook(), hook("other.acme.io", "tools/linter", timeoutSeconds=3)
    (plan,) = diagnose(webhooks(dead, living), backend("linter", "tools")).plans
    assert plan.steps[0].changes == (Change("/webhooks", [dead, living], [living]),)
    assert plan.undoable


def test_removal_needs_sight_of_every_workload_kind():
    assert diagnose(webhooks(hook()), live=True).steps == ["delete ValidatingWebhookConfiguration/gate"]
    assert diagnose(webhooks(hook()), live=True, blind=[STATEFUL_SET]).steps == []


def test_a_dump_without_services_says_nothing_unless_a_caller_does():
    assert diagnose(webhooks(hook())).findings == []
    result = diagnose(webhooks(hook()), refused(call_failed('service "gate" not found')))
    assert (result.alerts, result.steps) == ([ROOT], [])


def test_everything_behind_one_service_is_one_incident_under_what_callers_name():
    mutating = webhooks(hook("set.acme.io"), kind="Mutating")
    namespace = stuck("web", undeletable(call_failed('service "gate" not found', "set.acme.io")))
    result = diagnose(webhooks(hook()), mutating, converted("v1", "v2"), namespace, bystander())
    assert result.alerts == ["webhook-unreachable MutatingWebhookConfiguration/gate"]
    assert len(result.steps) == 2


def test_a_namesake_of_another_install_is_not_accused():
    failure = refused(call_failed("context deadline exceeded", host="gate.staging"))
    assert diagnose(webhooks(hook()), backend("gate", "policy"), failure).findings == []


@pytest.mark.parametrize(
    "failure",
    [
        refused(call_failed('no endpoints available for service "gate"')),
        refused(call_failed("context deadline exceeded"), last=ago(minutes=40)),
    ],
)
def test_errors_from_before_a_recovery_are_no_outage(failure):
    assert diagnose(webhooks(hook()), backend("gate", "policy"), failure).findings == []


def test_a_timeout_is_blamed_on_the_network_and_nothing_is_removed():
    result = diagnose(
        webhooks(hook()), backend("gate", "policy"), refused(call_failed("context deadline exceeded"))
    )
    assert "firewall" in result.only("webhook-unreachable").advice
    assert result.steps == []


def test_a_fresh_install_is_given_time():
    assert diagnose(webhooks(hook(), creationTimestamp=ago(seconds=40)), bystander()).alerts == []


def test_a_webhook_that_stops_pods_is_critical():
    result = diagnose(webhooks(hook(group="", resources=["pods"])), bystander())
    assert result.only("webhook-unreachable").severity == "critical"


def test_a_webhook_that_no_namespace_selects_is_only_info():
    unused = hook(namespaceSelector={"matchLabels": {"inject": "yes"}})
    assert diagnose(webhooks(unused), live=True).only("webhook-unreachable").severity == "info"


def test_a_webhook_called_by_url_is_never_removed():
    remote = {**hook(), "clientConfig": {"url": "https://gate.example.com/check"}}
    result = diagnose(webhooks(remote), refused(call_failed("EOF")), live=True)
    assert (result.alerts, result.steps) == ([ROOT], [])


def test_leftovers_of_one_emptied_namespace_are_one_incident():
    leftovers = [webhooks(hook()), webhooks(hook("fill.acme.io", "policy/defaults"), name="other")]
    found = diagnose(leftovers, bystander())
    assert found.alerts == [ROOT]
    assert len(found.steps) == 2


def test_scaffolded_names_in_a_shared_namespace_may_belong_together():
    configuration = webhooks(hook(target="kube-system/webhook-service"))
    assert diagnose(configuration, bystander()).steps
    assert diagnose(configuration, bystander(), backend("controller-manager", "kube-system")).steps == []
