"""Whether the probe that kills a container could not pass however long it waited."""

from collections.abc import Sequence

from playbooks.common import wrong_probes
from playbooks.restarts.probe_kills import ProbeKill


def misdirection(kill: ProbeKill, log: Sequence[str]) -> str:
    """What is wrong with the probe, if anything shows it. `log` is that of the run that was killed."""
    failing = wrong_probes.FailingProbe(
        kill.member.pod,
        kill.member.container,
        kill.probe,
        kill.failures,
        never_passed=kill.at_first_chance,
        passed_for_long=kill.passed_for_long,
        was_ready=kill.was_ready,
    )
    return wrong_probes.misdirection(failing, log)
