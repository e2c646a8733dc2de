"""What each request's plan says, and when there is none."""

import pytest

from bot.diagnosis.fresh import FreshState
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.remedies import NoFix
from bot.diagnosis.requested_plans import plan_afresh
from bot.model.refs import Ref
from bot.model.tuning import Tuning
from tests.support.clock import StoppedClock
from tests.support.diagnosing import library
from tests.support.memory_api import MemoryApi
from tests.support.objects import NOW, ago, cluster_version, make, node, owned_by, workload

MCO = "machineconfiguration.openshift.io/"
LARGE = {"resources": {"requests": {"cpu": "1"}}}
SCRATCH = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}


async def outcome(action, objects, number=0):
    """For the first of the objects: `refused`, `low` or `high`, and all that is said."""
    clock, first = StoppedClock(NOW), objects[0]
    api = MemoryApi(clock, library())
    api.put(sized("node-a"), *objects)
    monitor, meta = Monitor("prod", api, library(), Tuning(), clock), first["metadata"]
    subject = Ref(
        first["kind"], meta.get("namespace", ""), meta["name"], first["apiVersion"].rpartition("/")[0]
    )
    fix = library().fixes[f"request-{action}"]
    try:
        plan = await plan_afresh(FreshState(api, library()), monitor, fix, subject, number, NOW)
    except NoFix as refusal:
        return "refused", str(refusal)
    return plan.risk, " ".join([plan.title, *map(str, plan.steps), *plan.notes])


def sized(name, *, ready=True, taint="", cordoned=False, **metadata):
    made = node(name, ready)
    made["status"]["allocatable"] = {"cpu": "4", "memory": "8Gi"}
    made["spec"] = {
        "unschedulable": cordoned,
        "taints": [{"key": taint, "effect": "NoSchedule"}] * bool(taint),
    }
    made["metadata"] |= metadata
    return made


def web(replicas=2, spec=None, pod=None, marks=None, **options):
    objects = workload("web", "shop", replicas=replicas, **options)
    objects[0]["spec"] |= spec or {}
    for each in objects:
        template = each if each["kind"] == "Pod" else each["spec"]["template"]
        template["spec"] |= pod or {}
        template["metadata"]["annotations"] = marks or {}
    return objects


def with_data():
    return web(container=SCRATCH, pod={"volumes": [{"name": "data", "emptyDir": {}}]})


def database(when_scaled):
    claims = {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}
    policy = {"persistentVolumeClaimRetentionPolicy": {"whenScaled": when_scaled}}
    return web(3, claims | policy, kind="StatefulSet")


def scaled_by(api_version, kind, annotations=None, **spec):
    spec["scaleTargetRef"] = {"kind": "Deployment", "name": "web"}
    return [
        *web(),
        make(api_version, kind, "web", "shop", metadata={"annotations": annotations or {}}, spec=spec),
    ]


def hpa():
    return scaled_by("autoscaling/v2", "HorizontalPodAutoscaler", minReplicas=2, maxReplicas=5)


def keda(**annotations):
    marks = {f"autoscaling.keda.sh/{key.replace('_', '-')}": value for key, value in annotations.items()}
    return scaled_by("keda.sh/v1alpha1", "ScaledObject", marks, minReplicaCount=1)


def quota(pods):
    hard = {"hard": {"pods": str(pods)}}
    return make("v1", "ResourceQuota", "few", "shop", spec=hard, status={**hard, "used": {"pods": "2"}})


def budget():
    spec = {"selector": {"matchLabels": {"app": "web"}}, "minAvailable": 2}
    return make("policy/v1", "PodDisruptionBudget", "web", "shop", spec=spec)


def in_rollout():
    objects = web()
    newer = make(
        "apps/v1", "ReplicaSet", "web-new", "shop", metadata={"ownerReferences": owned_by(objects[0])}
    )
    objects[-1]["metadata"]["ownerReferences"] = owned_by(newer)
    return [*objects, newer]


def released(*ages, **options):
    """With a ReplicaSet of each age in days, the last of which is the current revision."""
    deployment, current, *pods = web(**options)
    sets = [workload("web", "shop", container={"image": f"web:{n}"})[1] for n in range(len(ages) - 1)]
    for number, (each, days) in enumerate(zip([*sets, current], ages, strict=True), 1):
        each["metadata"] |= {"annotations": {"deployment.kubernetes.io/revision": str(number)}}
        each["metadata"]["creationTimestamp"] = ago(days=days)
        if each is not current:
            each["metadata"] |= {"name": f"web-{number}", "uid": str(number)}
    return [deployment, current, *sets, *pods]


def migration():
    template = {"spec": {"containers": [{"name": "migrate", "image": "registry.example.com/web:1"}]}}
    return make("batch/v1", "Job", "web-migrate", "shop", spec={"template": template}, status={"active": 1})


