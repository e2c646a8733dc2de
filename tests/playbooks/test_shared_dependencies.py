"""Clients that fail on one thing are one incident, and its root is that thing."""

import pytest

from tests.playbooks.test_restarts import ended
from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, make, owned_by, service, workload

DB = "db.example.com"
LOOKUP = "dial tcp: lookup orders on 192.0.2.253:53: read udp 192.0.2.31:40211->192.0.2.253:53: i/o timeout"


class Cluster:
    def __init__(self, *objects):
        self.objects, self.logs = list(objects), {}

    def client(self, name, log, namespace="shop", address="", unready=False):
        env = (
            {"env": [{"name": "DATABASE_URL", "value": f"x://app:hunter2@{address}/shop"}]} if address else {}
        )
        probe = {"readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}}}
        status = None if unready else ended(lasted=5)
        made = workload(name, namespace, ready=False, status=status, container=env | probe)
        made[-1]["status"]["podIP"] = f"198.51.100.{len(self.logs) + 1}"
        self.objects += made
        self.logs[namespace, f"{name}-5d8f-0", name, not unready] = log
        return self

    def diagnose(self, **how):
        return diagnose(self.objects, logs=self.logs, **how)


def server(name="postgres", namespace="shop", front="orders", port=5432, down=False, replicas=1, **spec):
    made = service(front, namespace, name, port)
    made["spec"] |= {"clusterIP": "192.0.2.9", **spec}
    ports = {"ports": [{"name": "main", "containerPort": port}]}
    behind = workload(
        name, namespace, ready=not down, replicas=replicas, container=ports, status=ended() if down else None
    )
    if replicas:
        behind[-1]["status"]["podIP"] = "203.0.113.5"
    return [made, *behind]


def dns(name="coredns", **how):
    made = server(name, "kube-system", "kube-dns", 53, clusterIP="192.0.2.253", **how)
    made[0]["spec"]["ports"][0]["protocol"] = "UDP"
    for pod in made[3:]:
        pod["spec"]["containers"][0]["ports"][0]["protocol"] = "UDP"
    return made


OUTSIDE = [
    f"failed to connect to `host={DB} user=a database=shop`: dial error (dial tcp 203.0.113.7:5432: i/o timeout)",
    f"org.postgresql.util.PSQLException: Connection to {DB}:5432 refused. Check that the hostname is correct",
    f'psycopg2.OperationalError: connection to server at "{DB}" (203.0.113.7), port 5432 failed: timeout expired',
    f"could not connect to server: Connection timed out"
    f'\n\tIs the server running on host "{DB}" (203.0.113.7) and accepting',
    "Error: connect ETIMEDOUT 203.0.113.7:5432",
    "org.postgresql.util.PSQLException: The connection attempt failed."
    "\nCaused by: java.net.SocketTimeoutException: Connect timed out",
    f"Error: getaddrinfo ENOTFOUND {DB}",
    f'Error: Get "https://{DB}/v1/keys": context deadline exceeded',
    f"MaxRetryError: HTTPSConnectionPool(host='{DB}', port=443): Max retries exceeded "
    "(Caused by ConnectTimeoutError())",
    "FATAL pq: sorry, too many clients already",
]


@pytest.mark.parametrize("unready", [False, True], ids=["crashing", "unready"])
@pytest.mark.parametrize("log", OUTSIDE)
def test_an_outside_host_that_two_clients_fail_on_is_the_root(log, unready):
    cluster = Cluster().client("api", OUTSIDE[1]).client("mail", log, "office", f"{DB}:5432", unready)
    found = cluster.diagnose()
    assert (found.alerts, found.steps) == ([f"dependency-unreachable External/{DB}"], [])
    assert "hunter2" not in found.text


def test_one_client_stays_the_root_and_names_the_host():
    found = Cluster().client("api", OUTSIDE[0]).diagnose()
    assert found.alerts == ["crash-loop Deployment/shop/api"]
    assert found.only("crash-loop").title == f"api cannot reach {DB}"


def test_an_ip_is_known_from_another_clients_log():
    found = Cluster().client("api", OUTSIDE[4]).client("mail", OUTSIDE[2]).diagnose()
    assert found.alerts == [f"dependency-unreachable External/{DB}"]


def test_an_external_name_leads_to_its_host():
    alias = make("v1", "Service", "orders", "shop", spec={"type": "ExternalName", "externalName": DB})
    cluster = Cluster(alias).client("api", "Connection to orders:5432 refused").client("mail", OUTSIDE[1])
    assert cluster.diagnose().alerts == [f"dependency-unreachable External/{DB}"]


def test_a_service_without_a_selector_leads_to_its_endpoint():
    front = make(
        "v1", "Service", "orders", "shop", spec={"clusterIP": "192.0.2.9", "ports": [{"port": 5432}]}
    )
    labels = {"labels": {"kubernetes.io/service-name": "orders"}}
    ends = [{"addresses": ["203.0.113.7"]}]
    listed = make("discovery.k8s.io/v1", "EndpointSlice", "orders-1", "shop", metadata=labels, endpoints=ends)
    cluster = (
        Cluster(front, listed).client("api", "connect ETIMEDOUT 192.0.2.9:5432").client("mail", OUTSIDE[4])
    )
    assert cluster.diagnose().alerts == ["dependency-unreachable External/203.0.113.7"]


@pytest.mark.parametrize(
    ("others", "log"),
    [
        (server(down=True), "connect ECONNREFUSED 192.0.2.9:5432"),
        (server(down=True, clusterIP="None"), "connect ECONNREFUSED 203.0.113.5:5432"),
        (server(down=True, clusterIP="None"), "dial tcp: lookup orders on 192.0.2.253:53: no such host"),
        (
            [
                *server(namespace="data", down=True),
                make("v1", "Service", "db", "shop", spec={"externalName": "orders.data.svc.cluster.local"}),
            ],
            "Connection to db:5432 refused",
        ),
    ],
    ids=["cluster IP", "pod IP", "headless", "alias"],
)
@pytest.mark.parametrize("unready", [False, True], ids=["crashing", "unready"])
def test_what_is_behind_a_service_is_the_root(others, log, unready):
    (alert,) = Cluster(others).client("api", log).client("mail", log, unready=unready).diagnose().alerts
    assert alert.startswith("crash-loop") and alert.endswith("/postgres")


@pytest.mark.parametrize("log", ["orders:5432 - no response", "waiting for db"])
def test_a_loop_that_waits_for_a_service_is_its_effect(log):
    cluster = Cluster(server(down=True)).client("api", log)
    container = cluster.objects[1]["spec"]["template"]["spec"]["containers"][0]
    container["command"] = ["sh", "-c", "until nc -z -w 2 orders 5432; do echo waiting for db; done"]
    assert cluster.diagnose().alerts == ["crash-loop Deployment/shop/postgres"]


def test_failed_jobs_join_the_host_that_they_fail_on():
    job = make("batch/v1", "Job", "report", "shop", status={"conditions": [condition("Failed", True)]})
    end = {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=20)}}
    status = {"phase": "Failed", "containerStatuses": [{"name": "report", "state": end}]}
    pod = make("v1", "Pod", "report-0", "shop", metadata={"ownerReferences": owned_by(job)}, status=status)
    cluster = Cluster(job, pod).client("api", OUTSIDE[1])
    cluster.logs["shop", "report-0", "report", False] = OUTSIDE[2]
    found = cluster.diagnose()
    assert (found.alerts, "job-failed" in found.codes) == ([f"dependency-unreachable External/{DB}"], True)


