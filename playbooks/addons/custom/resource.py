"""A custom resource, reduced while it is decoded to what says whether it fails."""

from itertools import islice
from typing import Any

from msgspec import Struct, field

from bot.playbook import ManagedObject, Shape
from playbooks.addons.custom import words
from playbooks.addons.custom.signs import (
    Json,
    Sign,
    conditions_in,
    main_states,
    signs_in,
    states_in,
    text,
    well_since,
)
from playbooks.addons.custom.words import SWITCHED_OFF, UNDER_WAY, spaced

_MOST_SIGNS = 6
_END_TIMES = (
    "completionTime",
    "completionTimestamp",
    "finishedAt",
    "finishTime",
    "endTime",
    "terminationTime",
)
_BUSY = ("Progressing", "Reconciling", "Updating", "Upgrading", "Provisioning")


class Spec(Shape):
    """Any type is taken, since each operator has its own idea of these fields."""

    suspend: Any = None
    suspended: Any = None
    paused: Any = None
    pause: Any = None
    shutdown: Any = None
    enabled: Any = None
    running: Any = None
    replicas: Any = None
    run_strategy: Any = None
    management_state: Any = None
    desired_state: Any = None
    # What it makes, or stands for.
    secret_name: Any = None
    destination: Any = None
    write_connection_secret_to_ref: Any = None
    resource_ref: Any = None

    @property
    def switched_off(self) -> bool:
        on = any(
            each is True for each in (self.suspend, self.suspended, self.paused, self.pause, self.shutdown)
        )
        off = self.enabled is False or self.running is False or self.replicas == 0
        wishes = (self.run_strategy, self.management_state, self.desired_state)
        return on or off or any(SWITCHED_OFF.search(spaced(text(each))) for each in wishes)


class Verdict(Struct, frozen=True, gc=False):
    signs: tuple[Sign, ...] = ()
    well: bool = False  # it says that it works
    at_rest: bool = False  # switched off, finished, being deleted, or not yet looked at since a change


class CustomResource(ManagedObject):
    spec: Spec = field(default_factory=Spec)
    status: Any = None  # a `Verdict` once decoded

    def __post_init__(self) -> None:
        status = self.status if isinstance(self.status, dict) else {"state": self.status}
        if self.deleting or self.spec.switched_off or self._is_marked_off() or self._rests(status):
            self.status = Verdict(at_rest=True)
            return
        signs = list(islice(signs_in(status, self.metadata.generation), 4 * _MOST_SIGNS))
        if _is_under_way(status) or any(
            words.HEALTHY.search(spaced(value)) for _, value in states_in(status)
        ):
            signs = [each for each in signs if each.names_error]
        signs.sort(key=lambda each: not each.names_error)
        self.status = Verdict(tuple(signs[:_MOST_SIGNS]), well_since(status)[0])

    @property
    def verdict(self) -> Verdict:
        verdict: Verdict = self.status
        return Verdict(at_rest=True) if words.ONE_RUN.search(self.resource.kind) else verdict

    def _is_marked_off(self) -> bool:
        for key, value in (*self.metadata.annotations.items(), *self.metadata.labels.items()):
            name = key.rpartition("/")[2]
            if name.startswith(("pause", "suspend", "hibernation")) and value.lower() not in ("false", "off"):
                return True
            if (name, value) == ("routingState", "reserve"):  # a Knative revision that nothing routes to
                return True
        return False

    def _rests(self, status: Json) -> bool:
        conditions = conditions_in(status.get("conditions"))
        true = {text(each.get("type")) for each in conditions if text(each.get("status")) == "True"}
        if true & {
            "Paused",
            "Suspended",
            "Hibernated",
            "Stopped",
            "ReconciliationPaused",
            "Complete",
            "Finished",
        }:
            return True
        if any(map(SWITCHED_OFF.search, main_states(status))) or any(status.get(key) for key in _END_TIMES):
            return True
        if words.FINISHED.match(spaced(text(status.get("phase")))) and "Ready" not in map(
            _type_of, conditions
        ):
            return True
        # Some controllers advance the status's own number only on success, so a condition's has the last word.
        numbers = [str(each.get("observedGeneration"))[:18] for each in (status, *conditions)]
        return 0 < max((int(n) for n in numbers if n.isdecimal()), default=0) < self.metadata.generation


def _type_of(condition: Json) -> str:
    return text(condition.get("type"))


def _is_under_way(status: Json) -> bool:
    busy = (each for each in conditions_in(status.get("conditions")) if _type_of(each) in _BUSY)
    return any(UNDER_WAY.search(spaced(value)) for _, value in states_in(status)) or any(
        text(each.get("status")) == "True" and not text(each.get("reason")).endswith("Available")
        for each in busy
    )
