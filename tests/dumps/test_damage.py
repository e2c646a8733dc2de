"""What is compressed is read. What is cut, huge or unreadable is named, and never taken for the whole."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile

import pytest

from bot.cluster.dumps import sources
from bot.errors import UserError
from tests.dumps.test_reading import ALERT, BOMB, LOG, MUST_GATHER, YAML, diagnose, write
from tests.support import objects

PACKINGS = [None, "gztar", "zip"]


def packed(tmp_path, contents, packing):
    folder = write(tmp_path / "dump", contents)
    return shutil.make_archive(tmp_path / "packed", packing, folder) if packing else folder


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".xz", lzma), (".bz2", bz2)])
def test_compressed_members_are_read(suffix, module, packing, tmp_path):
    members = {name + suffix: module.compress(text.encode()) for name, text in MUST_GATHER.items()}
    found = diagnose(packed(tmp_path, members, packing))
    assert (found.alerts, LOG.strip() in found.text) == (ALERT, True)


def test_a_compressed_log_gives_its_end_or_is_a_gap(tmp_path):
    *others, (name, _) = MUST_GATHER.items()
    log = gzip.compress(b"starting\n" * 300_000 + LOG.encode())
    assert LOG.strip() in diagnose(write(tmp_path, {**dict(others), f"{name}.gz": log})).text
    found = diagnose(write(tmp_path, {f"{name}.gz": log[:-20]}))
    assert (found.alerts, "cut short" in " ".join(found.gaps)) == (ALERT, True)


@pytest.mark.parametrize("packing", ["tar", "gztar", "xztar", "bztar", "zip"])
def test_no_cut_passes_as_whole(packing, tmp_path):
    whole = (
        tmp_path / packed(tmp_path, {"a.json": "{}", "b.png": "x" * 600, "c.yaml": "c: 1"}, packing)
    ).read_bytes()
    # After its first block of zeros, a tar has only padding to lose.
    end = len(whole.rstrip(b"\0")) // 512 * 512 + 1024 if packing == "tar" else len(whole)
    for size in range(512, end, 128) if packing == "tar" else range(8, end):
        gaps = []
        try:
            list(sources.files_in(str(write(tmp_path, {"cut": whole[:size]}) / "cut"), gaps))
        except (UserError, sources.CutShort) as refusal:
            gaps.append(str(refusal))
        assert gaps, f"cut at {size} of {len(whole)}"


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("core", bytes(100_001)),
        ("metrics.json.gz", gzip.compress(bytes(100_001))),
        ("half.yaml.gz", gzip.compress(YAML.encode())[:-9]),
        ("bomb.yaml", BOMB),
        ("earlier.tar.gz", gzip.compress(bytes(1024))),
        ("pods.yaml.zst", b"\x28\xb5\x2f\xfd"),
        ("earlier.7z", b"7z"),
    ],
    ids=range(7),
)
def test_one_bad_file_is_named_and_the_rest_is_used(name, content, packing, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.cluster.dumps.files.LARGEST_FILE", 100_000)
    found = diagnose(packed(tmp_path, {name: content, "good.yaml": YAML}, packing))
    assert (found.alerts, found.gaps[0].count(name)) == (ALERT, 1)


def test_what_was_lost_is_not_taken_to_be_gone(tmp_path):
    backend = {"group": "m.example.com", "version": "v1", "service": {"namespace": "shop", "name": "metrics"}}
    status = {"conditions": [objects.condition("Available", False, "ServiceNotFound")]}
    api = objects.make(
        "apiregistration.k8s.io/v1", "APIService", "v1.m.example.com", spec=backend, status=status
    )
    empty = {"apiVersion": "v1", "kind": "PodList", "items": []}
    folder = write(
        tmp_path / "dump",
        {
            "api.json": api,
            "namespaces/shop/shop.yaml": objects.namespace("shop"),
            "namespaces/shop/core/pods.yaml": empty,
            "namespaces/other/apps/deployments.yaml": MUST_GATHER["namespaces/shop/apps/deployments.yaml"],
            "namespaces/shop/apps/deployments.yaml": {
                "apiVersion": "apps/v1",
                "kind": "DeploymentList",
                "items": [],
            },
        },
    )
    assert diagnose(folder).steps == ["delete APIService/v1.m.example.com"]

    whole = io.BytesIO()
    with tarfile.open(fileobj=whole, mode="w") as archive:
        archive.add(folder, "dump")
        cut = whole.getvalue()
    assert diagnose(write(tmp_path, {"cut.tar": cut}) / "cut.tar").steps == []
    assert diagnose(write(folder, {"namespaces/shop/apps/deployments.yaml": "items: ["})).steps == []


def test_an_unsupported_compression_is_refused_as_such(tmp_path):
    with pytest.raises(UserError, match=r"dump\.tar\.zst: only tar, .* Unpack it first"):
        diagnose(write(tmp_path, {"dump.tar.zst": b"\x28\xb5\x2f\xfd"}) / "dump.tar.zst")
