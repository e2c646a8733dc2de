"""Shares turns among those who wait, so that the urgent go first and nobody waits for ever."""

from collections import Counter, OrderedDict, deque
from collections.abc import Hashable
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)


class Urgency(IntEnum):
    """The value is the number of turns that a lane gets for each one of a routine lane."""

    ROUTINE = 1
    NEW = 3  # it has never been served, but nobody has said who waits
    INFO = 4
    WARNING = 16
    CRITICAL = 64


class Share(NamedTuple):
    """On whose account an item waits. Items of one urgency and kind form a lane. Kinds are few."""

    urgency: Urgency
    kind: Hashable
    group: Hashable = ""


class _Group(Generic[T]):
    def __init__(self) -> None:
        self.items: OrderedDict[T, None] = OrderedDict()
        self._newests_turn = True

    def next_item(self) -> T:
        """The oldest and the newest by turns."""
        self._newests_turn = not self._newests_turn
        return next(reversed(self.items) if self._newests_turn else iter(self.items))


class _Lane(Generic[T]):
    def __init__(self, urgency: Urgency, spent: float) -> None:
        self.cost = 1 / urgency
        self.spent = spent
        self.groups: OrderedDict[Hashable, _Group[T]] = OrderedDict()  # in the order of their turns
        self.newcomers: dict[Hashable, None] = {}  # the groups that have not had one
        self.resumed: deque[T] = deque()
        self.running: Counter[Hashable] = Counter()  # by group
        self.newcomers_turn = False

    def next_group(self, most_running: int) -> Hashable | None:
        """Every other turn is the latest arrival's, which would otherwise wait behind a whole storm."""
        for groups in (reversed(self.newcomers) if self.newcomers_turn else (), self.groups):
            for group in groups:
                if self.running[group] < most_running:
                    return group
        return None


class FairQueue(Generic[T]):
    """Lanes share the turns by their urgency, and the groups of a lane share its turns equally.

    An item runs from `take` to `finish`. A group fills half of a lane's places at most, and a lane in which
    nothing runs can always start one, so what hangs holds up only its like.
    """

    def __init__(self, places: int, places_per_lane: int) -> None:
        self._places = places
        self._places_per_lane = places_per_lane
        self._lanes: dict[tuple[Urgency, Hashable], _Lane[T]] = {}
        self._waiting: dict[T, Share] = {}
        self._running: dict[T, Share] = {}
        self._spent = 0.0  # by the lane served last; an idle lane saves up nothing

    def __contains__(self, item: T) -> bool:
        return item in self._waiting or item in self._running

    def is_running(self, item: T) -> bool:
        return item in self._running

    def put(self, item: T, share: Share) -> None:
        """An item that is already here moves only if it waits, and has become more urgent."""
        if item in self._running or (item in self._waiting and self._waiting[item].urgency >= share.urgency):
            return
        self.discard(item)
        self._waiting[item] = share
        lane = self._lane(share)
        if share.group not in lane.groups:
            lane.groups[share.group] = _Group()
            lane.newcomers[share.group] = None
        lane.groups[share.group].items[item] = None

    def resume(self, running: T, step: T) -> None:
        """Asks for one more turn on the account of a running item. `take` returns `step` for it."""
        self._lane(self._running[running]).resumed.append(step)

    def discard(self, item: T) -> None:
        """Takes it out if it waits."""
        if share := self._waiting.pop(item, None):
            lane = self._lane(share)
            del lane.groups[share.group].items[item]
            if not lane.groups[share.group].items:
                del lane.groups[share.group]
                lane.newcomers.pop(share.group, None)

    def take(self) -> T | None:
        """None if nothing waits, or nothing that waits has a place."""
        for lane in sorted(self._lanes.values(), key=lambda each: each.spent + each.cost):
            item = lane.resumed.popleft() if lane.resumed else self._start(lane)
            if item is not None:
                self._spent = max(self._spent, lane.spent)
                lane.spent += lane.cost
                return item
            lane.spent = max(lane.spent, self._spent)
        return None

    def finish(self, item: T) -> None:
        share = self._running.pop(item)
        self._lane(share).running -= Counter([share.group])

    def _start(self, lane: _Lane[T]) -> T | None:
        running = lane.running.total()
        if running >= self._places_per_lane or (running and len(self._running) >= self._places):
            return None
        group = lane.next_group(max(1, self._places_per_lane // 2))
        if group is None:
            return None
        item = lane.groups[group].next_item()
        lane.newcomers_turn = not lane.newcomers_turn
        lane.newcomers.pop(group, None)
        lane.groups.move_to_end(group)
        lane.running[group] += 1
        self._running[item] = self._waiting[item]
        self.discard(item)
        return item

    def _lane(self, share: Share) -> _Lane[T]:
        key = share.urgency, share.kind
        if key not in self._lanes:
            self._lanes[key] = _Lane(share.urgency, self._spent)
        return self._lanes[key]
