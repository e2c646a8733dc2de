"""What a capture keeps, what it withholds, and that it replays."""

import json
import re
from pathlib import Path

import pytest
import yaml

from bot.cluster.captures.stand_ins import StandIns
from bot.cluster.decoding import LAST_APPLIED
from bot.cluster.dumps.documents import parse, parse_exactly
from bot.diagnosis.capturing import capture, differences
from bot.diagnosis.cases import cases_under
from bot.diagnosis.scope import Scope
from bot.diagnosis.selection import Selection
from bot.errors import UserError
from bot.model import checks
from bot.model.kinds import JOB
from tests.support.capturing import captured, empty_dump, read_as_live, replayed
from tests.support.objects import NOW, condition, event, make, namespace, service, workload

PLAYBOOKS = Path(__file__).parents[2] / "playbooks"
CRASHING = {
    "restartCount": 9,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 1, "message": "login with password=planted-a failed"}},
}
CONTAINER = {
    "command": ["sh", "-c", "mysql -pplanted -u root && curl -H 'X-Key: --planted' db:5432"],
    "args": ["--token", "--planted-b", "--pin=planted", "planted:1234", "--db-host=db.example.com"],
    "env": [
        {"name": "MODE", "value": "planted"},
        {"name": "DB_PASSWORD", "value": "plantedword"},
        {"name": "API_KEY_HOST", "value": "planted.example"},
        {"name": "LICENCE", "value": "planted0123456789"},
        {"name": "DB_URL", "value": "postgres://planted:plantedlogin@db:5432/planted?sslkey=planted"},
        {"name": "ODD_URL", "value": "postgres://planted:1234/planted@db"},
        {"name": "DSN", "value": "host=db user=planted password=planted"},
        {"name": "FROM", "valueFrom": {"secretKeyRef": {"name": "db-login", "key": "password"}}},
    ],
    "livenessProbe": {"exec": {"command": ["redis-cli", "-a", "plantedpin", "ping"]}},
    "readinessProbe": {
        "httpGet": {"port": 80, "path": "/ok?k=planted", "httpHeaders": [{"name": "X", "value": "planted"}]}
    },
    "lifecycle": {"preStop": {"exec": {"command": ["drain", "planted"]}}},
}
ANNOTATIONS = {
    LAST_APPLIED: '{"env": "planted"}',
    "kapp.k14s.io/original": '{"env": "planted"}',
    "operator.openshift.io/last": "spec:\n  x: planted\n",
    "example.com/note": "planted",
    "checksum/secret": "planted",
    "nginx.ingress.kubernetes.io/configuration-snippet": "proxy_set_header X planted;",
    "kubernetes.io/change-cause": "kubectl set env deploy/cart mode=planted",
}
LOG = """\
connecting as plantedword with licence planted0123456789 and plantedlogin.
Authorization: Bearer planted1234
-----BEGIN PRIVATE KEY-----
planted/short+line
-----END PRIVATE KEY-----
fatal: the ledger is locked
"""


