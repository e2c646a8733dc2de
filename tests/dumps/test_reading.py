"""The same objects give the same diagnosis, however they were collected, saved and packed."""

import gzip
import io
import json
import shutil
import tarfile
from datetime import UTC, datetime

import pytest
import yaml

from bot.cluster.dumps import files
from bot.cluster.dumps.yaml_data import load_all
from bot.diagnosis.offline import diagnose_files
from bot.errors import UserError
from bot.model.tuning import Tuning
from tests.support import objects
from tests.support.diagnosing import Diagnosis, library

ENDED = {
    "exitCode": 2,
    "reason": "Error",
    "startedAt": objects.ago(minutes=2),
    "finishedAt": objects.ago(minutes=2),
}
CRASHING = {
    "restartCount": 9,
    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    "lastState": {"terminated": ENDED},
}
DEPLOYMENT, REPLICA_SET, POD = OBJECTS = objects.workload("cart", "shop", ready=False, status=CRASHING)
LOG = "fatal: no such table\n"
ALERT = ["crash-loop Deployment/shop/cart"]
LISTED = {"apiVersion": "v1", "kind": "List", "items": OBJECTS}
YAML, JSON = yaml.safe_dump(LISTED), json.dumps(LISTED, indent=2)


def typed_list(obj):
    bare = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}
    return {"apiVersion": obj["apiVersion"], "kind": f"{obj['kind']}List", "items": [bare]}


def write(root, contents):
    for name, content in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def diagnose(*paths, now=objects.NOW):
    return Diagnosis(diagnose_files(map(str, paths), library(), Tuning(), now))


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(YAML.replace("\n", "\r\n").encode("utf-8-sig"), id="bom-crlf"),
        pytest.param(YAML.replace("\n", "\r\n").encode("utf-16"), id="powershell-yaml"),
        pytest.param(JSON.encode("utf-16"), id="powershell-json"),
        pytest.param(yaml.safe_dump_all(OBJECTS), id="documents"),
        pytest.param("".join(map(yaml.safe_dump, OBJECTS)), id="joined-without-separators"),
        pytest.param("\n".join(map(json.dumps, OBJECTS)), id="json-lines"),
        pytest.param(f"[me@bastion ~]$ oc get all -o yaml\n{YAML}[me@bastion ~]$ ", id="prompt"),
        pytest.param(
            f"PS C:\\Users\\me> kubectl get all -o json\n{JSON}\nPS C:\\Users\\me>", id="powershell-prompt"
        ),
        pytest.param(
            "".join(f"me@box:~$ kubectl get x -o yaml\n{yaml.safe_dump(o)}" for o in OBJECTS),
            id="several-prompts",
        ),
        pytest.param(f"Here is what I get:\n```yaml\n{YAML}```\n", id="ticket"),
        pytest.param(f"Warning: v1 Endpoints is deprecated\n{YAML}", id="warning"),
        pytest.param(
            yaml.safe_dump_all([DEPLOYMENT, REPLICA_SET, typed_list(POD)["items"][0]]), id="no-kind"
        ),
        pytest.param(
            YAML.replace("apps/v1", "extensions/v1beta1").replace("'False'", "False"),
            id="old-and-hand-edited",
        ),
        pytest.param(YAML.replace("  ", "\xa0\xa0"), id="copied-from-a-web-page"),
        pytest.param(gzip.compress(YAML.encode()), id="gzip"),
    ],
)
def test_a_file_as_people_save_it(content, tmp_path):
    write(tmp_path, {"clean": YAML, "saved": content})
    assert diagnose(tmp_path / "clean").alerts == ALERT
    assert diagnose(tmp_path / "saved").report == diagnose(tmp_path / "clean").report


POD_NAME = POD["metadata"]["name"]
MUST_GATHER = {
    "namespaces/shop/apps/deployments.yaml": yaml.safe_dump(typed_list(DEPLOYMENT)),
    "namespaces/shop/core/pods.yaml": yaml.safe_dump(typed_list(POD)),
    "namespaces/shop/image.openshift.io/imagestreams.yaml": "never: [parsed",
    f"namespaces/shop/pods/{POD_NAME}/{POD_NAME}.yaml": yaml.safe_dump(POD),
    f"namespaces/shop/pods/{POD_NAME}/cart/cart/logs/previous.log": LOG,
}
WHOSE = f"logs for container cart of pod shop/{POD_NAME} ===="
LOG_SECTION = f"==== START {WHOSE}\n{LOG}==== END {WHOSE}\n"
LAYOUTS = {
    "must-gather": MUST_GATHER,
    "must-gather-under-its-image": {
        f"quay-io-image-sha256-abc/{name}": text for name, text in MUST_GATHER.items()
    },
    "insights": {
        f"config/pod/shop/{POD_NAME}.json": typed_list(POD)["items"][0],
        f"config/pod/shop/logs/{POD_NAME}/cart_previous.log": LOG,
    },
    "support-bundle": {
        "cluster-resources/pods/shop.json": typed_list(POD),
        f"cluster-resources/pods/logs/shop/{POD_NAME}/cart-previous.log": LOG,
    },
    "cluster-info-folder": {"shop/pods.json": typed_list(POD), f"shop/{POD_NAME}/logs.txt": LOG_SECTION},
    "cluster-info-stream": {
        "dump.txt": "".join(json.dumps(typed_list(o), indent=4) + "\n" for o in OBJECTS) + LOG_SECTION
    },
}


