"""What is noted as a change, what is withheld, what reaches a finding, and the bounds."""

import copy
from collections import Counter
from datetime import timedelta

import msgspec
import pytest

from bot.cluster import history as bounds
from bot.cluster.changes.config_map_shape import CONFIG_MAP
from bot.cluster.changes.config_maps import RESTLESS
from bot.cluster.decoding import Decoder
from bot.diagnosis.monitor import Monitor
from bot.model.changes import Change
from bot.model.kinds import DEPLOYMENT, NAMESPACE, NODE
from bot.model.tuning import Tuning
from tests.support.clock import StoppedClock
from tests.support.deploys import HEALTHY, NEW, OLD, REVISION, deployed, wrote
from tests.support.diagnosing import library
from tests.support.objects import NOW, ago, make, node, service, workload
from tests.support.scripted import see_everything

WEB = DEPLOYMENT.ref("web", "shop")
SHOP = NAMESPACE.ref("shop")


class Watched:
    """A monitor that is fed as a watch feeds it."""

    def __init__(self, *objects):
        self.clock = StoppedClock(NOW)
        self.monitor = Monitor("prod", None, library(), Tuning(config_map_changes=True), self.clock)
        self.state, self.history = self.monitor.state, self.monitor.state.history
        self._kinds = {kind.resource.kind: kind for kind in (*library().kinds.values(), CONFIG_MAP)}
        self.state.questions.add(lambda check: self.state.answers.setdefault(check, ()))
        self.put(*objects)
        see_everything(self.state)
        self.state.follower.recover()

    def put(self, *objects):
        for obj in objects:
            kind = self._kinds[obj["kind"]]
            state = self.monitor.config_maps.state if kind is CONFIG_MAP else self.state
            state.put(kind.id, Decoder(kind).from_json(msgspec.json.encode(obj)))

    def edit(self, obj, manager="", seconds=1, **spec):
        self.clock.skip(seconds=seconds)
        obj["spec"] = {key: value for key, value in (obj.get("spec", {}) | spec).items() if value is not None}
        if "generation" in obj["metadata"]:
            obj["metadata"]["generation"] += 1
        if manager:
            obj["metadata"]["managedFields"] = [wrote(manager, self.clock.now().isoformat(), *spec)]
        self.put(obj)

    def told(self, ref=SHOP):
        return [(change.summary, change.manager) for change in self.monitor.view().changes(ref)]


def with_container(deployment, **container):
    template = copy.deepcopy(deployment["spec"]["template"])
    template["spec"]["containers"][0] |= container
    return template


def config_map(name, **data):
    return make("v1", "ConfigMap", name, "shop", data=data)


def policy(name, app, created=None):
    metadata = {"generation": 1, "creationTimestamp": created or ago(minutes=12)}
    spec = {"podSelector": {"matchLabels": {"app": app}}}
    return make("networking.k8s.io/v1", "NetworkPolicy", name, "shop", metadata=metadata, spec=spec)


def test_lists_relists_and_status_updates_are_no_changes_and_the_cache_keeps_no_document():
    objects = [
        *workload("web", "shop"),
        service("web", "shop", "web"),
        node("node-a"),
        config_map("a", k="v"),
    ]
    watched = Watched(*objects)
    objects[0]["status"]["readyReplicas"] = 0
    objects[-1]["metadata"]["labels"] = {"helm.sh/chart": "web-2"}
    watched.put(*objects)

    assert not list(watched.history)
    assert watched.monitor.view().resolve(WEB).source is None


def test_each_aspect_is_told_with_its_manager_and_later_its_revision_and_cause():
    web, front, worker = workload("web", "shop")[0], service("web", "shop", "web"), node("node-a")
    watched = Watched(web, front, worker)

    watched.edit(web, "helm", template=with_container(web, image="registry.example.com/web:2"))
    web["metadata"]["annotations"] = {REVISION: "2", "kubernetes.io/change-cause": "Release 2"}
    watched.put(web)
    watched.edit(web, "kube-controller-manager", replicas=3)
    watched.edit(front, "kubectl-edit", selector={"app": "wb"})
    watched.edit(worker, "kubectl-cordon", unschedulable=True)
    watched.edit(worker, taints=[{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}])
    watched.edit(worker, seconds=60, unschedulable=None)
    watched.state.remove("Service", "shop", "web")

    assert watched.told() == [
        ("deleted", ""),
        ("selector.app: web → wb", "kubectl-edit"),
        ("replicas 1 → 3", "kube-controller-manager"),
        ("image web:1 → web:2", "helm"),
    ]
    assert watched.told(NODE.ref("node-a")) == [("uncordoned", ""), ("cordoned", "kubectl-cordon")]
    release = watched.history.of(WEB)[-1]
    assert (release.revision, release.cause) == (2, "Release 2")


