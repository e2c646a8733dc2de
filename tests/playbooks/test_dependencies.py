"""A workload that only suffers from another fault is neither patched nor rolled back."""

import pytest

from tests.playbooks.test_network_policies import TIMEOUT, policy
from tests.playbooks.test_restarts import LIVENESS, ended, killed, web
from tests.playbooks.test_restarts_causes import last_run
from tests.playbooks.test_shared_dependencies import dns
from tests.playbooks.test_workloads_rollouts import CRASHING, NEW, NO_TAG, OLD, ROLLED_BACK, RUNNING, rollout
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, service, workload

BY_NAME = (
    'OperationalError: connection to server at "orders" (192.0.2.9), port 5432 failed: Connection refused'
)
BY_IP = "Error: connect ECONNREFUSED 192.0.2.9:5432"
NO_ADDRESS = "Communications link failure\n\tat com.mysql.cj.Io.connect(Io.java:9)\n" * 2
OUTSIDE = "PSQLException: Connection to orders.example.com:5432 refused."
OWN_FAULT = "panic: assignment to entry in nil map"
DATABASE = ["crash-loop StatefulSet/shop/postgres"]


def database(down=True, replicas=1):
    """Its Service is not named like it."""
    front = service("orders", "shop", "postgres", 5432)
    front["spec"]["clusterIP"] = "192.0.2.9"
    status = ended() if down else None
    return [
        front,
        *workload("postgres", "shop", kind="StatefulSet", replicas=replicas, ready=not down, status=status),
    ]


def calls(address):
    return (
        {"env": [{"name": "DATABASE_URL", "value": f"postgres://shop:hunter2@{address}/shop"}]}
        if address
        else {}
    )


def release(log, *others, old="", new=None, status=CRASHING):
    objects = rollout(status, NEW | calls(old if new is None else new), OLD | calls(old))
    return diagnose(objects, *others, logs={("shop", "web-h2-a", "web", status is CRASHING): log})


@pytest.mark.parametrize("status", [CRASHING, RUNNING], ids=["crashing", "never ready"])
@pytest.mark.parametrize(("log", "address"), [(BY_NAME, ""), (BY_IP, ""), (NO_ADDRESS, "orders:5432")])
def test_no_rollback_while_the_database_is_down(log, address, status):
    found = release(log, database(), old=address, status=status)

    assert (found.alerts, found.steps) == (DATABASE, [])
    assert "Service shop/orders" in found.only("rollout-stuck").no_fix
    assert "hunter2" not in found.text


@pytest.mark.parametrize(
    ("log", "others", "old", "new"),
    [
        pytest.param("", database(), "orders", None, id="a silent log"),
        pytest.param(BY_IP, database(replicas=0), "", None, id="scaled to zero"),
        pytest.param(BY_IP, database(), "orders", "orders.shop.svc:5432", id="another spelling"),
        pytest.param(BY_IP, database(), "", "orders", id="an address that moved out of a Secret"),
        pytest.param(OUTSIDE, [], "orders.example.com", None, id="an outside host"),
        pytest.param(OUTSIDE, [], "", None, id="an outside host from a Secret"),
        pytest.param(BY_IP, [], "orders.example.com", None, id="an outside host's IP"),
        pytest.param(NO_ADDRESS, [], "", None, id="no address"),
        pytest.param(f"{BY_NAME}: too many clients", database(down=False), "orders", None, id="overloaded"),
        pytest.param("Error: getaddrinfo EAI_AGAIN orders", database(down=False), "orders", None, id="DNS"),
        pytest.param(
            "UnknownHostException: orders",
            [database(down=False), dns(down=True)],
            "orders",
            None,
            id="no DNS",
        ),
        pytest.param(TIMEOUT, [database(down=False), policy("Egress")], "orders", None, id="a policy"),
    ],
)
def test_no_rollback_for_a_fault_elsewhere(log, others, old, new):
    found = release(log, others, old=old, new=new)

    assert found.steps == []
    assert "A rollback cannot mend that" in found.only("rollout-stuck").no_fix


@pytest.mark.parametrize(
    ("log", "others", "old", "new"),
    [
        pytest.param("getaddrinfo ENOTFOUND ordres", database(down=False), "orders", "ordres", id="a typo"),
        pytest.param(OUTSIDE, [], "db.example.com", "orders.example.com", id="another outside host"),
        pytest.param(BY_IP, [], "db.example.com", "orders.example.com", id="another outside host's IP"),
        pytest.param(OUTSIDE, [], "orders.example.com:6432", "orders.example.com:5432", id="another port"),
        pytest.param(NO_ADDRESS, [], "db.example.com", "orders.example.com", id="no address in the log"),
        pytest.param(BY_IP, database(), "db.example.com", "orders", id="moved to a Service that is down"),
        pytest.param(BY_NAME, database(down=False), "orders", None, id="the database works"),
        pytest.param(OWN_FAULT, database(), "orders", None, id="a fault of its own"),
        pytest.param("", database(), "", None, id="a database that it does not use"),
    ],
)
def test_a_revision_at_fault_is_still_rolled_back(log, others, old, new):
    assert release(log, others, old=old, new=new).steps == ROLLED_BACK


