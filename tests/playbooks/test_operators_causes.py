import pytest

from tests.playbooks.test_operators import ROUTE_FAILS, degraded, down, operator
from tests.support.diagnosing import diagnose
from tests.support.extensions import api_service, bystander, call_failed, converted, hook, webhooks
from tests.support.objects import condition, make, node


@pytest.mark.parametrize(("domain", "alerts"), [("example.com", 1), ("example.org", 2)])
def test_operators_that_cannot_reach_one_wildcard_domain_are_one_incident(domain, alerts):
    login = operator("authentication", down(f'Get "https://oauth-openshift.apps.{domain}/healthz": EOF'))
    assert len(diagnose(login, operator("console", down(ROUTE_FAILS))).alerts) == alerts


def test_unavailable_operator_falls_under_the_api_that_its_operand_serves():
    api = api_service("openshift-operator-lifecycle-manager/packageserver-service", "FailedDiscoveryCheck")
    victim = operator("operator-lifecycle-manager-packageserver", down("install timeout"))
    assert diagnose(api, victim).alerts == ["apiservice-unavailable APIService/v1alpha1.audit.acme.io"]


@pytest.mark.parametrize(
    ("owner", "message"),
    [
        (webhooks(hook()), call_failed("EOF")),
        (webhooks(hook()), "ValidatingAdmissionWebhookConfigurationDegraded: check.acme.io: no service"),
        (converted("v1", "v2"), "conversion webhook for cache.acme.io/v1, Kind=Shard failed: EOF"),
    ],
)
def test_operator_falls_under_the_webhook_that_it_names(owner, message):
    (alert,) = diagnose(owner, operator("kube-apiserver", degraded(message)), bystander()).alerts
    assert alert.startswith("webhook-unreachable")


@pytest.mark.parametrize(("name", "alerts"), [("master-2", 1), ("worker-2", 2)])
def test_node_without_labels_has_the_role_in_its_name(name, alerts):
    victim = operator("openshift-apiserver", degraded("1 of 3 requested instances are unavailable"))
    assert len(diagnose(victim, node(name, ready=False)).alerts) == alerts


def test_registry_falls_under_a_failed_pruner_job_that_has_no_owner():
    status = {"failed": 1, "conditions": [condition("Failed", True, "BackoffLimitExceeded")]}
    job = make("batch/v1", "Job", "image-pruner-29", "openshift-image-registry", status=status)
    registry = operator("image-registry", degraded("ImagePrunerDegraded: Job has reached the backoff limit"))
    assert diagnose(job, registry).alerts == ["job-failed Job/openshift-image-registry/image-pruner-29"]