def test_a_service_that_looks_well_is_the_root_of_several_clients():
    full = 'connection to server at "orders" (192.0.2.9), port 5432 failed: FATAL:  sorry, too many clients already'
    found = Cluster(server()).client("api", full).client("mail", full).diagnose()
    assert found.alerts == ["dependency-unreachable Service/shop/orders"]
    assert "no connection to spare" in found.only("dependency-unreachable").summary


def test_a_live_cluster_is_not_searched_for_namesakes():
    cluster = Cluster(server(down=True)).client("api", "Connection to postgres:5432 refused")
    assert len(cluster.diagnose(live=True).alerts) == 2


AT = f'OperationalError: connection to server at "{DB}" (203.0.113.7), port 5432 failed: FATAL:  '


@pytest.mark.parametrize(
    ("log", "title"),
    [
        (AT + 'password authentication failed for user "api"', f"api cannot log in to {DB}"),
        ("Error 1045 (28000): Access denied for user 'api'@'198.51.100.1'", f"api cannot log in to {DB}"),
        ("ReplyError: WRONGPASS invalid username-password pair", f"api cannot log in to {DB}"),
        (AT + 'database "shop" does not exist', f"api asks {DB} for a database that does not exist"),
        (
            f'fatal: Get "https://{DB}/": x509: certificate has expired',
            f"api does not accept the certificate of {DB}",
        ),
    ],
)
def test_an_answer_is_no_outage(log, title):
    cluster = Cluster().client("api", log, address=DB).client("mail", OUTSIDE[1]).client("cart", OUTSIDE[2])
    found = cluster.diagnose()
    assert sorted(found.alerts) == ["crash-loop Deployment/shop/api", f"dependency-unreachable External/{DB}"]
    assert title in [each.title for each in found.findings]


