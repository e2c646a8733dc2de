"""`kubectl cluster-info dump`, as the real kubectl writes it."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from bot.errors import UserError
from bot.sandbox.admin import manifest
from bot.sandbox.processes import until
from bot.sandbox.programs import installed
from bot.sandbox.stage import container
from tests.dumps.test_damage import PACKINGS, packed
from tests.dumps.test_reading import (
    ALERT,
    LOG,
    LOG_SECTION,
    OBJECTS,
    POD,
    POD_NAME,
    WHOSE,
    diagnose,
    typed_list,
    write,
)
from tests.support.bot import run

LISTS = "".join(json.dumps(typed_list(each), indent=4) + "\n" for each in OBJECTS)
NO_LOGS = "the collector could not fetch them"


async def test_every_form_is_read_and_a_refused_log_is_a_gap(stage, plane, tmp_path):
    home = "dumped"
    cart = await stage.deployment(home, container("cart", behaviour={"EXIT": 1, "LOG": LOG.strip()}))
    await stage.create(
        manifest(
            "ClusterRole", home, rules=[{"apiGroups": ["", "apps"], "resources": ["*"], "verbs": ["list"]}]
        )
    )
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": home}
    await stage.create(
        manifest("ClusterRoleBinding", home, roleRef=role, subjects=[{"kind": "User", "name": home}])
    )

    async def backing_off():
        statuses = [
            each for pod in await stage.pods(cart) for each in pod["status"].get("containerStatuses", ())
        ]
        return [each for each in statuses if each["restartCount"] >= 3 and "waiting" in each["state"]]

    async def diagnosed(*flags, folder=False, version="1.34.3"):
        kubectl = await installed((f"kubernetes-client={version}",)) / "kubectl"
        path = tmp_path / str(len(list(tmp_path.iterdir())))
        command = (kubectl, "--kubeconfig", plane.admin_kubeconfig, "cluster-info", "dump", *flags)
        command += (f"--output-directory={path}",) if folder else ()
        while True:  # a dump of the instant in which the container runs shows no fault
            before = await until(backing_off, "a crash loop", 120)
            ran = await run(*command, env={"HOME": str(tmp_path)})
            assert ran.status == 0, ran.err
            if await backing_off() == before:
                break
        if not folder:
            path.write_text(ran.out)
        found = diagnose(path, now=datetime.now(UTC) + timedelta(minutes=3))
        assert f"Deployment/{home}/cart" in " ".join(found.alerts)
        assert not [gap for gap in found.gaps if str(path) in gap]
        return found

    # Not -A: kubectl throttles itself, and other tests leave many namespaces behind.
    one, two = f"--namespaces={home}", f"--namespace={home}"  # the second adds kube-system
    for found in (
        await diagnosed(two),
        await diagnosed(two, version="1.17.5"),  # it ends its output with a sentence
        await diagnosed(one, "-o", "yaml"),
        await diagnosed(two, "-o", "yaml", version="1.17.5"),
        await diagnosed(one, folder=True),
    ):
        assert LOG.strip() in found.text
    for folder in (False, True):
        refused = await diagnosed(one, f"--as={home}", folder=folder)
        assert "Request log error" not in refused.text
        assert NO_LOGS in " ".join(refused.report.main_gaps)


@pytest.mark.parametrize(
    "line", ["Request log error: unknown (get pods cart)\n", "Create log request error: no such container\n"]
)
def test_kubectls_failure_is_no_log(line, tmp_path):
    found = diagnose(write(tmp_path, {"dump": LISTS + LOG_SECTION.replace(LOG, line)}) / "dump")
    assert (found.alerts, "error: " in found.text, NO_LOGS in " ".join(found.gaps)) == (ALERT, False, True)


@pytest.mark.parametrize(
    "ending",
    ["Cluster info dumped to standard output\n", "Cluster info dumped to .", "error: unexpected EOF\n"],
)
def test_kubectls_last_line(ending, tmp_path):
    assert diagnose(write(tmp_path, {"dump": LISTS + LOG_SECTION + ending}) / "dump").alerts == ALERT


@pytest.mark.parametrize(
    "rest",
    [
        pytest.param(f"==== START {WHOSE}\n{LOG}", id="in-a-log"),
        pytest.param('{\n    "kind": "EventList",\n    "apiVersion": "v1",\n    "ite', id="in-a-list"),
        pytest.param('{"kind": "EventList", "apiVersion": "v1", "items": []}\n', id="between-lists"),
    ],
)
def test_a_stream_that_breaks_off_gives_what_it_has_and_says_so(rest, tmp_path):
    start = "".join(
        json.dumps({"kind": kind, "items": []})
        for kind in ("NodeList", "EventList", "ReplicationControllerList")
    )
    found = diagnose(write(tmp_path, {"dump.txt": start + LISTS + rest}))
    assert (found.alerts, "cut short" in found.gaps[0]) == (ALERT, True)


def test_the_capitalised_form_is_named(tmp_path):
    old = {"resourceVersion": "7", "Items": [{"name": "cart", "Spec": {"Containers": []}, "Status": {}}]}
    write(tmp_path, {"folder/shop/pods.json": old, "folder/nodes.json": old, "stream": json.dumps(old) * 2})
    for name in ("folder", "stream"):
        with pytest.raises(UserError, match=r"capitalised form .* very old kubectl") as refusal:
            diagnose(tmp_path / name)
        assert str(refusal.value).count("capitalised") == 1


def section(container, log):
    whose = WHOSE.replace("container cart", f"container {container}")
    return f"==== START {whose}\n{log}==== END {whose}\n"


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_folders_long_logs_give_each_containers_last_lines(suffix, packing, tmp_path):
    chatter = "GET /healthz 200\n" * 70_000
    logs = (section("cart", chatter + LOG) + section("proxy", chatter)).encode()
    contents = {
        "shop/pods.json": typed_list(POD),
        f"shop/{POD_NAME}/logs.txt{suffix}": gzip.compress(logs) if suffix else logs,
    }
    assert LOG.strip() in diagnose(packed(tmp_path, contents, packing)).text


def test_a_folders_log_that_breaks_off_is_named_and_not_quoted(tmp_path):
    contents = {"shop/pods.json": typed_list(POD), f"shop/{POD_NAME}/logs.txt": f"==== START {WHOSE}\n{LOG}"}
    found = diagnose(write(tmp_path, contents))
    assert (found.alerts, LOG.strip() in found.text) == (ALERT, False)
    assert "logs.txt: it is cut short" in found.gaps[0]


def test_a_folder_that_kubectl_left_unfinished_says_so(tmp_path):
    none = {"apiVersion": "v1", "kind": "ReplicationControllerList", "items": []}
    contents = {f"{name}/replication-controllers.json": none for name in ("shop", "web")}
    write(tmp_path, {**contents, "shop/pods.json": typed_list(POD)})
    found = diagnose(tmp_path)
    assert (found.alerts, "kubectl stopped before the pods of web" in found.gaps[0]) == (ALERT, True)
    write(tmp_path, {"web/pods.json": none | {"kind": "PodList"}})
    assert "kubectl stopped" not in " ".join(diagnose(tmp_path).gaps)


@pytest.mark.parametrize("rest", ["apiVersion: v1\nite", 'apiVersion: v1\nitems:\n- message: "Back-off'])
def test_a_yaml_stream_that_breaks_off_gives_its_whole_lists(rest, tmp_path):
    whole = yaml.safe_dump_all(map(typed_list, OBJECTS))
    found = diagnose(write(tmp_path, {"dump": f"{whole}---\n{rest}"}) / "dump")
    assert (found.alerts, "cut short" in found.gaps[0]) == (ALERT, True)


def test_the_gaps_say_which_namespaces_and_logs_it_has(tmp_path):
    controllers = json.dumps({"apiVersion": "v1", "kind": "ReplicationControllerList", "items": []})
    found = diagnose(write(tmp_path, {"dump": controllers + LISTS + LOG_SECTION}) / "dump")
    gaps = " ".join(found.report.main_gaps)
    assert "The dump covers shop;" in gaps
    assert "pod logs (the dump has none of earlier runs)" in gaps
