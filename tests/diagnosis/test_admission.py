"""No plan is offered whose new pods could not start. Each refusal has a look-alike that is offered."""

import copy

import pytest

from bot.model.plans import Change
from tests.support.objects import cluster_version, make, workload
from tests.support.replacing import (
    NEW_IMAGE,
    RECREATE,
    SIZED,
    WEB,
    assert_judged,
    evicted,
    limit_range,
    patched,
    quota,
    rolling,
    sized_node,
    web,
)

LIMIT_ONLY = {"limits": {"memory": "256Mi"}}
PROXY = {"name": "proxy", "resources": {"limits": {"memory": "100Mi"}, "requests": {"memory": "50Mi"}}}
NODE = sized_node("node-a", "8Gi")


@pytest.mark.parametrize(
    ("objects", "name", "used", "enough", "too_little"),
    [
        (web(RECREATE), "limits.memory", "256Mi", "512Mi", "511Mi"),
        (web(), "limits.memory", "256Mi", "768Mi", "767Mi"),
        (web(replicas=3), "limits.memory", "768Mi", "1792Mi", "1791Mi"),
        (web(replicas=4), "limits.memory", "1Gi", "2Gi", "2047Mi"),
        (web(rolling(maxSurge=0, maxUnavailable=1), replicas=2), "limits.memory", "1Gi", "1536Mi", "1535Mi"),
        (web(kind="StatefulSet", replicas=2), "limits.memory", "512Mi", "1Gi", "1023Mi"),
        (web(kind="DaemonSet", replicas=3), "limits.memory", "768Mi", "1536Mi", "1535Mi"),
        (web(RECREATE, resources=LIMIT_ONLY), "memory", "0", "512Mi", "511Mi"),
        (web(), "requests.memory", "128Mi", "256Mi", "255Mi"),
        (web(), "pods", "5", "6", "5"),
        (web(RECREATE), "count/pods", "5", "5", "4"),
        (web(resources={"limits": {"example.com/gpu": 1}}), "requests.example.com/gpu", "1", "2", "1"),
        (web(resources={**SIZED, "requests": {"memory": "1Mi", "cpu": "0.1"}}), "cpu", "200m", "0.3", "299m"),
        (web(RECREATE, {"initContainers": [PROXY]}), "limits.memory", "256Mi", "512Mi", "511Mi"),
        (
            web(RECREATE, {"initContainers": [PROXY | {"restartPolicy": "Always"}]}),
            *("limits.memory", "356Mi", "612Mi", "611Mi"),
        ),
        (web(pod={"resources": {"limits": {"memory": "1Gi"}}}), "limits.memory", "1Gi", "2Gi", "2047Mi"),
    ],
)
def test_a_quota_must_have_room_at_every_stage(objects, name, used, enough, too_little):
    assert_judged(patched(objects, NODE, quota(used, enough, name)), None)
    assert_judged(patched(objects, NODE, quota(used, too_little, name)), f"{name} would reach")


def test_an_injected_sidecar_counts_against_the_quota():
    objects = web()
    objects[-1]["spec"]["containers"].append(PROXY)
    assert_judged(patched(objects, quota("356Mi", "967Mi")), "968Mi of 967Mi, as a new pod starts before")


def by_class(operator, *values):
    scope = {"scopeName": "PriorityClass", "operator": operator, "values": list(values)}
    return {"scopeSelector": {"matchExpressions": [scope]}}


@pytest.mark.parametrize(
    ("scope", "applies"),
    [
        ({"scopes": ["NotTerminating", "NotBestEffort"]}, True),
        ({"scopes": ["Terminating"]}, False),
        ({"scopes": ["BestEffort"]}, False),
        ({"scopes": ["CrossNamespacePodAffinity"]}, False),
        (by_class("In", "usual"), True),
        (by_class("In", "batch"), False),
        (by_class("NotIn", "batch"), True),
        (by_class("DoesNotExist"), False),
    ],
)
def test_a_quota_counts_only_within_its_scopes(scope, applies):
    objects = web()
    objects[-1]["spec"]["priorityClassName"] = "usual"  # the cluster's default, so not in the template
    assert_judged(patched(objects, quota("1", "1", "pods", **scope)), applies and "ResourceQuota team")