@pytest.mark.parametrize(("user", "alerts"), [("api", 1), ("mail", 2)])
def test_refused_logins_are_one_incident_only_for_one_user(user, alerts):
    refused = AT + 'password authentication failed for user "{}"'
    cluster = Cluster().client("api", refused.format("api")).client("mail", refused.format(user))
    assert len(cluster.diagnose().alerts) == alerts


@pytest.mark.parametrize(
    "end",
    [
        "ModuleNotFoundError: No module named 'yaml'",
        "fatal: DATABASE_POOL is not set",
        "serving\nGET /cart\nGET /cart\npanic: runtime error: index out of range [3] with length 3",
    ],
)
def test_a_fault_of_its_own_is_not_the_databases(end):
    log = f"ERROR dial tcp 192.0.2.9:5432: connect: connection refused\n{end}"
    assert len(Cluster(server(down=True)).client("api", log).diagnose().alerts) == 2


def test_ready_pods_that_log_failed_calls_are_no_alert():
    logs = {("shop", f"{name}-5d8f-0", name, False): OUTSIDE[1] for name in ("api", "mail")}
    assert diagnose(workload("api", "shop"), workload("mail", "shop"), logs=logs).findings == []


@pytest.mark.parametrize(
    "log",
    [
        LOOKUP,
        "dial tcp: lookup pay.example.com: i/o timeout",
        "Error: getaddrinfo EAI_AGAIN orders",
        "socket.gaierror: [Errno -3] Try again",
        'could not translate host name "orders" to address: Temporary failure in name resolution',
        "Caused by: java.net.UnknownHostException: orders",
    ],
)
@pytest.mark.parametrize("resolver", [dns(down=True), dns(replicas=0)], ids=["crashing", "scaled to zero"])
def test_dns_that_is_down_is_the_root(log, resolver):
    (alert,) = Cluster(resolver, server()).client("api", log).diagnose().alerts
    assert alert.endswith(" Deployment/kube-system/coredns")


def test_dns_that_is_scaled_to_zero_alerts_before_any_client_fails():
    assert diagnose(dns(replicas=0), workload("api", "shop")).alerts == [
        "dns-unavailable Deployment/kube-system/coredns"
    ]


def test_one_wrong_name_is_not_the_fault_of_dns():
    log = "dial tcp: lookup pay.exmaple.com on 192.0.2.253:53: no such host"
    assert len(Cluster(dns(down=True)).client("api", log).diagnose().alerts) == 2


def test_lookups_that_time_out_point_at_dns_that_looks_well():
    cluster = Cluster(dns()).client("api", LOOKUP)
    assert cluster.diagnose().alerts == ["crash-loop Deployment/shop/api"]
    cluster.logs["kube-system", "coredns-5d8f-0", "coredns", False] = (
        "[ERROR] plugin/errors: 2 a. A: i/o timeout"
    )
    found = cluster.client("mail", "getaddrinfo EAI_AGAIN smtp.example.com", "office").diagnose()
    assert found.alerts == ["dns-lookups-fail Deployment/kube-system/coredns"]
    assert "plugin/errors" in found.text


@pytest.mark.parametrize("objects", [dns(), dns("kube-dns", replicas=0), [dns()[0], workload("api", "shop")]])
def test_dns_that_works_or_is_not_used_or_not_seen_is_no_alert(objects):
    assert diagnose(objects).alerts == []


@pytest.mark.parametrize(
    ("agent", "log"), [("node-local-dns", LOOKUP), ("kube-proxy", "dial tcp 192.0.2.9:5432: i/o timeout")]
)
@pytest.mark.parametrize(("node", "alerts"), [("node-a", 1), ("node-b", 2)])
def test_an_agent_explains_only_its_own_nodes_clients(agent, log, node, alerts):
    broken = workload(agent, "kube-system", kind="DaemonSet", ready=False, status=ended())
    broken[-1]["spec"]["nodeName"] = node
    found = Cluster(dns(), server(), broken).client("api", log).client("mail", log).diagnose()
    assert f"crash-loop DaemonSet/kube-system/{agent}" in found.alerts
    assert len(found.alerts) == alerts


def test_clients_that_still_back_off_from_a_service_that_is_back_stay_together():
    back = server()
    back[-1]["status"]["conditions"] = [condition("Ready", True, since=ago(minutes=1))]
    log = "connect ECONNREFUSED 192.0.2.9:5432"
    assert len(Cluster(back).client("api", log).client("mail", log).diagnose().alerts) == 1
