from pathlib import Path

import pytest

from bot.diagnosis.cases import cases_under, check_case
from tests.support.diagnosing import library

CASES = cases_under(Path(__file__).parents[2] / "playbooks")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parents[1].name}/{case.name}")
def test_case_gives_its_expected_answer(case):
    assert check_case(case, library()) == []
