"""A stand-in pod's life without a cluster, on a clock that the test moves."""

from datetime import datetime

from bot.sandbox.pods import PodLife

_BEGINNING = 1_800_000_000


class Watched:
    def __init__(self, pod, address="192.0.2.9"):
        self.life = PodLife(pod, address, _BEGINNING)

    def at(self, age):
        self.life.advance(_BEGINNING + age)
        return self

    @property
    def status(self):
        return self.life.status()

    @property
    def main(self):
        return self.status["containerStatuses"][0]

    @property
    def last_run(self):
        return self.main["state"].get("terminated") or self.main["lastState"]["terminated"]

    def condition(self, type):
        return next((each for each in self.status["conditions"] if each["type"] == type), None)

    def events(self, *reasons):
        """As the API server would hold them."""
        return [each for each in self.life.events.unsent.values() if not reasons or each["reason"] in reasons]


def age_at(stamp):
    return datetime.fromisoformat(stamp).timestamp() - _BEGINNING


def lasted(run):
    return age_at(run["finishedAt"]) - age_at(run["startedAt"])
