"""cert-manager, External Secrets, Argo CD, Flux and the autoscalers, each beside its healthy look-alike."""

import json
from datetime import timedelta
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from bot.diagnosis.loading import load_library
from bot.diagnosis.offline import diagnose_files
from bot.diagnosis.symptoms import Symptoms
from bot.model.findings import Origin
from bot.model.tuning import Tuning
from tests.support import extensions
from tests.support.addons import crashing, not_ready, pending, resource, without_secret
from tests.support.diagnosing import diagnose, library
from tests.support.objects import NOW, ago, condition, event, node, workload

CERTS, ACME, ESO = "cert-manager.io/v1", "acme.cert-manager.io/v1", "external-secrets.io/v1beta1"
READY = condition("Ready", True, since=ago(days=8))
NO_SECRET = not_ready("DoesNotExist", "Issuing certificate as Secret does not exist")
RATE_LIMITED = "The certificate request has failed to complete: 429 rateLimited: too many certificates"


def roots(*objects, **more):
    return [alert.split()[1] for alert in diagnose(*objects, **more).alerts]


def certificate(name, *conditions, **status):
    spec = {"secretName": name, "dnsNames": [f"{name}.example.com"]}
    spec["issuerRef"] = {"kind": "ClusterIssuer", "name": "acme"}
    return resource(CERTS, "Certificate", name, "shop", *conditions, spec=spec, **status)


def challenged(name, reason):
    cert = certificate(name, NO_SECRET)
    request = resource(
        CERTS, "CertificateRequest", f"{name}-1", "shop", not_ready("Pending", "Waiting"), owner=cert
    )
    order = resource(ACME, "Order", f"{name}-1-7", owner=request, state="pending")
    return [cert, request, order, resource(ACME, "Challenge", f"{name}-1-7-9", owner=order, reason=reason)]


def broken_issuer():
    return resource(
        CERTS, "ClusterIssuer", "acme", None, not_ready("ErrRegisterACMEAccount", "invalid contact")
    )


def test_a_certificate_speaks_with_its_challenges_words_and_explains_who_waits():
    found = diagnose(
        challenged("web", "wrong status code '404', expected '200'"), without_secret("cart", "web")
    )
    assert found.alerts == ["certificate-failing Certificate/shop/web"]
    assert "404" in found.only("certificate-failing").summary


def test_certificates_are_one_incident_only_with_one_cause():
    late = 'DNS record for "{}.example.com" not yet propagated'
    assert len(roots(challenged("a", late.format("a")), challenged("b", late.format("b")))) == 1
    assert len(roots(challenged("a", late.format("a")), challenged("b", "wrong status code '404'"))) == 2
    assert roots(certificate("a", NO_SECRET), certificate("b", NO_SECRET), broken_issuer()) == [
        "ClusterIssuer/acme"
    ]


@pytest.mark.parametrize(("days", "severity"), [(20, "warning"), (1, "critical"), (-1, "critical")])
def test_a_renewal_fails_before_expiry(days, severity):
    cert = certificate(
        "web", READY, condition("Issuing", False, "Failed", RATE_LIMITED), notAfter=ago(days=-days)
    )
    found = diagnose(cert).only("certificate-failing")
    assert (found.severity, "rateLimited" in found.summary, "do not delete" in found.advice) == (
        severity,
        True,
        True,
    )


def test_a_missed_renewal_time_names_a_controller_that_is_scaled_to_zero():
    cert = certificate("web", READY, notAfter=ago(days=-20), renewalTime=ago(days=10))
    found = diagnose(cert, workload("cert-manager", "cert-manager", replicas=0))
    assert len(found.alerts) == 1
    assert "scaled to zero" in found.text


def test_certificates_that_are_well_or_under_way_are_quiet():
    valid = certificate("old", READY, revision=3, notAfter=ago(days=-60), renewalTime=ago(days=-30))
    assert not roots(
        valid,
        resource(CERTS, "CertificateRequest", "old-1", "shop", not_ready("Failed", "refused"), owner=valid),
        resource(ACME, "Order", "old-1-7", state="invalid", reason="refused"),
        certificate("new", not_ready("DoesNotExist", since=ago(minutes=2))),
        certificate("renewing", READY, condition("Issuing", True, "Renewing", since=ago(minutes=3))),
    )


