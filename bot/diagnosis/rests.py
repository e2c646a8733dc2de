"""Under a flood of updates, a playbook that keeps finding nothing new waits for more of them to gather."""

from collections import Counter

_PER_EVALUATION = 0.005  # seconds
_LONGEST = 0.5


class Rests:
    """Each playbook has its own, so that pods which come and go do not delay the news of one that crashes."""

    def __init__(self) -> None:
        self.resting: set[str] = set()  # in this round
        self.without_news: Counter[str] = Counter()  # this round's evaluations that changed nothing
        self._until: dict[str, float] = {}

    def begin_round(self, now: float) -> None:
        self.resting = {playbook for playbook, until in self._until.items() if until > now}
        self.without_news.clear()

    def end_round(self, now: float) -> None:
        for playbook, evaluations in self.without_news.items():
            self._until[playbook] = now + min(evaluations * _PER_EVALUATION, _LONGEST)

    def interrupt(self, playbook: str) -> None:
        self.resting.discard(playbook)
        self._until.pop(playbook, None)
