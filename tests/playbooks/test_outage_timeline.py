"""An outage and its staggered recovery are one incident from start to end."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from bot.diagnosis.tracker import Tracker
from bot.model.findings import Origin
from bot.model.tuning import Tuning
from tests.playbooks.test_network_policies import TIMEOUT, policy
from tests.playbooks.test_restarts import ended
from tests.playbooks.test_shared_dependencies import LOOKUP, dns, server
from tests.support.diagnosing import diagnose, library
from tests.support.objects import NOW, ago, condition, workload

CLEAR_SIGHT = SimpleNamespace(
    blind_spots=lambda _: frozenset(), stale=lambda _: False, undecided=lambda _: False
)
BACK = 20  # minutes
RETRIES = {"api": 21, "cart": 23, "mail": 25}


def at(minute):
    return ago(minutes=-minute)


def client(name, minute):
    up = minute >= RETRIES[name]
    status = ended(lasted=3, seconds_ago=-60 * min(minute, BACK - 1), restarts=3 + min(minute, BACK) // 5)
    if up:
        status["state"] = {"running": {"startedAt": at(RETRIES[name])}}
    made = workload(name, "shop", ready=up, status=status)
    made[-1]["status"]["conditions"] = [condition("Ready", up, since=at(RETRIES[name] if up else -1))]
    return made


def at_fault(made, minute):
    since = at(-2 if minute < BACK else BACK)
    made[-1]["status"]["conditions"] = [condition("Ready", minute >= BACK, since=since)]
    return made


def proxy(down):
    return workload(
        "kube-proxy", "kube-system", kind="DaemonSet", ready=not down, status=ended() if down else None
    )


CAUSES = {
    "database": (TIMEOUT, lambda minute: at_fault(server(down=minute < BACK), minute)),
    "outside host": ("Connection to db.example.com:5432 refused", lambda minute: []),
    "DNS": (LOOKUP, lambda minute: at_fault(dns(down=minute < BACK), minute)),
    "policy": (TIMEOUT, lambda minute: [server(), [policy("Egress")] * (minute < BACK)]),
    "selector": (
        TIMEOUT,
        lambda minute: server(selector={"app": "postgre" if minute < BACK else "postgres"}),
    ),
    "kube-proxy": (TIMEOUT, lambda minute: [server(), at_fault(proxy(minute < BACK), minute)]),
}


@pytest.mark.parametrize(("log", "cause"), CAUSES.values(), ids=CAUSES)
def test_a_recovery_opens_no_incident(log, cause):
    logs = {("shop", f"{name}-5d8f-0", name, True): log for name in RETRIES}
    tracker, seen = Tracker(library(), Tuning()), set()
    for minute in range(40):
        now = NOW + timedelta(minutes=minute)
        objects = [*(client(name, minute) for name in RETRIES), cause(minute)]
        findings = diagnose(objects, logs=logs, live=True, now=now).findings
        found = {each.key: (each, Origin("any", each.subject)) for each in findings}
        seen |= {each.incident for each in tracker.update(found, CLEAR_SIGHT, now)}
    assert (len(seen), tracker.incidents) == (1, {})
