import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, event, make, workload

TIMEOUT = "Unable to attach or mount volumes: unmounted volumes=[data]: timed out waiting for the condition"
CRASHING = {
    "restartCount": 9,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": {"exitCode": 1, "finishedAt": ago(minutes=2)}},
}


def storage_class(mode="Immediate"):
    return make(
        "storage.k8s.io/v1", "StorageClass", "gp3", provisioner="ebs.csi.aws.com", volumeBindingMode=mode
    )


def claim(phase="Pending", annotations=None, **spec):
    spec = {"storageClassName": "gp3", "accessModes": ["ReadWriteOnce"], **spec}
    metadata = {"annotations": annotations}
    return make(
        "v1", "PersistentVolumeClaim", "data", "shop", metadata=metadata, spec=spec, status={"phase": phase}
    )


def starting(name="web"):
    objects = workload(
        name, "shop", ready=False, status={"state": {"waiting": {"reason": "ContainerCreating"}}}
    )
    objects[-1]["status"]["phase"] = "Pending"
    objects[-1]["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    return objects


def test_a_claim_whose_class_is_out_of_sight_may_be_waiting_for_a_consumer():
    assert diagnose(claim()).codes == set()


def test_an_old_claims_hold_starts_with_its_first_consumer():
    web = starting()
    web[-1]["metadata"]["creationTimestamp"] = ago(minutes=1)
    placed = claim(annotations={"volume.kubernetes.io/selected-node": "node-a"})
    found = diagnose(storage_class("WaitForFirstConsumer"), placed, web)
    assert "volume-claim-pending" in found.codes
    assert found.alerts == []


def test_a_restore_in_progress_is_only_a_note():
    restoring = claim(dataSource={"kind": "VolumeSnapshot", "name": "nightly"})
    assert diagnose(storage_class(), restoring).only("volume-claim-pending").severity == "info"


@pytest.mark.parametrize(("name", "alerts"), [("ebs-csi-controller", 1), ("efs-csi-controller", 2)])
def test_only_the_claims_own_provisioner_is_blamed(name, alerts):
    sidecar = {"image": "registry.example.com/csi-provisioner:5"}
    driver = workload(name, "kube-system", ready=False, container=sidecar, status=CRASHING)
    assert len(diagnose(storage_class(), claim(), driver).alerts) == alerts


def test_the_drivers_pod_on_the_node_is_the_root():
    web = starting()
    message = "driver name ebs.csi.aws.com not found in the list of registered CSI drivers"
    driver = workload("ebs-csi-node", "kube-system", kind="DaemonSet", ready=False, status=CRASHING)
    found = diagnose(web, event(web[-1], "FailedMount", message), driver)
    assert found.alerts == ["crash-loop DaemonSet/kube-system/ebs-csi-node"]
    assert "volume-mount-failed" in found.codes


@pytest.mark.parametrize(
    "cause",
    [
        'configmap "settings" not found',
        'secret "tls" not found',
        'secrets "tls" not found',
        "configmap references non-existent config key: app.ini",
    ],
)
def test_missing_configuration_and_its_timeout_are_no_volume_fault(cause):
    web = starting()
    messages = (f'MountVolume.SetUp failed for volume "config" : {cause}', TIMEOUT)
    assert (
        "volume-mount-failed" not in diagnose(web, [event(web[-1], "FailedMount", m) for m in messages]).codes
    )


def test_a_later_sandbox_failure_shows_that_the_mount_succeeded():
    web = starting()
    timeout = event(web[-1], "FailedMount", TIMEOUT, last=ago(minutes=20))
    sandbox = event(web[-1], "FailedCreatePodSandBox", "failed to set up the network")
    assert "volume-mount-failed" in diagnose(web, timeout).codes
    assert "volume-mount-failed" not in diagnose(web, timeout, sandbox).codes


@pytest.mark.parametrize(("mode", "fails"), [("ReadWriteOnce", True), ("ReadWriteMany", False)])
def test_a_pod_on_another_node_holds_only_a_single_node_volume(mode, fails):
    holder = starting("old")
    holder[-1]["spec"]["nodeName"] = "node-b"
    holder[-1]["status"] = {"phase": "Running"}
    found = diagnose(starting(), holder, claim("Bound", accessModes=[mode]))
    assert ("volume-mount-failed" in found.codes) == fails
