import pytest

from tests.chaos.faults import FAULTS
from tests.chaos.suite import faults_for, run_suite
from tests.chaos.verdict import VIOLATIONS


@pytest.mark.timeout(540)
async def test_every_fault_once(tmp_path, postgres):
    on_sqlite = faults_for("sqlite")
    replicated = [*(name for name in FAULTS if name not in on_sqlite), "sigkill-after-write"]
    schedules = [("sqlite", on_sqlite[::2]), ("sqlite", on_sqlite[1::2]), ("postgresql", replicated)]
    schedules.append(("sqlite", ["sigkill-after-forge-open", "sigkill-after-pagerduty-trigger"]))

    counts, failovers = await run_suite(tmp_path, schedules, 1, postgres)

    assert {name: counts[name] for name in VIOLATIONS} == dict.fromkeys(VIOLATIONS, 0)
    assert counts["writes"] >= 2 * len(FAULTS)
    assert counts["interrupted"] >= 3
    assert (counts["pull requests"], counts["pages"]) == (1, 2)
    assert counts["harmless repeats to PagerDuty"] >= 1
    assert len(failovers) == 2
