"""A NetworkPolicy is blamed only for a call that times out, and that no rule allows."""

import pytest

from tests.playbooks.test_shared_dependencies import LOOKUP, Cluster, dns, server
from tests.support.objects import make, namespace

TIMEOUT = "dial tcp 192.0.2.9:5432: i/o timeout"
OUTSIDE = "Error: connect ETIMEDOUT 203.0.113.77:443"
API = 'Get "https://192.0.2.1:443/api/v1/pods": dial tcp 192.0.2.1:443: i/o timeout'
BLOCKED = ["network-policy-blocks NetworkPolicy/shop/fence"]
ALONE = ["crash-loop Deployment/shop/api"]


def policy(direction, *rules, name="fence", home="shop", selects=None):
    spec = {"podSelector": selects or {}, "policyTypes": [direction], direction.lower(): list(rules)}
    return make("networking.k8s.io/v1", "NetworkPolicy", name, home, spec=spec)


def pods(app):
    return {"podSelector": {"matchLabels": {"app": app}}}


def namespaces(**labels):
    return {"namespaceSelector": {"matchLabels": labels}}


def block(cidr, *excepted):
    return {"ipBlock": {"cidr": cidr, "except": list(excepted)}}


def port(number, **more):
    return {"ports": [{"port": number, **more}]}


def alerts(log, *objects):
    ports = [{"name": "https", "port": 443, "targetPort": 6443}]
    api = make("v1", "Service", "kubernetes", "default", spec={"clusterIP": "192.0.2.1", "ports": ports})
    cluster = Cluster(api, dns(), server(), namespace("shop"), namespace("kube-system"), *objects)
    return cluster.client("api", log).diagnose().alerts


@pytest.mark.parametrize(
    ("log", "rule", "allowed"),
    [
        (TIMEOUT, {}, True),
        (TIMEOUT, {"to": [pods("postgres")]}, True),
        (TIMEOUT, {"to": [pods("redis")]}, False),
        (TIMEOUT, {"to": [pods("postgres") | namespaces(team="data")]}, False),
        (TIMEOUT, {"to": [pods("postgres"), namespaces(team="data")]}, True),
        (TIMEOUT, port("main"), True),
        (TIMEOUT, port("metrics"), False),
        (TIMEOUT, port(5000, endPort=6000), True),
        (TIMEOUT, port(5432, protocol="UDP"), False),
        (OUTSIDE, {"to": [block("0.0.0.0/0")]}, True),
        (OUTSIDE, {"to": [block("0.0.0.0/0", "203.0.113.0/24")]}, False),
        (OUTSIDE, {"to": [namespaces()]}, False),
        (API, port(6443), True),
        (API, port(443), False),
        (LOOKUP, port(53, protocol="UDP"), True),
        (LOOKUP, port(53), False),
        (LOOKUP, {"to": [namespaces(**{"kubernetes.io/metadata.name": "kube-system"})]}, True),
        (LOOKUP, {"to": [namespaces(name="kube-system")]}, False),
        (LOOKUP, {"to": [pods("coredns")]}, False),
    ],
)
def test_egress_rules_are_held_against_the_call(log, rule, allowed):
    assert alerts(log, policy("Egress", rule)) == (ALONE if allowed else BLOCKED)


@pytest.mark.parametrize(("source", "found"), [("api", ALONE), ("web", BLOCKED)])
def test_ingress_rules_are_held_against_the_caller(source, found):
    assert alerts(TIMEOUT, policy("Ingress", {"from": [pods(source)]})) == found


@pytest.mark.parametrize(
    ("log", "policies"),
    [
        ("dial tcp 192.0.2.9:5432: connect: connection refused", [policy("Egress")]),
        ("panic: nil map", [policy("Egress")]),
        (TIMEOUT, [policy("Egress", selects=pods("web")["podSelector"])]),
        (TIMEOUT, [policy("Egress", home="office")]),
        (TIMEOUT, [policy("Egress"), policy("Egress", port(5432), name="gate")]),
        (OUTSIDE, [policy("Ingress")]),
    ],
)
def test_a_policy_that_is_not_in_the_way_is_not_blamed(log, policies):
    assert alerts(log, policies) == ALONE


def test_of_several_policies_the_one_meant_for_that_port_is_named_first():
    near_miss = policy("Ingress", {"from": [pods("apii")]} | port(5432))
    assert alerts(TIMEOUT, policy("Ingress", name="deny-all"), near_miss) == BLOCKED