FLUX = {"kustomize.toolkit.fluxcd.io/name": "apps"}
HELM = {"meta.helm.sh/release-name": "shop"}
ARGO = {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"}
OPERATOR = owned_by(make("db.example.com/v1", "Cluster", "main", "shop"))
UPDATING = {f"{MCO}currentConfig": "a", f"{MCO}desiredConfig": "b"}
UPGRADE = cluster_version(upgrading_since=ago(minutes=20))
CASES = {
    "restart-one-pod": ("restart", web()[::-1], 0, "low", "Evict Pod shop/web-5d8f-1"),
    "restart-under-flux": ("restart", web(labels=FLUX), 0, "low", "One at a time"),
    "restart-under-an-operator": ("restart", web(ownerReferences=OPERATOR), 0, "low", "an order of its own"),
    "restart-one-replica": ("restart", web(1), 0, "high", "Its only pod stops"),
    "restart-empty-dir": ("restart", with_data(), 0, "high", "lost for good"),
    "restart-no-pods": ("restart", web(0), 0, "refused", "change nothing"),
    "restart-bare-pod": ("restart", [make("v1", "Pod", "bare", "shop")], 0, "refused", "No controller"),
    "restart-in-a-rollout": ("restart", in_rollout(), 0, "refused", "in a rollout"),
    "restart-marked": ("restart", web(marks={"karpenter.sh/do-not-disrupt": "true"}), 0, "refused", "not safe"),
    "restart-on-a-cordoned-node": ("restart", [*web(), sized("node-a", cordoned=True)], 0, "refused", "no node"),
    "restart-openshift-in-an-upgrade": (
        "restart", [*workload("dns", "openshift-dns", replicas=2), UPGRADE], 0, "refused", "during an upgrade"
    ),
    "scale-within-quota": ("scale", [*web(), quota(4)], 4, "low", "Patch"),
    "scale-past-quota": ("scale", [*web(), quota(4)], 5, "refused", "pods would reach 5 of 4"),
    "scale-with-room": ("scale", web(container=LARGE), 4, "low", "Patch"),
    "scale-without-room": ("scale", web(container=LARGE), 5, "refused", "room for only 2 of 3"),
    "scale-up-loses-nothing": ("scale", with_data(), 3, "low", "Patch"),
    "scale-down-empty-dir": ("scale", with_data(), 1, "high", "lost for good"),
    "scale-below-budget": ("scale", [*web(), budget()], 1, "high", "fewer than the 2 pods"),
    "scale-claims-kept": ("scale", database("Retain"), 2, "high", "data-web-2 is kept"),
    "scale-claims-deleted": ("scale", database("Delete"), 1, "high", "data-web-1 and data-web-2 is deleted"),
    "scale-within-hpa": ("scale", hpa(), 4, "low", "may undo this within seconds"),
    "scale-above-hpa": ("scale", hpa(), 6, "refused", "Change its maxReplicas"),
    "scale-below-hpa": ("scale", hpa(), 1, "refused", "Change its minReplicas"),
    "scale-hpa-to-zero": ("scale", hpa(), 0, "high", "stops acting"),
    "scale-keda-to-zero": ("scale", keda(), 0, "refused", "Change its minReplicaCount"),
    "scale-keda-paused": ("scale", keda(paused="true"), 0, "high", "is paused"),
    "scale-keda-held": ("scale", keda(paused_replicas="2"), 3, "refused", "held at 2"),
    "scale-helm": ("scale", web(annotations=HELM), 3, "low", "next deploy by Helm"),
    "scale-flux": ("scale", web(labels=FLUX), 3, "refused", "managed by Flux"),
    "scale-argo": ("scale", web(annotations=ARGO), 3, "refused", "managed by Argo CD"),
    "scale-operator": ("scale", web(ownerReferences=OPERATOR), 3, "refused", "operator of Cluster main"),
    "rollback-migrated": ("rollback", [*released(5, 1), migration()], 0, "high", "ran Job web-migrate"),
    "rollback-of-a-rollback": ("rollback", released(1, 5), 0, "high", "rolled back before"),
    "rollback-paused": ("rollback", released(5, 1, spec={"paused": True}), 0, "refused", "is paused"),
    "rollback-flux": ("rollback", released(5, 1, labels=FLUX), 0, "refused", "managed by Flux"),
    "cordon-one-of-two": ("cordon", [sized("node-b", ownerReferences=OPERATOR)], 0, "low", "no drain"),
    "cordon-last-worker": ("cordon", [sized("node-a"), sized("cp", taint="control-plane")], 0, "high", "last"),
    "cordon-machine-config": ("cordon", [sized("node-b", annotations=UPDATING)], 0, "low", "may uncordon"),
    "cordon-cordoned": ("cordon", [sized("node-b", cordoned=True)], 0, "refused", "change nothing"),
    "uncordon-updating": ("uncordon", [sized("b", cordoned=True, annotations=UPDATING)], 0, "refused", "updating"),
    "uncordon-in-an-upgrade": ("uncordon", [sized("b", cordoned=True), UPGRADE], 0, "high", "upgrading"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
async def test_a_request_is_judged_by_what_follows_from_it(case):
    action, objects, number, risk, words = CASES[case]
    judged, said = await outcome(action, objects, number)
    assert (judged, words in said) == (risk, True), said
