import pytest

from bot.model import checks
from bot.model.kinds import CRON_JOB
from bot.model.plans import Change
from tests.support.diagnosing import diagnose
from tests.support.extensions import (
    PROTOBUF,
    answering,
    api_service,
    backend,
    bystander,
    failing_check,
    stuck,
    undeletable,
    undiscovered,
)
from tests.support.objects import ago, cluster_version, condition, event, make, service, workload

DELETE = ["delete APIService/v1alpha1.audit.acme.io"]
ROOT = "APIService/v1alpha1.audit.acme.io"


def leftover(target="audit/reports", **more):
    return api_service(target, "ServiceNotFound", **more)


def probed(status, message=""):
    return lambda check: checks.ApiAnswer(status, message) if isinstance(check, checks.ApiProbe) else None


@pytest.mark.parametrize("live", [False, True])
def test_leftover_is_deleted_and_can_be_restored(live):
    result = diagnose(leftover(), bystander(), live=live)
    assert result.steps == DELETE
    assert result.plans[0].undoable
    assert bool(result.plans[0].owed) != live


def test_a_dump_without_workloads_proves_nothing_gone():
    result = diagnose(leftover())
    assert (result.alerts, result.steps) == ([f"apiservice-unavailable {ROOT}"], [])


def test_one_unseen_workload_kind_proves_nothing_gone():
    assert diagnose(leftover(), live=True, blind=[CRON_JOB]).steps == []


@pytest.mark.parametrize(
    ("target", "neighbour", "gone"),
    [
        ("kube-system/metrics-server", "kube-state-metrics", True),
        ("kube-system/metrics-server", "rke2-metrics-server", False),
        ("monitoring/prometheus-adapter", "prometheus-server", True),
        ("monitoring/prometheus-adapter", "prom-prometheus-adapter", False),
        ("custom-metrics/custom-metrics-apiserver", "adapter", False),
        ("catalog/api", "server", False),
    ],
)
def test_a_neighbour_scaled_to_zero_counts_only_if_it_could_be_the_backend(target, neighbour, gone):
    result = diagnose(leftover(target), workload(neighbour, target.split("/")[0], replicas=0), live=True)
    assert result.steps == (DELETE if gone else [])


def test_a_finished_install_job_is_no_backend():
    job = make(
        "batch/v1", "Job", "reports-certs", "audit", status={"conditions": [condition("Complete", True)]}
    )
    assert diagnose(leftover(), job, live=True).steps == DELETE


def test_a_service_without_workloads_is_left_over_unless_it_has_no_selector():
    api, lonely = api_service(reason="MissingEndpoints"), service("reports", "audit", "reports")
    assert diagnose(api, lonely, live=True).steps == DELETE
    del lonely["spec"]["selector"]
    assert diagnose(api, lonely, live=True).steps == []


def test_a_backend_in_another_namespace_is_named_but_never_pointed_at():
    result = diagnose(leftover(), backend("reports", "tenant"))
    assert result.steps == []
    assert "Service tenant/reports" in result.text


def test_an_operators_label_holds_back_deletion_only_while_the_operator_exists():
    api = leftover(labels={"app.kubernetes.io/managed-by": "acme-operator"})
    assert diagnose(api, bystander()).steps == DELETE
    assert diagnose(api, workload("acme-operator", "operators")).steps == []


def test_what_flux_would_restore_is_not_deleted():
    result = diagnose(leftover(labels={"kustomize.toolkit.fluxcd.io/name": "infra"}), bystander())
    assert "Flux" in result.only("apiservice-unavailable").no_fix


def test_a_deletion_that_flux_would_undo_is_kept_as_data():
    result = diagnose(leftover(labels={"kustomize.toolkit.fluxcd.io/name": "infra"}), bystander())
    finding = result.only("apiservice-unavailable")
    assert finding.no_fix == (
        "It is managed by Flux (Kustomization infra), which would create it again. Remove it in its Git source."
    )
    assert (result.steps, [each.plan.fix for each in finding.withheld]) == ([], ["delete-apiservice"])
    assert "delete-apiservice" not in result.text