def test_a_controller_that_is_down_is_the_root_but_its_webhook_is_not_the_controller():
    waiting = [certificate("a", NO_SECRET), certificate("b")]
    assert roots(waiting, crashing("cert-manager", "certs")) == ["Deployment/certs/cert-manager"]
    assert len(roots(waiting, crashing("cert-manager-webhook", "certs"))) == 2


@pytest.mark.parametrize("cause", [None, broken_issuer(), crashing("cert-manager", "certs")])
def test_a_users_playbook_on_certificates_does_not_double_the_incident(cause, tmp_path):
    (tmp_path / "own.yaml").write_text(
        "code: certificate-not-ready\nwatch: {apiVersion: cert-manager.io/v1alpha2, kind: Certificate}\n"
        'when: object.status.conditions.exists(c, c.status == "False")\nsummary: Not ready\n'
    )
    objects = [certificate("web", NO_SECRET), *(cause if isinstance(cause, list) else filter(None, [cause]))]
    (tmp_path / "dump.json").write_text(json.dumps({"kind": "List", "items": objects}))
    (tree,) = diagnose_files(
        [str(tmp_path / "dump.json")], load_library([tmp_path / "own.yaml"]), Tuning(), NOW
    ).alerts
    assert "certificate-not-ready" in {each.finding.code for each in tree.symptoms}
    assert (tree.root.code == "certificate-not-ready") == (cause is None)


def external_secret(name, error=""):
    state = not_ready("SecretSyncedError", "could not get secret data from provider") if error else READY
    obj = resource(ESO, "ExternalSecret", name, "shop", state, spec={"secretStoreRef": {"name": "vault"}})
    return [obj, event(obj, "UpdateFailed", error or "an error that has passed")]


def test_a_store_explains_its_secrets_and_their_workloads():
    store = resource(
        ESO, "SecretStore", "vault", "shop", not_ready("InvalidProviderConfig", "unable to create client")
    )
    waiting = [
        external_secret("db", "the desired SecretStore vault is not ready"),
        without_secret("cart", "db"),
    ]
    found = diagnose(store, event(store, "InvalidProviderConfig", "Vault is sealed"), waiting)
    assert found.alerts == ["secret-store-failing SecretStore/shop/vault"]
    assert "sealed" in found.only("secret-store-failing").title


def test_external_secrets_are_told_apart_by_their_errors():
    missing = 'could not get SecretStore "vault", SecretStore.external-secrets.io "vault" not found'
    assert len(roots(external_secret("a", missing), external_secret("b", missing))) == 1
    assert (
        len(roots(external_secret("a", "key app/a does not exist"), external_secret("b", "cannot find k")))
        == 2
    )
    assert not roots(external_secret("a"), resource(ESO, "ExternalSecret", "other-class"))


def application(
    name="cart", *conditions, health="Healthy", sync="Synced", server="kubernetes.default.svc", **more
):
    spec = {"destination": {"server": f"https://{server}"}}
    status = {"health": {"status": health}, "sync": {"status": sync}, **more}
    return resource("argoproj.io/v1alpha1", "Application", name, "argocd", *conditions, spec=spec, **status)


def test_applications_that_cannot_reach_the_repo_server_follow_it():
    error = {"type": "ComparisonError", "message": "dial tcp 192.0.2.9:8081: connect: connection refused"}
    apps = [application(name, error, sync="Unknown") for name in "ab"]
    assert len(roots(apps)) == 1
    assert roots(apps, crashing("argocd-repo-server", "argocd")) == ["Deployment/argocd/argocd-repo-server"]


