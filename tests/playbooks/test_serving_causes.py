"""Sandboxes, evictions, hooks and schedulers."""

import copy

import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, condition, event, make, node, workload

SANDBOX = "Failed to create pod sandbox: rpc error: code = Unknown desc = "
NETWORK = f'{SANDBOX}failed to setup network for sandbox "{"a" * 64}": '
NO_ADDRESS = (
    f'{NETWORK}plugin type="bridge" failed (add): no IP addresses available in range set: 10.1.0.1-10.1.0.9'
)
OWN_LIMIT = 'Usage of EmptyDir volume "cache" exceeds the limit "1Gi". '
NODE_LOW = "The node was low on resource: memory. Container web was using 9Gi, request is 0. "


def creating(name, message, on="node-a", limit=None, **more):
    waiting = {"state": {"waiting": {"reason": "ContainerCreating"}}}
    container = {"resources": {"limits": {"memory": limit}}} if limit else None
    objects = workload(name, "shop", ready=False, status=waiting, container=container)
    objects[-1]["status"]["phase"] = "Pending"
    objects[-1]["spec"]["nodeName"] = on
    return [*objects, event(objects[-1], "FailedCreatePodSandBox", message, **({"count": 30} | more))]


def test_nodes_without_addresses_are_one_incident():
    found = diagnose(
        creating("web", NO_ADDRESS), creating("cart", NO_ADDRESS), creating("mail", NO_ADDRESS, "node-b")
    )
    assert found.alerts == ["node-sandboxes-failing Node/node-a"]
    assert "no IP addresses available" in found.text


def test_a_network_plugin_that_crashes_is_the_root():
    crashing = {"restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    plugin = workload("calico-node", "kube-system", kind="DaemonSet", ready=False, status=crashing)
    found = diagnose(plugin, creating("web", f"{NETWORK}plugin failed"), node("node-a"))
    assert found.alerts == ["crash-loop DaemonSet/kube-system/calico-node"]


@pytest.mark.parametrize(
    ("message", "limit"),
    [
        (f"{SANDBOX}container init was OOM-killed (memory limit too low?)", "2Mi"),
        (f"{SANDBOX}set memory limit 8388608 too low; should be at least 12582912", "8Mi"),
        (f"{SANDBOX}getting the final child's pid from pipe caused: EOF", "128m"),
    ],
)
def test_a_limit_too_small_to_start_is_the_workloads_own_fault(message, limit):
    found = diagnose(creating("web", message, limit=limit), creating("cart", NO_ADDRESS))
    assert sorted(found.alerts) == [
        "node-sandboxes-failing Node/node-a",
        "pod-sandbox-failed Deployment/shop/web",
    ]
    assert f"The memory limit of web is {limit}" in found.text


def test_one_early_failure_does_not_explain_a_slow_pull():
    assert diagnose(creating("web", NO_ADDRESS, count=1, last=ago(minutes=7))).codes == {
        "workload-unavailable"
    }


def test_a_start_error_is_put_in_plain_words():
    message = 'unable to start container process: exec: "serve": executable file not found in $PATH'
    status = {"state": {"terminated": {"reason": "StartError", "exitCode": 128, "message": message}}}
    assert (
        "its command is not in the image"
        in diagnose(workload("web", "shop", ready=False, status=status)).text
    )


def evicted(message, *lives):
    """A healthy workload, with a pod for each (made, evicted), in minutes ago."""
    objects = workload("web", "shop")
    for number, (made, ended) in enumerate(lives):
        pod = copy.deepcopy(objects[2])
        pod["metadata"] |= {"name": f"web-5d8f-e{number}", "creationTimestamp": ago(minutes=made)}
        ready = condition("Ready", False, since=ago(minutes=ended))
        pod["status"] = {"phase": "Failed", "reason": "Evicted", "message": message, "conditions": [ready]}
        objects.append(pod)
    return objects


def test_an_eviction_loop_alerts_even_while_the_newest_pod_is_ready():
    found = diagnose(evicted(OWN_LIMIT, (32, 22), (22, 12), (12, 2)))
    assert found.alerts == ["eviction-loop Deployment/shop/web"]
    assert "EmptyDir volume" in found.text


@pytest.mark.parametrize("lives", [[(92, 90), (90, 88), (88, 86)], [(600, 3), (600, 3), (600, 2)], [(9, 2)]])
def test_old_or_simultaneous_evictions_are_no_loop(lives):
    assert not diagnose(evicted(NODE_LOW, *lives)).findings


def test_a_node_under_pressure_is_the_root_of_the_loop():
    pressed = node("node-a")
    pressed["status"]["conditions"].append(condition("MemoryPressure", True))
    found = diagnose(pressed, evicted(NODE_LOW, (32, 22), (22, 12), (12, 2)))
    assert found.alerts == ["node-pressure Node/node-a"]


def test_a_stateful_sets_evictions_show_only_in_events():
    objects = workload("db", "shop", kind="StatefulSet")
    events = [event(objects[-1], "Evicted", OWN_LIMIT, last=ago(minutes=n)) for n in (14, 8, 2)]
    for number, each in enumerate(events):
        each["metadata"]["name"] += str(number)
        each["involvedObject"]["uid"] = f"earlier-{number}"
    assert diagnose(objects, events).alerts == ["eviction-loop StatefulSet/shop/db"]


def test_a_failed_hook_is_named_until_it_passes():
    status = {"state": {"waiting": {"reason": "PostStartHookError"}}}
    failing, well = workload("web", "shop", ready=False, status=status), workload("web", "shop")
    failed = event(well[-1], "FailedPostStartHook", "PostStartHook failed", container="web")
    assert "its postStart hook fails" in diagnose(failing, failed).findings[0].summary
    assert not diagnose(well, failed).findings


def unseen(name, made=None, **spec):
    objects = workload(name, "shop", ready=False)
    objects[-1]["metadata"]["creationTimestamp"] = made or ago(minutes=20)
    objects[-1]["spec"] |= {"nodeName": "", **spec}
    objects[-1]["status"] = {"phase": "Pending"}
    return objects


def test_an_unknown_scheduler_name_is_the_workloads_fault():
    found = diagnose(unseen("web", schedulerName="volcano"))
    assert found.alerts == ["pod-not-scheduled Deployment/shop/web"]
    assert "volcano" in found.findings[0].summary
    assert not diagnose(unseen("web", ago(seconds=20), schedulerName="volcano")).findings


def test_the_default_scheduler_is_the_root_of_what_it_leaves_pending():
    victims = unseen("web"), unseen("cart")
    assert diagnose(*victims).alerts == ["scheduler-absent External/default-scheduler"]

    crashing = {"name": "main", "restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    status = {"phase": "Running", "conditions": [condition("Ready", False)], "containerStatuses": [crashing]}
    scheduler = make(
        "v1", "Pod", "kube-scheduler-cp1", "kube-system", spec={"nodeName": "cp1"}, status=status
    )
    assert diagnose(*victims, scheduler).alerts == ["crash-loop Pod/kube-system/kube-scheduler-cp1"]