def test_a_deletion_that_helm_would_undo_says_so():
    (plan,) = diagnose(leftover(labels={"app.kubernetes.io/managed-by": "Helm"}), bystander()).plans
    assert plan.notes[-1] == "The next deploy by Helm, if there is one, creates it again."


def test_the_one_similar_service_is_patched_in():
    (plan,) = diagnose(leftover(), backend("acme-reports", "audit")).plans
    assert plan.steps[0].changes == (Change("/spec/service/name", "reports", "acme-reports"),)


@pytest.mark.parametrize("names", [("reports-blue", "reports-green"), ("reports-webhook",)])
def test_a_doubtful_service_is_not_patched_in(names):
    assert diagnose(leftover(), [backend(name, "audit") for name in names]).steps == []


@pytest.mark.parametrize(("port", "changes"), [(6443, [Change("/spec/service/port", 443, 6443)]), (80, [])])
def test_the_port_is_corrected_only_to_one_that_can_be_tls(port, changes):
    result = diagnose(api_service(reason="ServicePortError"), backend("reports", "audit", port))
    assert [change for plan in result.plans for change in plan.steps[0].changes] == changes


@pytest.mark.parametrize(
    ("api", "words"),
    [
        (answering(403), "auth-delegator"),
        (answering(404), "dropped this version"),
        (failing_check("dial tcp 192.0.2.7:8443: i/o timeout"), "firewall"),
        (failing_check("dial tcp 192.0.2.7:8443: connect: connection refused"), "targetPort"),
        (failing_check("tls: failed to verify certificate: x509: certificate has expired"), "caBundle"),
    ],
)
def test_faults_that_a_restart_cannot_mend_get_advice(api, words):
    finding = diagnose(api, backend("reports", "audit")).only("apiservice-unavailable")
    assert words in finding.advice
    assert finding.no_fix and not finding.plans


def test_apis_of_one_backend_make_one_incident_with_one_restart():
    result = diagnose(
        answering(503), answering(503, group="trail.acme.io"), backend("reports", "audit", replicas=2)
    )
    assert result.alerts == [f"apiservice-unavailable {ROOT}"]
    assert result.steps == ["evict Pod/audit/reports-5d8f-0", "evict Pod/audit/reports-5d8f-1"]


def test_an_unready_backend_is_blamed():
    result = diagnose(api_service(reason="MissingEndpoints"), backend("reports", "audit", ready=False))
    assert str(result.only("apiservice-unavailable").blames[0]) == "Deployment audit/reports"


def test_a_bad_ca_is_found_while_the_api_counts_as_available():
    error = "error trying to reach service: x509: certificate signed by unknown authority"
    result = diagnose(
        api_service(),
        backend("reports", "audit"),
        stuck("web", undiscovered()),
        live=True,
        answer=probed(503, error),
    )
    assert (result.alerts, result.steps) == ([f"apiservice-faulty {ROOT}"], [])
    assert "caBundle" in result.only("apiservice-faulty").advice


@pytest.mark.parametrize("status", [200, 403, 429])
def test_an_api_that_answers_or_refuses_the_bot_is_not_faulty(status):
    assert diagnose(api_service(), backend("reports", "audit"), live=True, answer=probed(status)).alerts == []


@pytest.mark.parametrize(("recovered", "alerts"), [(ago(days=1), 1), (ago(minutes=1), 0)])
def test_callers_errors_count_only_after_the_api_became_available(recovered, alerts):
    error = "the server is currently unable to handle the request (get reports.audit.acme.io)"
    failure = event(make("v1", "ConfigMap", "caller", "web"), "SyncFailed", error, count=40)
    assert len(diagnose(api_service(since=recovered), failure).alerts) == alerts


