import pytest

from playbooks.operators.claims import Claim, read

APPS_API = Claim("api", "v1.apps.openshift.io")
BUSY = "the server is currently unable to handle the request"
SILENT = "not ready since 2026-03-10 10:39:12 +0000 UTC because NodeStatusUnknown (Kubelet stopped posting.)"


@pytest.mark.parametrize(
    ("message", "claims"),
    [
        ("Available: v1.apps.openshift.io is not ready: 503", [APPS_API]),
        (f'APIServicesAvailable: "apps.openshift.io.v1" is not ready: 503 ({BUSY})', [APPS_API]),
        (
            f'APIServicesAvailable: "apps.openshift.io.v1" is not ready: an attempt failed with statusCode = 503, '
            f"err = {BUSY}",
            [APPS_API],
        ),
        (
            "APIServicesAvailable: apiservices.apiregistration.k8s.io/v1.apps.openshift.io: not available: "
            'endpoints for service/api in "openshift-apiserver" have no addresses with port name "https"',
            [APPS_API],
        ),
        (
            f'NodeControllerDegraded: The master nodes not ready: node "a.lab" {SILENT}, node "b" {SILENT}',
            [Claim("node", "a.lab"), Claim("node", "b")],
        ),
        (
            'NodeControllerDegraded: The master node(s) "a,b" not ready',
            [Claim("node", "a"), Claim("node", "b")],
        ),
        (
            "APIServerDeploymentAvailable: no apiserver.openshift-apiserver pods available on any node.",
            [Claim("workload", "apiserver", "openshift-apiserver")],
        ),
        ("Available: no daemon pods available on any node.", [Claim("workload", "")]),
        (
            "Available: no route controller manager deployment pods available on any node.",
            [Claim("workload", "route-controller-manager")],
        ),
        (
            "APIServerDeploymentDegraded: 1 of 3 requested instances are unavailable for apiserver.openshift-x ()",
            [Claim("workload", "apiserver", "openshift-x")],
        ),
        ("DeploymentAvailable: 0 replicas available for console deployment", [Claim("workload", "console")]),
        (
            'DaemonSet "/openshift-sdn/sdn" rollout is not making progress - last change 2026-03-10T09:00:00Z',
            [Claim("workload", "sdn", "openshift-sdn")],
        ),
        (
            "Available: The deployment does not have available replicas\n"
            "NodeCADaemonAvailable: The daemon set node-ca has available replicas\n"
            "ImagePrunerAvailable: Pruner CronJob has been created",
            [Claim("workload", "")],
        ),
        (
            "Failed to rollout the stack. Error: running task Updating node-exporter failed: reconciling "
            "node-exporter DaemonSet failed: updating DaemonSet object failed: waiting for DaemonSetRollout of "
            "openshift-monitoring/node-exporter: got 1 unavailable nodes",
            [Claim("workload", "node-exporter", "openshift-monitoring")],
        ),
        (
            "Unable to apply 4.7.7: timed out waiting for the condition during waitForDaemonsetRollout: Daemonset "
            "machine-config-daemon is not ready. status: (desired: 6, updated: 6, ready: 5, unavailable: 1)",
            [Claim("workload", "machine-config-daemon")],
        ),
        (
            'The "edge" ingress controller reports Available=False: IngressControllerUnavailable: One or more '
            "status conditions indicate unavailable: DeploymentAvailable=False (DeploymentUnavailable: The "
            "deployment has Available status condition set to False (reason: MinimumReplicasUnavailable))",
            [Claim("router", "edge")],
        ),
    ],
)
def test_known_wordings_are_read_whole(message, claims):
    assert read(message) == (tuple(claims), False)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Available: v1.apps.openshift.io is not ready: 401",
        "Available: v1.apps.openshift.io is not ready: 503\nWellKnownAvailable: the endpoint is not yet available",
        '"apps.openshift.io.v1" is not ready: an attempt failed with statusCode = 503, err = x509: expired',
        "EtcdMembersDegraded: 2 of 3 members are available, b is unhealthy",
        'ingresscontroller "default" is degraded: DeploymentReplicasAllAvailable=False (1/2), '
        "CanaryChecksSucceeding=False (CanaryChecksRepetitiveFailures)",
        "Available: v1.apps.openshift.io is not ready: 503" + "\n" * 20_000 + "and more",
    ],
    ids=lambda message: message[:50],
)
def test_anything_else_is_left_unread(message):
    assert read(message).unread
