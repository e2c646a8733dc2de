"""Under a flood of updates, a playbook that keeps finding nothing new waits for more of them to gather."""

from collections.abc import Mapping

_PER_EVALUATION = 0.0025  # seconds
_LONGEST = 0.25


class Rests:
    """Each playbook has its own, so that pods which come and go do not delay the news of one that crashes."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def begin(self, without_news: Mapping[str, int], now: float) -> None:
        """After a round in which each playbook made that many evaluations that changed nothing."""
        for playbook, evaluations in without_news.items():
            self._until[playbook] = now + min(evaluations * _PER_EVALUATION, _LONGEST)

    def resting(self, now: float) -> set[str]:
        return {playbook for playbook, until in self._until.items() if until > now}
