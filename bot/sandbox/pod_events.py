"""A pod's events, counted, combined and dropped as the real kubelet's recorder does it."""

from collections import defaultdict
from collections.abc import Callable

from bot.sandbox.admin import Json, manifest, stamp_at

# After a burst, a pod gets one event of each type every five minutes. What is dropped is still counted.
_BURST, _REFILL = 25, 300
_COMBINED_FROM, _COMBINED_WITHIN = 10, 600


class PodEvents:
    def __init__(self, pod: Json, now: Callable[[], float]) -> None:
        self.unsent: dict[str, Json] = {}  # by name; whoever sends one takes it out
        self._about = {"apiVersion": "v1", "kind": "Pod"}
        self._about |= {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
        self._now = now
        self._events: dict[tuple[str, str, str], Json] = {}
        self._similar: dict[str, tuple[float, set[str]]] = {}  # by reason: when last seen, and the messages
        self._refilled_at: dict[str, float] = defaultdict(float)  # by type: when its allowance is whole again

    def record(self, type: str, reason: str, message: str, field_path: str = "") -> None:
        now = self._now()
        moment = stamp_at(now)
        key = field_path, reason, message
        if self._is_one_of_many(reason, message, now):
            key, message = ("", reason, ""), f"(combined from similar events): {message}"
        if key not in self._events:
            self._events[key] = manifest(
                "Event",
                f"{self._about['uid']}.{len(self._events)}",
                self._about["namespace"],
                involvedObject=self._about | ({"fieldPath": field_path} if field_path else {}),
                type=type,
                reason=reason,
                source={"component": "kubelet"},
                firstTimestamp=moment,
                count=0,
            )
        event = self._events[key]
        event.update(message=message, lastTimestamp=moment, count=event["count"] + 1)
        refilled_at = max(self._refilled_at[type], now) + _REFILL
        if refilled_at - now <= _BURST * _REFILL:
            self._refilled_at[type] = refilled_at
            self.unsent[event["metadata"]["name"]] = dict(event)

    def _is_one_of_many(self, reason: str, message: str, now: float) -> bool:
        seen_at, messages = self._similar.get(reason, (now, set()))
        if now - seen_at > _COMBINED_WITHIN:
            messages = set()
        many = len(messages | {message}) >= _COMBINED_FROM
        self._similar[reason] = now, messages if many else messages | {message}
        return many
