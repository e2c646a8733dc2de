"""The stand-in, given the specs of pods that ran on a real kubelet (1.34.3), says what that kubelet said."""

import json
import re
from pathlib import Path

import pytest

from bot.sandbox.stage import container
from tests.support.stand_in_pods import Watched, lasted

RECORDED = json.loads(Path(__file__).with_name("recorded_pods.json").read_text())
# What the program in each pod's first container did.
PROGRAMS = {
    "done": {"EXIT": 0},
    "plain": {"EXIT": 1, "RUNS": 3},
    "poststart": {"HOOK": "postStart", "TERM": 0},
    "slow-but-probed": {"START": 60},
    "slow-start": {"START": 45, "TERM": 0},
    "live-slow": {"SLOW": 1.5, "ONLY": "/healthz"},
    "shared-slow": {"SLOW": 1.5, "TERM": 0},
    "never-ready": {"UNREADY": 0},
    "exec-missing": {"LACKS": "curl"},
    "exec-timeout": {"SLOW": 1.4, "TERM": 0},
    "no-ip": {"NETWORK": "exhausted"},
    "no-tag": {},
    "starts-hogging": {"DISK": 0.15},
    "init-crash": {"EXIT": 3},
    "init-retries": {"EXIT": 1, "FAILS": 3},
    "sidecar-crash": {"EXIT": 1, "RUNS": 2},
}
# A real probe that meets a container which is just starting or stopping.
BY_CHANCE = re.compile("EOF$|reset by peer$|connection refused$|probe failed: $")


def replayed(name):
    real = RECORDED[name]
    pod = json.loads(json.dumps(real).replace("app:9", "app:9-missing"))
    first = pod["spec"].get("initContainers", pod["spec"]["containers"])[0]
    first["env"] = container("", behaviour=PROGRAMS[name])["env"]
    return Watched(pod, real["address"]).at(real["age"]), pod


def without_what_varies(value):
    return re.sub(
        r"[0-9a-f]{64}|\d{4}-\d\d-\d\dT[\d:]+Z|(?<=range set: )[\d.-]+", "", json.dumps(value, sort_keys=True)
    )


def wordings(events):
    return {
        without_what_varies(
            [each["type"], each["reason"], each["involvedObject"].get("fieldPath"), each["message"]]
        )
        for each in events
    }


# exec-timeout was recorded in one of its short runs, which a few seconds of drift would miss.
@pytest.mark.parametrize("name", [name for name in RECORDED if name != "exec-timeout"])
def test_status(name):
    watched, real = replayed(name)
    status = watched.status
    for key, recorded in real["status"].items():
        if not isinstance(recorded, list):
            assert status[key] == recorded
            continue
        for ours, theirs in zip(status[key], recorded, strict=True):
            assert ours.get("restartCount", 0) == pytest.approx(theirs.pop("restartCount", 0), abs=1)
            assert without_what_varies({field: ours[field] for field in theirs}) == without_what_varies(
                theirs
            )
            if run := theirs.get("lastState", {}).get("terminated"):
                # The real kubelet's first probe comes anywhere in the first period.
                assert lasted(ours["lastState"]["terminated"]) == pytest.approx(lasted(run), abs=5)


@pytest.mark.parametrize("name", RECORDED)
def test_events(name):
    watched, real = replayed(name)
    certain = [each for each in real["events"] if not BY_CHANCE.search(each["message"])]
    assert wordings(certain) <= wordings(watched.events()) <= wordings(real["events"])
    kills = [
        [each["count"] for each in events if each["reason"] == "Killing"]
        for events in (watched.events(), certain)
    ]
    assert kills[0] == kills[1]