@pytest.mark.parametrize("packing", [None, "tar", "gztar", "xztar", "zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_layout_packed_or_not(layout, packing, tmp_path):
    folder = write(tmp_path / "dump", LAYOUTS[layout])
    found = diagnose(shutil.make_archive(tmp_path / "packed", packing, folder) if packing else folder)
    assert (found.alerts, LOG.strip() in found.text) == (ALERT, True)
    assert not [gap for gap in found.gaps if gap.startswith("Cannot read")]


def test_a_project_is_its_namespace(tmp_path):
    project = objects.namespace("old", deleted=objects.ago(hours=2)) | {
        "apiVersion": "project.openshift.io/v1",
        "kind": "Project",
    }
    assert diagnose(write(tmp_path, {"projects.json": project})).alerts == ["namespace-stuck Namespace/old"]


def test_a_must_gather_proves_nothing_gone_outside_its_namespaces(tmp_path):
    leftover = objects.make(
        "apiregistration.k8s.io/v1",
        "APIService",
        "v1.metrics.example.com",
        spec={
            "group": "metrics.example.com",
            "version": "v1",
            "service": {"namespace": "scaler", "name": "metrics"},
        },
        status={"conditions": [objects.condition("Available", False, "ServiceNotFound")]},
    )
    write(
        tmp_path,
        {**MUST_GATHER, "cluster-scoped-resources/apiregistration.k8s.io/apiservices/a.yaml": leftover},
    )
    assert diagnose(tmp_path).steps == []
    write(tmp_path, {"namespaces/scaler/scaler.yaml": objects.namespace("scaler")})
    assert diagnose(tmp_path).steps == ["delete APIService/v1.metrics.example.com"]


def test_now_is_the_timestamp_file_or_else_the_newest_past_moment(tmp_path):
    later = {"deletionTimestamp": "2026-03-10T13:00:00Z", "deletionGracePeriodSeconds": 3600}
    leaving = objects.make(
        "v1", "Pod", "leaving", "shop", metadata=later, spec={"notAfter": "2030-01-01T00:00:00Z"}
    )
    write(tmp_path, {"objects.yaml": YAML, "more.json": leaving})
    assert diagnose(tmp_path, now=None).report.now == objects.NOW
    write(
        tmp_path,
        {"timestamp": "2026-03-10 14:00:01.5 +0200 CEST m=+0.1\n2026-03-10 14:02:00.1 +0200 CEST m=+119\n"},
    )
    assert diagnose(tmp_path, now=None).report.now == datetime(2026, 3, 10, 12, 2, tzinfo=UTC)


def test_an_unreadable_file_is_a_gap_and_the_rest_is_used(tmp_path):
    found = diagnose(
        write(
            tmp_path, {"good.yaml": YAML, "bad.yaml": "kind: Pod\nmetadata: [\n", "odd.json": b"\xff\x00\x01"}
        )
    )
    assert found.alerts == ALERT
    assert [gap for gap in found.gaps if "bad.yaml: line" in gap]


def test_a_cut_off_archive_gives_what_it_has(tmp_path):
    whole = io.BytesIO()
    with tarfile.open(fileobj=whole, mode="w") as archive:
        archive.add(write(tmp_path / "dump", {"a.yaml": YAML, "b.yaml": YAML * 20}), "dump")
    found = diagnose(write(tmp_path, {"cut.tar": whole.getvalue()[:30_000]}) / "cut.tar")
    assert (found.alerts, "cut short" in found.gaps[0]) == (ALERT, True)


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Name:         cart\nNamespace:    shop\nStatus:       Running\n",
            "`describe` output cannot be read",
        ),
        ("NAME   READY   STATUS\ncart   0/1     Error\n", "Found no Kubernetes objects"),
        ("", "Found no Kubernetes objects"),
        (BOMB, "aliases expand past the limit"),
        ("kind: " + "[" * 5000, "nests deeper than the limit"),
        ('{"a":' * 50_000, "nests deeper than the limit"),
        (b"PK\x03\x04broken", "Cannot read the archive"),
    ],
    ids=range(7),
)
def test_what_cannot_be_used_is_refused_with_the_reason(content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        diagnose(write(tmp_path, {"input": content}) / "input")


def test_an_archive_past_the_limit_is_refused_from_its_header(tmp_path):
    member = tarfile.TarInfo("huge.yaml")
    member.size = files.LARGEST_FILE + 1
    with pytest.raises(UserError, match="past the limit of 256 MiB"):
        diagnose(write(tmp_path, {"huge.tar": member.tobuf() + bytes(1024)}) / "huge.tar")


def test_scalars_stay_as_kubernetes_means_them():
    text = "base: &b {op: =, at: 2026-03-10T12:00:00Z}\n"
    text += "other: {<<: *b, v: 4.10, on: no, n: 007, k: 3, t: true, z: ~, q: '1'}"
    expected = {
        "op": "=",
        "at": "2026-03-10T12:00:00Z",
        "v": "4.10",
        "on": "no",
        "n": "007",
        "k": 3,
        "t": True,
        "z": None,
        "q": "1",
    }
    assert load_all(text)[0]["other"] == expected


def test_times_with_an_offset_are_reported_in_utc(tmp_path):
    found = diagnose(
        write(tmp_path, {"ns.json": objects.namespace("old", deleted="2026-03-10T15:30:00+05:30")})
    )
    assert found.report.as_json()["incidents"][0]["since"] == "2026-03-10T10:00:00Z"