@pytest.mark.parametrize(("hard", "why"), [("4Gi", None), ("2Gi", "ClusterResourceQuota teams")])
def test_openshifts_quota_over_several_namespaces_counts_too(hard, why):
    own = quota("2Gi", hard)
    body = {"spec": {"quota": own["spec"]}, "status": {"total": own["status"]}}
    shared = make("quota.openshift.io/v1", "AppliedClusterResourceQuota", "teams", "shop", **body)
    assert_judged(patched(web(), cluster_version(), shared), why)


@pytest.mark.parametrize(
    ("objects", "bounds", "why"),
    [
        (web(), limit_range(max={"memory": "512Mi"}), None),
        (web(), limit_range(max={"memory": "500Mi"}), "maximum of 500Mi"),
        (web(), limit_range(min={"memory": "128Mi"}), None),
        (web(), limit_range(min={"memory": "129Mi"}), "minimum of 129Mi"),
        (web(), limit_range(maxLimitRequestRatio={"memory": "4"}), None),
        (web(), limit_range(maxLimitRequestRatio={"memory": "3500m"}), "maxLimitRequestRatio of 3.5"),
        (web(resources=LIMIT_ONLY), limit_range(maxLimitRequestRatio={"memory": 1}), None),
        (web(), limit_range("Pod", max={"memory": "512Mi"}), None),
        (web(), limit_range("Pod", max={"cpu": "1"}), "no limit"),
        (web(), limit_range(max={"cpu": "1"}), None),
        (web(), limit_range("PersistentVolumeClaim", min={"storage": "1Gi"}), None),
        (
            web(pod={"initContainers": [PROXY | {"restartPolicy": "Always"}]}),
            limit_range("Pod", max={"memory": "600Mi"}),
            "the pod would have a request of 178Mi and a limit of 612Mi",
        ),
        (
            web(resources={**SIZED, "requests": {"memory": "128Mi", "cpu": "2"}}),
            limit_range(default={"cpu": "1"}),
            "more cpu than its limit",
        ),
    ],
)
def test_a_limit_range_must_admit_the_pod_with_its_defaults(objects, bounds, why):
    assert_judged(patched(objects, NODE, bounds), why)


@pytest.mark.parametrize(
    ("whole", "resources", "why"),
    [
        ({"limits": {"memory": "512Mi"}}, SIZED, None),
        ({"limits": {"memory": "400Mi"}}, SIZED, "pass the pod's own of 400Mi"),
        ({"requests": {"memory": "300Mi"}}, SIZED, None),
        ({"requests": {"memory": "300Mi"}}, LIMIT_ONLY, "more memory than the pod's own 300Mi"),
    ],
)
def test_containers_must_fit_into_their_pods_own_resources(whole, resources, why):
    assert_judged(patched(web(pod={"resources": whole}, resources=resources), NODE), why)


def test_an_eviction_is_refused_where_the_namespace_no_longer_admits_the_pod():
    objects = web(replicas=2)
    assert_judged(evicted(objects, quota("512Mi", "512Mi")), None)
    assert_judged(evicted(objects, quota("512Mi", "400Mi")), "ResourceQuota team")
    assert_judged(evicted(objects, limit_range(max={"memory": "200Mi"})), "LimitRange bounds")
    assert_judged(evicted(objects, quota("0", "8", "limits.cpu")), "container web sets no limits.cpu")
    assert_judged(evicted(objects, quota("0", "8", "limits.cpu"), limit_range(default={"cpu": "1"})), None)


def test_going_back_to_pods_that_still_run_needs_no_room():
    deployment, good_set, good_pod = web()
    good = copy.deepcopy(deployment["spec"]["template"])
    newer, bad_set, bad_pod = web(container={"args": ["--new"]})
    bad_set["metadata"]["name"] = bad_pod["metadata"]["ownerReferences"][0]["name"] = "web-77c9"
    bad_pod["metadata"]["name"] = "web-77c9-0"
    back = [Change("/spec/template", newer["spec"]["template"], good)]
    full = quota("1", "1", "pods")
    assert_judged(patched(newer, good_set, good_pod, bad_set, bad_pod, full, changes=back), None)
    assert_judged(patched(newer, bad_set, bad_pod, full, changes=back), "pods would reach 2 of 1")


def test_a_new_template_needs_room_for_its_replica_set():
    name = "count/replicasets.apps"
    assert_judged(patched(web(RECREATE), quota("5", "5", name)), "the new ReplicaSet")
    assert_judged(patched(web(RECREATE), quota("4", "5", name)), None)
    assert_judged(patched(web(kind="StatefulSet"), quota("5", "5", name)), None)
    earlier = web(replicas=0, container={"image": NEW_IMAGE.after})[1]
    earlier["metadata"]["name"] = "web-77c9"
    assert_judged(patched(web(RECREATE), earlier, quota("5", "5", name), changes=[NEW_IMAGE]), None)


