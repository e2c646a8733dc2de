"""The `only` of a built-in trigger or index saves work, and changes no answer."""

import gc
from pathlib import Path

from bot.cluster.decoding import Decoder
from bot.cluster.dumps.dump import Dump
from bot.diagnosis.cases import cases_under
from bot.playbook import POD, Index, Trigger
from tests.support.diagnosing import library


def pods_of_the_cases():
    for case in cases_under(Path(__file__).parents[2] / "playbooks"):
        dump = Dump([POD])
        dump.read([str(case / "dump")])
        yield from (
            Decoder(POD).from_dict(each) for ref, (_, each) in dump.objects.items() if ref.kind_id == POD.id
        )


def test_what_is_passed_over_would_not_have_been_picked():
    library()
    narrowed = [each for each in gc.get_objects() if type(each) in (Index, Trigger) and each.only]
    pickers = [(each.only, each.keys if type(each) is Index else each.select) for each in narrowed]
    passed_over = [(pick, pod) for pod in pods_of_the_cases() for only, pick in pickers if not only(pod)]
    assert len(passed_over) > 1000
    assert [(pick.__code__, pod.ref) for pick, pod in passed_over if pick(pod)] == []
