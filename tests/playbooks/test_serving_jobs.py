"""A Job that never gets going, beside one that only takes its time."""

import pytest

from tests.support.diagnosing import diagnose
from tests.support.objects import ago, make, owned_by

WAITS = "waiting for cache\n" * 5
WORKS = "".join(f"copied part {n}\n" for n in range(20))


@pytest.mark.parametrize(
    ("log", "minutes", "alerts"),
    [
        (WAITS, 25, True),
        (WAITS, 10, False),
        (WORKS, 300, False),
        ("", 60, False),
        ("", 130, True),
        (None, 130, True),
    ],
)
def test_it_alerts_once_the_pod_is_seen_to_hang(log, minutes, alerts):
    since, job = ago(minutes=minutes), make("batch/v1", "Job", "load", "shop", status={"active": 1})
    state = {"waiting": {"reason": "PodInitializing"}} if log is None else {"running": {"startedAt": since}}
    pod = make(
        "v1",
        "Pod",
        "load-a",
        "shop",
        metadata={"creationTimestamp": since, "ownerReferences": owned_by(job)},
        spec={"nodeName": "a", "restartPolicy": "Never", "initContainers": [{"name": "init"}]},
        status={"phase": "Pending", "initContainerStatuses": [{"name": "init", "state": state}]},
    )
    found = diagnose(job, pod, logs={("shop", "load-a", "init", False): log or ""})
    assert found.alerts == (["job-not-starting Job/shop/load"] if alerts else [])