def with_credentials_everywhere():
    cart = workload(
        "cart", "shop", ready=False, container=CONTAINER, status=CRASHING, annotations=ANNOTATIONS
    )
    pod = cart[-1]
    pod["spec"]["volumes"] = [
        {"name": "a", "flexVolume": {"options": {"login": "planted"}}},
        {"name": "b", "csi": {"volumeAttributes": {"sas": "planted"}}},
    ]
    helm = {"helm": {"values": "db: planted", "parameters": [{"name": "db.login", "value": "planted"}]}}
    failing = {"conditions": [condition("Ready", False, "Failed", "cannot use token=planted")]}
    spec = {
        "login": "planted",
        "pin": {"password": 19770214},
        "users": ["planted"],
        "extraArgs": {"a": "planted"},
    }
    hook = {"name": "a.example.com", "clientConfig": {"url": "https://hooks.example.com/planted"}}
    dump = empty_dump()
    dump.add(
        [
            cart,
            service("db", "shop", "db"),
            event(pod, "Unhealthy", "Liveness probe failed: AUTH plantedpin was refused", container="cart"),
            namespace("old", condition("NamespaceContentRemaining", True), deleted="2026-03-01T00:00:00Z"),
            make(
                "v1", "Secret", "login", "old", data={"a": "planted"}, metadata={"annotations": ANNOTATIONS}
            ),
            make("v1", "ConfigMap", "settings", "old", data={"a": "planted"}),
            make("example.com/v1", "Widget", "w", "shop", spec=spec, status={**failing, "taskSpec": spec}),
            make(
                "argoproj.io/v1alpha1",
                "Application",
                "a",
                "shop",
                spec={"source": helm},
                status={"history": [helm]},
            ),
            make("route.openshift.io/v1", "Route", "r", "shop", spec={"tls": {"key": "planted"}}),
            make("storage.k8s.io/v1", "StorageClass", "s", parameters={"restuserkey": "planted"}),
            make("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "v", webhooks=[hook]),
        ]
    )
    for previous in (True, False):
        dump.logs["shop", pod["metadata"]["name"], "cart", previous] = LOG.encode
    return dump


def test_no_planted_credential_is_in_the_file_and_the_rest_is():
    _, text = captured(with_credentials_everywhere(), NOW)
    assert re.findall(rf".*(?:planted|19770214|{LAST_APPLIED}).*", text) == []
    kept = (
        "db:5432",
        "--db-host=db.example.com",
        "db-login",
        "DB_PASSWORD",
        "the ledger is locked",
        "was refused",
    )
    kinds = ("Widget", "Application", "Route", "StorageClass", "ValidatingWebhookConfiguration")
    assert [each for each in (*kept, *(f"kind: {kind}" for kind in kinds)) if each not in text] == []


def test_a_stand_in_tells_only_whether_values_of_one_name_are_equal():
    one, other = StandIns(()), StandIns(())
    shown = [one.setting(*each) for each in (("PIN", "1"), ("PIN", "2"), ("PIN", "1"), ("WORKERS", "1"))]
    assert shown == ["[masked_1]", "[masked_2]", "[masked_1]", "[masked_3]"]
    assert other.setting("PIN", "something else altogether") == shown[0]


@pytest.mark.parametrize("family", sorted(path.parent.name for path in PLAYBOOKS.glob("*/cases")))
def test_a_case_of_each_family_replays_unchanged(family, tmp_path):
    """The one that offers most, since a fix rests on most."""
    cases = [case for case in cases_under(PLAYBOOKS / family) if (case / "dump").exists()]
    case = max(cases, key=lambda each: len(json.loads((each / "expect.json").read_text()).get("offers", ())))
    dump = empty_dump()
    dump.read([str(case / "dump")])
    live, text = captured(dump, dump.times()[0])
    assert replayed(text, tmp_path).as_json()["incidents"] == live.as_json()["incidents"]


def test_who_owns_a_specs_keys_survives_in_a_capture_and_in_any_yaml_dump():
    owned = {
        "f:metadata": {"f:labels": {}},
        "f:spec": {"f:replicas": {}, "f:template": {"f:spec": {"f:x": {}}}},
    }
    deployment = workload(
        "cart", "shop", managedFields=[{"apiVersion": "apps/v1", "manager": "helm", "fieldsV1": owned}]
    )[0]
    dump = empty_dump()
    dump.add(deployment)
    (plain,), (_, kept, _) = parse(yaml.safe_dump(deployment)), parse_exactly(captured(dump, NOW)[1])
    assert kept["metadata"]["managedFields"][0]["fieldsV1"] == owned
    assert plain["metadata"]["managedFields"][0]["fieldsV1"] == {
        "f:spec": {"f:replicas": {}, "f:template": {}}
    }


def crashing():
    dump = empty_dump()
    dump.add([workload("cart", "shop", ready=False, status=CRASHING), workload("web", "shop")])
    return dump


def test_what_could_not_be_seen_replays_as_the_same_gap(tmp_path):
    def refuse_logs(check):
        return checks.Unknown("not allowed (403)") if isinstance(check, checks.LogTail) else None

    live, text = captured(crashing(), NOW, blind=[JOB], answer=refuse_logs)
    again = replayed(text, tmp_path)
    assert (again.gaps, again.now, again.cluster) == (live.gaps, NOW, "prod-eu")
    assert [gap.partition(":")[0] for gap in again.gaps] == ["Cannot see Job", "Cannot see pod logs"]


def test_having_looked_in_other_namespaces_does_not_put_them_in_the_file(tmp_path):
    """The finalizer's controller is found nowhere."""
    dump = empty_dump()
    ending = namespace(
        "shop", condition("NamespaceFinalizersRemaining", True), deleted="2026-03-01T00:00:00Z"
    )
    held = {"finalizers": ["example.com/cleanup"], "deletionTimestamp": "2026-03-01T00:00:00Z"}
    widget = make("example.com/v1", "Widget", "w", "shop", metadata=held)
    dump.add([ending, widget, namespace("hr"), workload("payroll", "hr")])
    result = capture(*read_as_live(dump, NOW, scope=Scope(frozenset({"shop"}))), "prod-eu")
    assert (result.differences, len(result.replayed.alerts), "payroll" in result.text) == ([], 1, False)
    with pytest.raises(UserError, match="leaves out namespace hr"):
        replayed(result.text, tmp_path, selection=Selection(("hr",)))


def test_other_namespaces_can_give_their_objects_without_their_logs_and_events():
    dump = crashing()
    theirs = workload("payroll", "hr", ready=False, status=CRASHING)
    dump.add([theirs, event(theirs[-1], "BackOff", "their event", container="payroll")])
    for previous in (True, False):
        dump.logs["hr", "payroll-5d8f-0", "payroll", previous] = b"fatal: their log".strip
    everything, wide = captured(dump, NOW)[1], captured(dump, NOW, logs_and_events=frozenset({"shop"}))[1]
    for text, held in ((everything, True), (wide, False)):
        assert ("payroll" in text, "their event" in text, "their log" in text) == (True, held, held)


def test_it_can_be_edited_down_and_converted_and_a_change_of_result_is_told(tmp_path):
    live, text = captured(crashing(), NOW)

    def without(name):
        kept = [
            each for each in yaml.safe_load_all(text) if name not in each.get("metadata", {}).get("name", "")
        ]
        return replayed("\n".join(map(json.dumps, kept)), tmp_path)

    assert list(differences(live, without("web"))) == []
    assert list(differences(live, without("cart"))) == ["crash-loop Deployment/shop/cart is missing"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.rpartition("---")[0], "cut short"),
        (lambda text: text.replace("svcat-bot/v1", "svcat-bot/v2"), "has the format svcat-bot/v2"),
        (lambda text: text.replace("state: seen", "state: maybe"), "Capture document is malformed"),
        (lambda text: f"{text}---\n{text}", "two captures"),
    ],
)
def test_a_damaged_capture_is_refused_with_the_reason(damage, message, tmp_path):
    with pytest.raises(UserError, match=message):
        replayed(damage(captured(crashing(), NOW)[1]), tmp_path)
