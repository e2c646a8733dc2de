"""How long the kubelet waits before it restarts a container."""

from datetime import timedelta

FIRST_BACK_OFF, LONGEST_BACK_OFF = 10, 300  # seconds
BACK_OFF_RESETS = timedelta(minutes=10)


def time_taken(run: timedelta, restarts: int) -> timedelta:
    """By that many runs of that length, each after the kubelet's back-off. The first restart is at once."""
    waits = max(restarts - 1, 0)
    if run >= BACK_OFF_RESETS:
        return restarts * run
    rising = sum(FIRST_BACK_OFF << number for number in range(min(waits, 5)))
    return restarts * run + timedelta(seconds=rising + max(waits - 5, 0) * LONGEST_BACK_OFF)