@pytest.mark.parametrize(
    "container",
    [
        {"env": [{"name": "MODE", "value": "hunter2"}]},
        {"args": ["--login", "hunter2"]},
        {"command": ["sh", "-c", "run hunter2"]},
        {"livenessProbe": {"exec": {"command": ["check", "hunter2"]}}},
        {"readinessProbe": {"httpGet": {"httpHeaders": [{"name": "X-Who", "value": "hunter2"}]}}},
    ],
)
def test_values_are_withheld_from_the_diff_and_from_a_recorded_command(container):
    web = workload("web", "shop")[0]
    watched = Watched(web)
    web["metadata"]["annotations"] = {
        "kubernetes.io/change-cause": "kubectl set env deploy/web PIN=4711 --record"
    }

    watched.edit(web, template=with_container(web, **container))

    (change,) = watched.history
    assert change.diff or change.summary
    assert change.cause == "kubectl set env deploy/web …"
    assert b"hunter2" not in msgspec.json.encode(change)


def test_of_a_config_map_only_the_fact_is_kept_and_a_restless_one_is_told_once():
    watched = Watched(config_map("settings", key="hunter1"), config_map("status", beat="0"))
    watched.put(config_map("settings", key="hunter2"))
    for beat in range(1, 200):
        watched.clock.skip(seconds=10)
        watched.put(config_map("status", beat=str(beat)))

    assert watched.told() == [(RESTLESS, ""), ("data changed", "")]
    assert "hunter" not in repr([*watched.history, *watched.monitor.config_maps.state.tables["ConfigMap"]])


def test_a_finding_gets_the_changes_to_what_its_subject_uses_and_no_others():
    uses = {"envFrom": [{"configMapRef": {"name": "settings"}}]}
    front, other = service("web", "shop", "web"), service("mail", "shop", "mail")
    nodes = [node("node-a"), node("node-b")]
    maps = [config_map("settings", k="1"), config_map("unused", k="1")]
    policies = [policy("web", "web"), policy("mail", "mail"), policy("old", "web", ago(hours=2))]
    watched = Watched(*deployed(new=NEW | uses, old=OLD | uses), front, other, *nodes, *maps, *policies)

    def subjects():
        for _ in range(3):
            watched.monitor.engine.run(watched.clock.now())
            watched.state.changes.tell("", None, None, list(watched.state.answers))
        finding, _ = watched.monitor.engine.found(("crash-loop", WEB))
        return {change.subject.slashed for change in finding.changes}

    assert subjects() == {"Deployment/shop/web", "NetworkPolicy/shop/web"}
    for each in nodes:
        watched.edit(each, unschedulable=True)
    assert subjects() == {"Deployment/shop/web", "NetworkPolicy/shop/web", "Node/node-a"}
    for each in (front, other):
        watched.edit(each, selector={"app": "none"})
    watched.clock.skip(seconds=1)
    watched.put(config_map("settings", k="2"), config_map("unused", k="2"))
    assert subjects() - {"Deployment/shop/web", "NetworkPolicy/shop/web"} == {
        "Service/shop/web",
        "ConfigMap/shop/settings",
    }


def test_a_standby_that_takes_over_repeats_nothing():
    leader, standby = Watched(*deployed(HEALTHY)), Watched(*deployed(HEALTHY))
    for watched in (leader, standby):
        web = deployed(HEALTHY)[0]
        watched.edit(web, "helm", replicas=2)
    standby.edit(web, "helm", seconds=20, replicas=3)

    standby.history.restore(list(leader.history))

    assert standby.told() == [("replicas 2 → 3", "helm"), *leader.told()]
    assert len(leader.told()) == 2


def test_churn_stays_within_bounds_and_pushes_out_nobody_else():
    history = Watched().history

    def add(name, namespace, aspect, number):
        at = NOW + timedelta(seconds=number)
        history.add(Change(subject=DEPLOYMENT.ref(name, namespace), at=at, summary="", aspect=aspect))

    add("web", "shop", "template", 0)
    add("quiet", "ci", "template", 0)
    for number in range(1, 3000):
        add("web", "shop", "replicas", number)
        add("restless", "ci", "template", number)
        add(f"scaled-{number}", f"team-{number}", "replicas", number)
    assert Counter(change.aspect for change in history.of(WEB)) == {"template": 1, "replicas": 5}
    assert history.of(DEPLOYMENT.ref("quiet", "ci"))

    for number in range(6000):
        add(f"preview-{number}", "ci", "template", number)
    sizes = Counter(change.aspect for change in history)
    assert sizes["template"] <= bounds.MOST_CHANGES and sizes["replicas"] <= bounds.MOST_SCALINGS
    assert "template" in [change.aspect for change in history.of(WEB)]

    history.clock.skip(days=15)
    history.expire()
    assert not list(history)
