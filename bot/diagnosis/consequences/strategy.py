"""How many pods a rollout stops before it starts one. From the spec, so that a plan's risk does not drift."""

import math

from msgspec import field

from bot.model.objects.meta import Shape


class _Rolling(Shape):
    max_surge: int | str | None = None
    max_unavailable: int | str | None = None


class _Strategy(Shape):
    type: str = ""
    rolling_update: _Rolling = field(default_factory=_Rolling)


class Rollout(Shape):
    replicas: int = 1
    pod_management_policy: str = ""
    strategy: _Strategy = field(default_factory=_Strategy)
    update_strategy: _Strategy = field(default_factory=_Strategy)

    @property
    def on_delete(self) -> bool:
        return self.update_strategy.type == "OnDelete"

    def unavailable(self, kind: str, replicas: int) -> int:
        if self.strategy.type == "Recreate":
            return replicas
        if kind == "Deployment":
            rolling = self.strategy.rolling_update
            surge = math.ceil(_share(rolling.max_surge, "25%", replicas))
            return math.floor(_share(rolling.max_unavailable, "25%", replicas)) or int(not surge)
        rolling = self.update_strategy.rolling_update
        if kind == "DaemonSet" and _share(rolling.max_surge, 0, replicas):
            return 0
        # Also the guess for a kind that the bot does not know.
        return max(1, math.ceil(_share(rolling.max_unavailable, 1, replicas)))


def _share(given: int | str | None, default: int | str, replicas: int) -> float:
    text = str(default if given is None else given)
    number = int(text.rstrip("%")) if text.rstrip("%").isdecimal() else 0
    return number * replicas / 100 if text.endswith("%") else number
