"""No field of any object stops the service, a playbook, or a diagnosis. ODD_ROUNDS=20 tries twenty times more."""

import json
import os
import random

import pytest
from structlog.testing import capture_logs

from bot.cluster.decoding import Decoder
from bot.cluster.live.watcher import Watcher
from bot.diagnosis.offline import diagnose_dump
from bot.model.tuning import Tuning
from bot.web.metrics import Metrics, Vitals
from tests.support.channel import control
from tests.support.diagnosing import library
from tests.support.mutating import all_cases, mutated, with_transitions_at

ROUNDS = range(int(os.environ.get("ODD_ROUNDS", "1")))


@pytest.mark.parametrize("seed", ROUNDS)
def test_in_a_dump(seed):
    chance = random.Random(seed)
    for case in chance.sample(all_cases(), 60):
        dump, taken, done = mutated(case, library(), chance)
        print(case.name, done)
        report = diagnose_dump(dump, library(), Tuning(), chance.choice([taken, None]))
        assert json.dumps(report.as_json(), ensure_ascii=False).encode()
        assert not [gap for gap in report.gaps if "set aside" in gap]


def test_an_operator_whose_times_are_no_times_is_not_restarted_during_an_upgrade():
    (case,) = (each for each in all_cases() if each.name == "upgrade-under-way")
    dump, taken = with_transitions_at(case, library(), "9999-12-31T23:59:59Z")
    report = diagnose_dump(dump, library(), Tuning(), taken)
    assert not [plan for tree in report.alerts for each in tree.symptoms for plan in each.finding.plans]


def watch(leader, dump, event="MODIFIED"):
    """Each object arrives as a line of its kind's watch."""
    state, custom = leader.state, library().custom
    for ref, (resource, document) in dump.objects.items():
        if ref.kind_id not in state.tables and custom.covers(resource.group, resource.plural):
            state.discover(custom.kind(resource))
        if (table := state.tables.get(ref.kind_id)) is not None:
            watcher = Watcher(None, state, table.kind)
            watcher._see()
            watcher._apply(json.dumps({"type": event, "object": document}).encode(), Decoder(table.kind))


@pytest.mark.parametrize("seed", ROUNDS)
async def test_in_the_service(seed, rig, channel):
    chance = random.Random(seed)
    cases = chance.sample(all_cases(), 16)

    def stage():
        dumps = []
        for case in cases:
            dump, _, done = mutated(case, library(), chance, rig.clock.now())
            print(case.name, done)
            watch(rig.leader, dump)
            dumps.append(dump)
        return dumps

    async def vitals():
        return Vitals(open_incidents=rig.leader.running.open_incidents)

    with capture_logs() as logged:
        await rig.start(limits={"cards_per_minute": 100})
        stage()
        await rig.wait(minutes=6)
        stage()
        await rig.wait(minutes=1)
        assert len(await rig.leader.incidents()) > 3
        for command in ("status", "incidents", "digest", "changes shop"):
            assert await channel.ask(command)
        for card in [card for card in channel.cards() if control(card, "details")][:3]:
            await rig.press(card, "details")
        assert await Metrics(rig.leader.database, rig.leader.monitors, vitals).exposition()

        await rig.restart(minutes=1)
        dumps = stage()
        rig.leader.fault("plain")
        await rig.wait(minutes=6)
        assert channel.cards("plain")
        for dump in dumps:
            watch(rig.leader, dump, "DELETED")
        await rig.wait(minutes=30)

    assert not rig.leader.monitors["prod-eu"].engine.set_aside
    errors = [each for each in logged if each["log_level"] == "error"]
    assert not [each for each in errors if each["event"] != "playbook failed"]
