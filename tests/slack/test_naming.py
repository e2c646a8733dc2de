"""Every way to write an object's name, and what is said when it means none or several."""

import pytest

from bot.cluster.decoding import Decoder
from bot.diagnosis.monitor import Monitor
from bot.model.kinds import DEPLOYMENT, KNOWN, NODE, STATEFUL_SET
from bot.settings.schema import Settings
from bot.slack.naming import one_object
from bot.slack.parsing import Misuse
from tests.support.clock import StoppedClock
from tests.support.diagnosing import library
from tests.support.objects import NOW, make, namespace, node, service, workload

KINDS = {kind.resource.kind: kind for kind in KNOWN.values()}


def cluster(name, *objects, listed=True):
    monitor = Monitor(
        name, None, library(), Settings(slack={"channel": "C0123456789"}).tuning, StoppedClock(NOW)
    )
    for obj in objects:
        kind = KINDS[obj["kind"]]
        monitor.state.put(kind.id, Decoder(kind).from_dict(obj))
    if listed:
        monitor.listed.set()
    return {name: monitor}


@pytest.fixture(scope="module")
def eu():
    return cluster(
        "prod-eu",
        *map(namespace, ("shop", "jobs", "tenant-1", "tenant-10")),
        node("node-a.example.com"),
        *workload("web", "shop"),
        service("web", "shop", "web"),
        make("rbac.authorization.k8s.io/v1", "ClusterRole", "web"),
        *workload("shop", "shop"),
        *workload("mail", "jobs"),
        *workload("worker", "tenant-1"),
        *workload("worker", "tenant-10"),
    )


def test_each_form_finds_its_object(eu):
    forms = {
        "Deployment shop/web": (
            "web", "WEB", "`web`", "shop/web", "web -n shop", "deploy/web", "deploy web", "deploy/shop/web",
            "deploy shop web", "deployments/web", "deployment.apps/web", "deployments.v1.apps/web",
            "deploy/web -n shop", "-n shop deploy/web", "deploy/web --namespace=shop", "web —namespace shop",
            "web --cluster PROD-EU",
        ),
        "Service shop/web": ("svc/web", "services/shop/web"),
        "Namespace shop": ("shop", "ns/shop", "namespace shop", "-n shop"),
        "Namespace tenant-1": ("ns/tenant-1",),
        "Deployment shop/shop": ("shop/shop", "deploy/shop", "shop -n shop"),
        "Deployment jobs/mail": ("jobs/mail",),
        "Deployment tenant-1/worker": ("worker -n tenant-1",),
        "Node node-a.example.com": ("node-a.example.com", "no/node-a.example.com"),
    }  # fmt: skip
    for meant, texts in forms.items():
        assert {text: str(one_object(eu, text)[1]) for text in texts} == dict.fromkeys(texts, meant)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "Say which object"),
        ("worker", "deployment/tenant-1/worker and deployment/tenant-10/worker"),
        ("wbe", "Did you mean deployment/shop/web?"),
        ("deploy/web -n jobs", "Did you mean deployment/shop/web?"),
        ("deploy/wokrer -n tenant-10", "Did you mean deployment/tenant-10/worker?"),
        ("deployment.batch/web", "I know no object"),
        ("web -n", "-n needs a value"),
        ("web --force", "no option --force"),
        ("deploy/shop/web -n jobs", "both given as the namespace"),
        ("a/b/c/d", "not the name of one object"),
        ("pod/shop/..", "not the name of one object"),
        ("web --cluster prod-ue", "Did you mean prod-eu?"),
    ],
)
def test_a_name_that_means_no_one_object_is_refused_with_help(eu, text, said):
    with pytest.raises(Misuse) as refusal:
        one_object(eu, text)
    assert said in str(refusal.value)


def test_kinds_narrow_a_name_and_nothing_is_guessed(eu):
    workloads = (DEPLOYMENT, STATEFUL_SET)
    assert str(one_object(eu, "shop", workloads)[1]) == "Deployment shop/shop"
    with pytest.raises(Misuse, match="takes a Node, and Deployment shop/web is none"):
        one_object(eu, "web", (NODE,))

    both = eu | cluster("prod-us", *workload("web", "shop"))
    with pytest.raises(Misuse, match="web --cluster prod-eu and deployment/shop/web --cluster prod-us"):
        one_object(both, "deploy/shop/web", workloads)
    assert one_object(both, "web --cluster=prod-us", workloads)[0].name == "prod-us"

    with pytest.raises(Misuse, match="cannot see prod-us"):
        one_object(eu | cluster("prod-us", listed=False), "web", workloads)