def test_affinity_to_another_namespace_brings_pods_into_that_scope():
    forbidding = quota("0", "0", "pods", scopes=["CrossNamespacePodAffinity"])
    assert_judged(patched(web(pod=apart(namespaceSelector={})), forbidding), "ResourceQuota team")


def test_a_cron_jobs_later_pods_are_held_to_the_limits_too():
    template = web()[0]["spec"]["template"]
    job = make("batch/v1", "CronJob", "web", "shop", spec={"jobTemplate": {"spec": {"template": template}}})
    changes = [Change(f"/spec/jobTemplate{WEB}/resources/limits/memory", "256Mi", "1Gi")]
    assert patched(job, changes=changes).plans[0].risk == "low"
    assert_judged(patched(job, limit_range(max={"memory": "512Mi"}), changes=changes), "maximum")


def test_a_patch_that_makes_no_sense_is_refused_in_words():
    assert_judged(patched(web(), changes=[Change(f"{WEB}/resources", SIZED, "more")]), "malformed")


def hungry(spec=RECREATE, **more):
    """Its request follows its limit, so it grows from 256Mi to 512Mi. A neighbour holds 600Mi of node-a."""
    objects = web(spec, resources=LIMIT_ONLY | {"requests": {}}, **more)
    for pod in (each for each in objects if each["kind"] == "Pod"):
        pod["spec"]["containers"][0]["resources"]["requests"] = {"memory": "256Mi"}
    return [objects, workload("db", "other", container={"resources": {"requests": {"memory": "600Mi"}}})]


FULL = sized_node("node-a", "1Gi")
TAINTED = sized_node("node-b", "8Gi", taints=[{"key": "gpu", "value": "yes", "effect": "NoSchedule"}])
CLAIM = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
ZONE = "topology.kubernetes.io/zone"


@pytest.mark.parametrize(
    ("objects", "nodes", "fits"),
    [
        (hungry(), [sized_node("node-a", "1112Mi")], True),
        (hungry(), [FULL], False),
        (hungry({}), [sized_node("node-a", "1112Mi")], False),
        (hungry({}), [sized_node("node-a", "1368Mi")], True),
        (hungry(), [FULL, sized_node("node-b", "512Mi")], True),
        (hungry(replicas=2), [FULL, sized_node("node-b", "512Mi")], False),
        (hungry(), [FULL, sized_node("node-b", "8Gi", unschedulable=True)], False),
        (hungry(), [FULL, TAINTED], False),
        (hungry(pod={"tolerations": [{"key": "gpu", "value": "yes"}]}), [FULL, TAINTED], True),
        (hungry(pod={"nodeSelector": {"pool": "a"}}), [FULL, sized_node("node-b", "8Gi")], False),
        (
            hungry(pod={"nodeSelector": {"pool": "a"}}),
            [FULL, sized_node("node-b", "8Gi", {"pool": "a"})],
            True,
        ),
        (
            hungry(pod=CLAIM),
            [sized_node("node-a", "1Gi", {ZONE: "a"}), sized_node("b", "8Gi", {ZONE: "b"})],
            False,
        ),
        (
            hungry(pod=CLAIM),
            [sized_node("node-a", "1Gi", {ZONE: "a"}), sized_node("b", "8Gi", {ZONE: "a"})],
            True,
        ),
        (hungry({}, kind="DaemonSet"), [FULL, sized_node("node-b", "8Gi")], False),
        (hungry({}, kind="DaemonSet"), [sized_node("node-a", "1112Mi")], True),
    ],
)
def test_a_request_that_grows_needs_room_on_a_node(objects, nodes, fits):
    assert_judged(patched(objects, nodes), not fits and "room for")


HOST = "kubernetes.io/hostname"
ROOMY = sized_node("node-b", "8Gi")