@pytest.mark.parametrize("health", [{}, {"health": {"status": "Degraded"}}])
def test_a_degraded_application_follows_its_workload_only_in_this_cluster(health):
    resources = [{"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "cart", **health}]
    down = crashing("cart", "shop")
    assert roots(application(health="Degraded", resources=resources), down) == ["Deployment/shop/cart"]
    assert (
        len(roots(application(health="Degraded", resources=resources, server="other.example.com"), down)) == 2
    )


def test_a_failed_sync_alerts_and_drift_does_not():
    result = {
        "resources": [
            {"kind": "Service", "name": "db", "status": "SyncFailed", "message": "field is immutable"}
        ]
    }
    failed = {"phase": "Failed", "message": "one or more objects failed to apply", "syncResult": result}
    found = diagnose(application(sync="OutOfSync", operationState={**failed, "finishedAt": ago(hours=1)}))
    assert len(found.alerts) == 1
    assert "immutable" in found.only("argo-application-failing").summary
    assert not roots(
        application("mended", operationState=failed),
        application("drifted", {"type": "OrphanedResourceWarning", "message": "3 orphans"}, sync="OutOfSync"),
        application(
            "syncing", health="Progressing", operationState={"phase": "Running", "startedAt": ago(minutes=20)}
        ),
    )


@pytest.mark.parametrize("failing", [True, False])
def test_an_application_set(failing):
    state = condition("ErrorOccurred", failing, "ApplicationGenerationFromParamsError", "bad credentials")
    assert len(roots(resource("argoproj.io/v1alpha1", "ApplicationSet", "all", "argocd", state))) == failing


def flux(kind, name, *conditions, meta=None, **spec):
    group = {"Kustomization": "kustomize", "HelmRelease": "helm"}.get(kind, "source")
    return resource(
        f"{group}.toolkit.fluxcd.io/v1beta2", kind, name, "shop", *conditions, spec=spec, meta=meta
    )


def depending(name, on):
    waits = not_ready("DependencyNotReady", f"dependency 'shop/{on}' is not ready", since=ago(minutes=30))
    return flux("Kustomization", name, waits, dependsOn=[{"name": on}])


def test_a_chain_of_dependencies_leads_to_the_source():
    source = flux("GitRepository", "repo", not_ready("GitOperationFailed", "authentication required"))
    base = flux(
        "Kustomization",
        "base",
        not_ready("ArtifactFailed", "Source artifact not found"),
        sourceRef={"name": "repo"},
    )
    assert roots(source, base, depending("infra", "base"), depending("apps", "infra")) == [
        "GitRepository/shop/repo"
    ]
    own = not_ready("BuildFailed", "kustomize build failed: accumulating resources")
    assert len(roots(source, flux("Kustomization", "own", own, sourceRef={"name": "repo"}))) == 2
    assert len(roots(depending("a", "b"), depending("b", "a"), depending("c", "b"))) == 1


def test_a_health_check_leads_through_the_release_to_its_workload():
    check = (
        "health check failed after 5m0s: timeout waiting for: [HelmRelease/shop/cart status: 'InProgress']"
    )
    retrying = (
        condition("Ready", "Unknown", "Progressing"),
        condition("Reconciling", True, "ProgressingWithRetry"),
    )
    found = diagnose(
        flux("Kustomization", "apps", *retrying, condition("Healthy", False, "HealthCheckFailed", check)),
        flux(
            "HelmRelease",
            "cart",
            not_ready("UpgradeFailed", "Helm upgrade failed: context deadline exceeded"),
        ),
        crashing("web", "shop", annotations={"meta.helm.sh/release-name": "cart"}),
    )
    assert found.alerts == ["crash-loop Deployment/shop/web"]
    assert "Kustomization shop/apps" in found.text


def test_in_mid_retry_the_warnings_tell():
    retrying = flux(
        "Kustomization", "apps", condition("Ready", "Unknown", "Progressing", since=ago(minutes=1))
    )
    assert roots(retrying, event(retrying, "HealthCheckFailed", "health check failed after 5m0s", count=9))
    assert not roots(retrying, event(retrying, "HealthCheckFailed", "failed", count=9, last=ago(minutes=25)))


def test_flux_objects_that_rest_or_are_under_way_are_quiet():
    failed = not_ready("UpgradeFailed", "Helm upgrade failed")
    assert not roots(
        flux("HelmRelease", "suspended", failed, suspend=True),
        flux("HelmRelease", "edited", {**failed, "observedGeneration": 1}, meta={"generation": 2}),
        flux("Kustomization", "base", condition("Ready", "Unknown", "Progressing")),
        depending("apps", "base"),
        flux("HelmRepository", "registry", type="oci"),
    )


def test_an_api_that_the_error_names_is_the_cause():
    api = extensions.failing_check("connection refused")
    unserved = f"{api['spec']['group']}/{api['spec']['version']}: the server is currently unable to handle the request"
    release = flux(
        "HelmRelease", "cart", not_ready("UpgradeFailed", f"could not get apiVersions: {unserved}")
    )
    assert roots(release, api) == [f"APIService/{api['metadata']['name']}"]


def claim(name, *conditions, age=12):
    meta = {"labels": {"karpenter.sh/nodepool": "general"}, "creationTimestamp": ago(minutes=age)}
    return resource("karpenter.sh/v1", "NodeClaim", name, None, *conditions, meta=meta)


def test_a_node_class_explains_its_pool_and_the_pods_that_wait():
    subnets = condition("SubnetsReady", False, "SubnetsNotFound", "SubnetSelector did not match any Subnets")
    named = {"template": {"spec": {"nodeClassRef": {"kind": "EC2NodeClass", "name": "default"}}}}
    found = diagnose(
        resource(
            "karpenter.k8s.aws/v1", "EC2NodeClass", "default", None, not_ready("UnhealthyDependents"), subnets
        ),
        resource(
            "karpenter.sh/v1", "NodePool", "general", None, not_ready("UnhealthyDependents"), spec=named
        ),
        pending("cart"),
    )
    assert found.alerts == ["karpenter-failing EC2NodeClass/default"]
    assert "did not match any Subnets" in found.text


def test_claims_that_never_join_are_one_incident():
    steps = (
        condition("Launched", True),
        condition("Registered", "Unknown", "NodeNotFound", "Node not registered"),
    )
    assert len(roots(claim("a", *steps), claim("b", *steps), pending("cart"))) == 1
    idle = resource(
        "karpenter.sh/v1", "NodePool", "idle", None, READY, condition("NodeRegistrationHealthy", False)
    )
    assert not roots(claim("young", *steps, age=2), claim("old", READY, condition("Drifted", True)), idle)


def refused(name, why, **more):
    objects = pending(name, **more)
    return [
        *objects,
        event(objects[-1], "NotTriggerScaleUp", f"pod didn't trigger scale-up: {why}", type="Normal"),
    ]


def test_a_node_group_at_its_maximum_is_one_incident():
    found = diagnose([refused(name, "1 max node group size reached") for name in "ab"])
    assert found.alerts == ["scale-up-failing Deployment/shop/a"]


def test_a_limit_does_not_explain_a_pod_that_waits_for_another_reason():
    selective = pending("b", "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector.")
    assert len(roots(refused("a", "1 max node group size reached"), selective)) == 2


def test_a_pod_that_no_new_node_would_fit_is_its_own_fault():
    found = diagnose(refused("cart", "2 Insufficient cpu"))
    assert found.alerts == ["unschedulable Deployment/shop/cart"]
    assert "didn't trigger scale-up" in found.text


def test_a_pools_limit_and_an_autoscaler_that_is_down():
    cart = pending("cart")
    said = 'Failed to schedule pod, all available instance types exceed limits for nodepool: "general"'
    pool = resource("karpenter.sh/v1", "NodePool", "general", None, READY)
    assert roots(cart, event(cart[-1], "FailedScheduling", said), pool) == ["NodePool/general"]
    assert roots(cart, crashing("karpenter", "kube-system")) == ["Deployment/kube-system/karpenter"]
    assert roots(cart, workload("cluster-autoscaler", "kube-system", replicas=0)) == ["Deployment/shop/cart"]


@pytest.mark.parametrize(
    ("selector", "follows"),
    [
        ({"team": "ml"}, True),
        ({"karpenter.sh/nodepool": "general"}, True),
        ({"kubernetes.io/arch": "arm64"}, True),
        ({"team": "lm"}, False),
        ({"kubernetes.io/hostname": "gone"}, False),
    ],
)
def test_a_failing_pool_explains_only_pods_that_its_nodes_could_take(selector, follows):
    spec = {"template": {"metadata": {"labels": {"team": "ml"}}}}
    pool = resource("karpenter.sh/v1", "NodePool", "general", None, not_ready("NodeClassNotReady"), spec=spec)
    cart = pending("cart", "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.")
    cart[-1]["spec"]["nodeSelector"] = selector
    assert len(roots(pool, cart, node("a"))) == (1 if follows else 2)


def test_a_stopped_autoscaler_does_not_explain_a_claim():
    cart = pending("cart", "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.")
    assert len(roots(cart, pending("mail"), crashing("karpenter", "kube-system"))) == 2


def test_an_argo_error_that_is_reworded_keeps_its_start():
    error = condition("ComparisonError", "", message="open /tmp/8412: no such file")
    found = diagnose(application("cart", error)).only("argo-application-failing")
    symptoms, origin = Symptoms(library(), Tuning()), Origin("argo-cd", found.subject)
    seeing = Mock(stale=lambda _: False, blind_spots=lambda _: frozenset())
    for now in (NOW + timedelta(minutes=each) for each in (0, 6, 12)):
        symptoms.update({found.key: (replace(found, since=now), origin)}, seeing, now, set())
    assert symptoms.current[found.key].served
