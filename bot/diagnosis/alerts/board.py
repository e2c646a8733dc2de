"""One cluster's firing alerts, by the objects that they concern. Only what is shown is masked."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.clock import Clock
from bot.cluster.alerts.decoding import PLUMBING
from bot.cluster.alerts.poller import Poller
from bot.cluster.state import ClusterState
from bot.cluster.view import View
from bot.diagnosis.alerts.findings import finding_for, masked, masked_ref, object_behind
from bot.diagnosis.alerts.owners import CLAIM, FRONTS, on_its_node, owners_of, serves, workload_among
from bot.diagnosis.relatives import cached
from bot.model.alerts import ALERT_CODE, Alert
from bot.model.findings import Finding, Origin
from bot.model.objects.meta import Object
from bot.model.refs import Ref
from bot.subscribers import Subscribers

_MOST_SELECTED = 200  # objects
_MOST_SHOWN = 100  # of one incident


class _Described(NamedTuple):
    alerts: Sequence[Alert]
    obj: Object | None  # as it was then
    finding: Finding


class AlertBoard:
    """Also the `Visibility` of its findings."""

    def __init__(self, poller: Poller, state: ClusterState, view: Callable[[], View], clock: Clock) -> None:
        self.poller = poller
        self.revision = 0
        self.changed: Subscribers[[]] = Subscribers()
        self._state = state
        self._view = view
        self._clock = clock
        self._last_poll = (poller.firing.revision, False)
        self._indexed = poller.firing.revision
        self._by_object: dict[Ref, list[Alert]] = {}
        self._fronts: dict[str, list[Ref]] = {}  # by namespace: claims and `FRONTS` with alerts
        self._selected: dict[Ref, list[Alert]] = {}
        self._owners: dict[Ref, tuple[Ref, ...]] = {}  # remembered, since alerts outlive pods
        self._masked: dict[str, tuple[Alert, Alert]] = {}
        self._described: dict[tuple[str, ...], _Described] = {}
        poller.polled.add(self._notice_poll)

    def gaps(self) -> list[str]:
        poller, gaps = self.poller, []
        if poller.problem:
            gaps.append(f"Cannot see Alertmanager: {poller.problem}. Its last alerts stand.")
        elif poller.skipped:
            gaps.append(f"Left out {poller.skipped} of Alertmanager: malformed, or too many.")
        if len(self._selected) > _MOST_SELECTED:
            gaps.append(
                f"Selected alerts concern {len(self._selected):,} objects; the first {_MOST_SELECTED} get cards."
            )
        return gaps

    def restore(self, alerts: Sequence[Alert]) -> None:
        self.poller.firing.restore(replace(alert, owner=None, joins=None) for alert in alerts)
        for alert in alerts:
            if alert.owner:
                self._owners.setdefault(alert.about, (alert.owner,))
        self.revision += 1

    def about(self, ref: Ref) -> Sequence[Alert]:
        """The object's alerts and those of what it owns. Not masked."""
        self._index()
        # What stands behind a Service changes while its alerts do not, so it is looked up each time.
        fronts = (each for each in self._fronts.get(ref.namespace, ()) if serves(self._state, each, ref))
        return [alert for each in (ref, *fronts) for alert in self._by_object.get(each, ())]

    def selected_on(self, subject: Ref) -> Sequence[Alert]:
        """Not masked."""
        self._index()
        return self._selected.get(subject, ())

    def shown(self, alerts: Iterable[Alert]) -> tuple[Alert, ...]:
        """The most pressing, masked."""
        kept = sorted(alerts, key=_pressing_first)[:_MOST_SHOWN]
        for alert in kept:
            if alert.id not in self._masked or self._masked[alert.id][0] != alert:
                self._masked[alert.id] = alert, masked(alert)
        return tuple(self._masked[alert.id][1] for alert in kept)

    def findings(self, explained: Container[str] = ()) -> list[tuple[Finding, Origin]]:
        """One for each object that has selected alerts besides the `explained`."""
        self._index()
        found = []
        for subject, selected in list(self._selected.items())[:_MOST_SELECTED]:
            if alerts := [alert for alert in selected if alert.id not in explained]:
                found.append((self._describe(subject, alerts), Origin(ALERT_CODE, subject)))
        return found

    def blind_spots(self, origin: Origin) -> frozenset[str]:
        return frozenset()

    def stale(self, origin: Origin) -> bool:
        return bool(self.poller.problem)

    def undecided(self, origin: Origin) -> bool:
        return False

    def _describe(self, subject: Ref, alerts: Sequence[Alert]) -> Finding:
        key = tuple(alert.id for alert in alerts)
        if key not in self._described or self._described[key].alerts != alerts:
            shown = self.shown(alerts)
            finding = finding_for(shown, self._state, self._view(), self._clock.now())
            self._described[key] = _Described(alerts, object_behind(self._state, subject), finding)
        return self._described[key].finding

    def _notice_poll(self) -> None:
        """A poll that brings nothing new wakes nothing, unless a card now misstates its object."""
        poll = (self.poller.firing.revision, bool(self.poller.problem))
        current = {
            key: each
            for key, each in self._described.items()
            if object_behind(self._state, each.finding.subject) is each.obj
        }
        if poll != self._last_poll or len(current) < len(self._described):
            self._last_poll, self._described = poll, current
            self.revision += 1
            self.changed.tell()

    def _index(self) -> None:
        firing, state = self.poller.firing, self._state
        if self._indexed == firing.revision:
            return
        self._indexed = firing.revision
        alerts = [on_its_node(state, alert) for alert in firing.alerts if alert.name not in PLUMBING]
        if (reach := self._view().tuning.reach).namespaces:
            alerts = [alert for alert in alerts if reach.has(alert.about)]
        named = {alert.about for alert in alerts}
        self._owners = {ref: owners_of(state, ref) or self._owners.get(ref, ()) for ref in named}
        self._by_object, self._selected, self._fronts = {}, {}, {}
        for ref in named:
            if ref.kind == CLAIM or (ref.kind in FRONTS and cached(state, ref)):
                self._fronts.setdefault(ref.namespace, []).append(ref)
        for alert in alerts:
            owners = self._owners[alert.about]
            alert = replace(alert, owner=workload_among(owners))
            for ref in (alert.about, *owners):
                self._by_object.setdefault(ref, []).append(alert)
            if alert.selected:
                self._selected.setdefault(masked_ref(alert.subject), []).append(alert)
        ids = {alert.id for alert in alerts}
        self._masked = {id: pair for id, pair in self._masked.items() if id in ids}
        self._described = {key: each for key, each in self._described.items() if ids.issuperset(key)}


def _pressing_first(alert: Alert) -> tuple[object, ...]:
    return (
        not alert.is_urgent,
        not alert.selected,
        bool(alert.muted),
        alert.severity != "critical",
        alert.subject,
        alert.name,
        alert.id,
    )