def apart(app="web", **term):
    terms = [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": HOST, **term}]
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


def spread(objects):
    """Its second pod is on node-b."""
    objects[0][-1]["spec"]["nodeName"] = "node-b"
    return objects


@pytest.mark.parametrize(
    ("objects", "stuck"),
    [
        (web(pod=apart()), True),
        (web(container={"ports": [{"containerPort": 80, "hostPort": 80}]}), True),
        (web(pod={"hostNetwork": True}, container={"ports": [{"containerPort": 80}]}), True),
        (web(container={"ports": [{"containerPort": 80}]}), False),
        (web(pod=apart("db")), False),
        (web(pod=apart(matchLabelKeys=["pod-template-hash"])), False),
        (web(pod=apart(namespaces=["other"])), False),
        (web(RECREATE, apart()), False),
    ],
)
def test_a_surge_of_pods_that_cannot_share_a_node_needs_a_spare_one(objects, stuck):
    assert_judged(patched(objects, NODE), stuck and "one pod to a node")
    assert_judged(patched(objects, NODE, ROOMY), None)


def test_a_surge_is_withheld_only_where_the_nodes_are_seen_to_be_full():
    assert_judged(patched(web(), sized_node("node-a", "255Mi")), "beside the old one")
    assert_judged(patched(web(), sized_node("node-a", "256Mi")), None)
    assert_judged(patched(web(), unreadable=["Node"]), None)


def test_a_live_surge_does_not_read_the_pods_of_other_namespaces():
    objects = [web(), hungry()[1], sized_node("node-a", "800Mi")]
    assert_judged(patched(objects), None)
    assert_judged(patched(objects, live=False), "beside the old one")


def test_a_pod_that_outgrows_its_node_cannot_move_in_with_one_that_repels_it():
    assert_judged(patched(spread(hungry({}, kind="StatefulSet", replicas=2)), FULL, ROOMY), None)
    objects = spread(hungry({}, kind="StatefulSet", replicas=2, pod=apart()))
    assert_judged(patched(objects, FULL, ROOMY), "only 1 of 2 pods")


@pytest.mark.parametrize(("zones", "fits"), [("aa", True), ("ab", False), (["", ""], False)])
def test_each_pod_of_a_stateful_set_needs_room_where_its_own_volume_is(zones, fits):
    here, there = ({ZONE: zone} if zone else {} for zone in zones)
    nodes = [sized_node("node-a", "1Gi", here), sized_node("node-b", "8Gi", there)]
    objects = spread(hungry({}, kind="StatefulSet", replicas=2, pod=CLAIM))
    assert_judged(patched(objects, nodes), not fits and "its volume")


def test_without_zones_a_volume_may_be_local_unless_two_nodes_share_it():
    assert_judged(patched(hungry(pod=CLAIM), FULL, ROOMY), "its volume")
    assert_judged(patched(spread(hungry(pod=CLAIM, replicas=2)), FULL, ROOMY), None)


@pytest.mark.parametrize("plan", [patched, evicted])
def test_a_node_that_was_tainted_since_does_not_take_its_pod_back(plan):
    taint = {"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}
    objects, tainted = web(RECREATE), sized_node("node-a", "8Gi", taints=[taint])
    assert_judged(plan(objects, tainted), "no node")
    assert_judged(plan(objects, tainted, ROOMY), None)
    objects[-1]["spec"]["tolerations"] = [taint | {"operator": "Exists"}]  # as admission adds them
    assert_judged(plan(objects, tainted), None)


def test_a_request_that_stays_needs_no_look_at_the_nodes():
    assert_judged(patched(hungry(), FULL, changes=[NEW_IMAGE], unreadable=["Node"]), None)


def test_a_pod_on_a_cordoned_node_is_evicted_only_if_it_has_somewhere_to_go():
    cordoned = sized_node("node-a", "8Gi", unschedulable=True)
    assert_judged(evicted(web(), cordoned), "no node")
    assert_judged(evicted(web(), cordoned, sized_node("node-b", "1Gi")), None)


@pytest.mark.parametrize(
    ("kind", "what"), [("LimitRange", "LimitRanges"), ("ResourceQuota", "ResourceQuotas"), ("Node", "nodes")]
)
def test_what_cannot_be_read_withholds_the_button_and_is_owed_on_a_dump(kind, what):
    everything = [NODE, limit_range(), quota("256Mi", "8Gi")]
    assert_judged(patched(hungry(), everything, unreadable=[kind]), what)
    (plan,) = patched(hungry(), [each for each in everything if each["kind"] != kind], live=False).plans
    assert [what in check for check in plan.owed] == [True]
    assert patched(hungry(), everything, live=False).plans[0].owed == ()


def test_a_quota_that_is_not_counted_yet_is_not_known_to_be_fine():
    assert_judged(patched(web(), quota("0", "8Gi") | {"status": {}}), "what is in use")
    assert_judged(patched(web(), quota("0", "300Mi") | {"status": {}}, live=False), "would reach")