def test_openshifts_own_apis_get_time_during_an_upgrade():
    api = api_service("openshift-apiserver/api", "MissingEndpoints", since=ago(minutes=12))
    assert diagnose(api, cluster_version(upgrading_since=ago(minutes=20))).alerts == []
    assert len(diagnose(api, cluster_version()).alerts) == 1


def test_a_deployment_config_scaled_to_zero_is_not_gone():
    spec = {
        "replicas": 0,
        "selector": {"app": "reports"},
        "template": {"metadata": {"labels": {"app": "reports"}}},
    }
    idle = make("v1", "ReplicationController", "server-4", "audit", spec=spec)
    result = diagnose(
        api_service(reason="MissingEndpoints"), service("reports", "audit", "reports"), idle, live=True
    )
    assert result.steps == []
    assert "ReplicationController audit/server-4 is scaled to zero" in result.text


@pytest.mark.parametrize("solver", ["ovh", "hetzner"])
def test_leftover_dns_solver_is_deleted_and_not_pointed_at_its_host(solver):
    api = leftover(f"cert-manager/cert-manager-webhook-{solver}")
    host = backend("cert-manager-webhook", "cert-manager")
    assert diagnose(api, host).steps == DELETE
    assert diagnose(api, host, workload(f"{solver}-solver", "cert-manager")).steps == []


@pytest.mark.parametrize("other", ["audit-reports-api", "audit-reports-api-us"])
def test_close_name_of_another_product_is_no_correction(other):
    assert diagnose(leftover("audit/audit-reports-api-eu"), backend(other, "audit")).steps == []


def test_name_without_the_word_operator_is_a_correction():
    found = diagnose(leftover("audit/acme-operator-reports-api"), backend("acme-reports-api", "audit"))
    assert found.steps == [f"patch {ROOT}"]


def test_backend_in_a_deleted_namespace_is_gone_though_the_dump_lacks_its_service():
    api = api_service(reason="MissingEndpoints")
    assert diagnose(api, stuck("audit", undiscovered()), bystander()).steps == DELETE
    assert diagnose(api, bystander()).steps == []


def test_service_that_is_back_is_not_called_unreachable():
    finding = diagnose(leftover(), backend("reports", "audit")).only("apiservice-unavailable")
    assert "exists and has ready pods" in finding.summary


@pytest.mark.parametrize(("home", "alerts"), [("audit", 1), ("default", 2)])
def test_leftovers_of_one_emptied_namespace_are_one_incident(home, alerts):
    apis = [leftover(f"{home}/reports"), leftover(f"{home}/ledger", group="ledger.acme.io")]
    assert len(diagnose(apis, bystander()).alerts) == alerts


def with_lists(lists, *objects):
    answers = {checks.ApiProbe: checks.ApiAnswer(200), checks.ListProbe: lists}
    served = [api_service(), backend("reports", "audit")]
    return diagnose(served, *objects, live=True, answer=lambda check: answers.get(type(check)))


@pytest.mark.parametrize(
    ("status", "message", "title"),
    [(406, PROTOBUF, "API that cannot encode protobuf"), (500, "etcd is down", "API that fails its lists")],
)
def test_an_api_whose_lists_fail_is_found_without_a_stuck_namespace(status, message, title):
    finding = with_lists(checks.ListAnswer("reports", status, message)).only("apiservice-faulty")
    assert (finding.title, finding.plans) == (f"{title}: audit.acme.io/v1alpha1", ())


def test_lists_that_the_bot_may_not_try_are_mentioned_only_once_they_matter():
    refused = checks.ListAnswer(forbidden=("reports",))
    assert with_lists(refused).findings == []
    assert not [gap for gap in with_lists(refused).gaps if "lists" in gap]
    assert "only while a namespace is stuck" in with_lists(refused, stuck("web", undeletable(PROTOBUF))).text
