"""Growing pauses with jitter, so that many retries do not arrive together."""

import random


def backoff(failures: int, longest: float = 30, first: float = 0.5) -> float:
    return min(longest, first * 2.0 ** min(max(failures - 1, 0), 20)) * random.uniform(0.5, 1)