def test_a_missing_image_is_rolled_back_whatever_the_database_does():
    assert release("", database(), old="orders", status=NO_TAG).steps == ROLLED_BACK


def probe_loop(log, *others, address=""):
    return diagnose(killed(web(ended(143), LIVENESS | calls(address))), *others, logs=last_run(log))


@pytest.mark.parametrize(("log", "address"), [(BY_NAME, ""), (BY_IP, ""), (NO_ADDRESS, "orders")])
def test_no_probe_patch_while_the_database_is_down(log, address):
    found = probe_loop(log + "\nGET /healthz 503" * 20, database(), address=address)
    assert (found.alerts, found.steps) == (DATABASE, [])


@pytest.mark.parametrize(
    ("log", "others", "address", "offered"),
    [
        (f"{OUTSIDE}\nshutting down", [], "", False),
        ("", database(), "orders", False),
        ("", database(), "", True),
        ("", database(replicas=0), "orders", True),
        ("", database(down=False), "orders", True),
        (BY_IP, database(down=False), "", True),
        (OUTSIDE + "\nGET /cart 200" * 20, [], "", True),
        (f"2026-03-10T09:00:00.000000000Z {OUTSIDE}", [], "", True),
    ],
)
def test_a_probe_is_patched_only_if_nothing_that_it_needs_is_failing(log, others, address, offered):
    assert bool(probe_loop(log, others, address=address).steps) == offered


def test_no_rollback_before_the_new_pods_have_tried_a_database_that_is_back():
    back = database(down=False)
    back[-1]["status"]["conditions"] = [condition("Ready", True, since=ago(minutes=2))]
    assert release(BY_NAME, back, old="orders").steps == []


@pytest.mark.parametrize(
    "end", [{"exitCode": 137, "reason": "OOMKilled"}, {"exitCode": 128, "reason": "StartError"}]
)
def test_an_end_that_no_dependency_explains_is_rolled_back(end):
    status = CRASHING | {"lastState": {"terminated": end}}
    assert (
        diagnose(rollout(status, NEW | calls("orders"), OLD | calls("orders")), database()).steps
        == ROLLED_BACK
    )


@pytest.mark.parametrize(
    ("log", "steps"),
    [
        ("thread 'main' panicked at src/main.rs:21:10:\ncalled `unwrap()` on an `Err` value: Closed", []),
        ('{"level":"fatal","msg":"store init","error":"EOF"}', []),
        ("FATAL Start fehlgeschlagen", []),
        ("thread 'main' panicked at src/main.rs:9:5:\nmissing field `region`", ROLLED_BACK),
        ("ModuleNotFoundError: No module named 'redis'", ROLLED_BACK),
        ("FATAL unknown flag: --shards", ROLLED_BACK),
    ],
)
def test_while_its_database_is_down_only_a_plain_defect_is_rolled_back(log, steps):
    assert release(log, database(), old="orders").steps == steps
    assert release(log, database(down=False), old="orders").steps == ROLLED_BACK


LOGIN = 'FATAL: password authentication failed for user "shop"'


@pytest.mark.parametrize(
    ("log", "setting", "offered"),
    [
        (LOGIN, "CDN_URL", False),
        (LOGIN, "DB_POOL_SIZE", False),
        (LOGIN, "DB_USER", True),
        ('FATAL: database "shop" does not exist', "THEME", False),
        ('FATAL: database "shop" does not exist', "PGDATABASE", True),
        ("x509: certificate has expired or is not yet valid", "THEME", False),
        ("x509: certificate signed by unknown authority", "SSL_CERT_FILE", True),
        ("Error: InvalidAccessKeyId: no such key in our records", "THEME", False),
        ("Error: InvalidAccessKeyId: no such key in our records", "AWS_ACCESS_KEY_ID", True),
        (f"{LOGIN}\nModuleNotFoundError: No module named 'cart'", "THEME", True),
    ],
)
def test_pods_that_are_turned_away_are_rolled_back_only_if_a_setting_for_that_changed(log, setting, offered):
    objects = rollout(CRASHING, NEW | {"env": [{"name": setting, "value": "new"}]}, OLD)
    found = diagnose(objects, logs={("shop", "web-h2-a", "web", True): log})
    assert found.steps == (ROLLED_BACK if offered else [])
