"""`/svcat status`: each cluster's health, from the cache."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bot.cluster.live.coverage import OUTSIDE
from bot.diagnosis.gaps import blind_gaps, coverage_gaps
from bot.diagnosis.loading import problems_of
from bot.diagnosis.monitor import Monitor
from bot.model.kinds import API_SERVICE, CLUSTER_OPERATOR, NAMESPACE, Kind
from bot.model.objects.meta import Object
from bot.model.words import count, listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block, Span
from bot.slack.linked_history import SEVERITY_MARKS
from bot.store.incidents import Headline

_CATALOG = "servicecatalog.k8s.io"
_CATALOG_KINDS = {
    "brokers": ("ClusterServiceBroker", "ServiceBroker"),
    "instances": ("ServiceInstance",),
    "bindings": ("ServiceBinding",),
}
Row = list[Span]


def cluster_line(monitor: Monitor, open_incidents: Sequence[Headline]) -> Row:
    alerts = Counter(each.severity for each in open_incidents if each.severity != "info")
    mark = SEVERITY_MARKS[next(iter(alerts))] if alerts else "🟢"
    state = listing(f"{number:,} {severity}" for severity, number in alerts.items()) or "no open incidents"
    if monitor.reach.namespaces:
        state += f" in {monitor.reach.where}"
    if unseen := monitor.unseen_namespaces():
        mark, state = mark if alerts else "⚪", f"{state}; the bot cannot see {listing(sorted(unseen), 4)}"
    if monitor.outage():
        mark, state = "⚫", f"the bot cannot see it; last known: {state}"
    elif not monitor.diagnosed:
        mark, state = "⏳", f"still being read; so far: {state}"
    return [b.bold(f"{mark} {monitor.name}"), f"  {state}"]


def cluster_blocks(
    monitor: Monitor, open_incidents: Sequence[Headline], *, with_incidents: bool
) -> list[Block]:
    rows = [*_operators(monitor), *_apis(monitor), *_namespaces(monitor), *_catalog(monitor), _sight(monitor)]
    if awaited := monitor.engine.awaited.topics():
        rows.append([b.bold("Still checking  "), shorten(listing(awaited, 3), 220)])
    alerts = [each for each in open_incidents if with_incidents and each.severity != "info"]
    listed: list[Row] = [
        [f"{SEVERITY_MARKS[i.severity]} {shorten(i.title, 130)}  ", b.code(i.id)] for i in alerts[:5]
    ]
    listed += [[f"and {len(alerts) - 5:,} more; see /svcat incidents"]] if len(alerts) > 5 else []
    unloaded = [str(each) for each in problems_of(monitor.library) if not each.stray]
    alert_gaps = monitor.alerts.gaps() if monitor.alerts else []
    blind = [*unloaded, *blind_gaps(monitor.engine)][:4]
    gaps = [shorten(gap, 300) for gap in (*alert_gaps, *blind, *coverage_gaps(monitor.engine))]
    return [
        b.rich(b.line(*cluster_line(monitor, open_incidents)), *b.bullets(rows)),
        *b.labelled("Open incidents", listed),
        *([b.context(*gaps)] if gaps and monitor.listed.is_set() else []),
    ]


def _row(monitor: Monitor, kind: Kind[Any], label: str, text: str) -> list[Row]:
    table = monitor.state.tables.get(kind.id)
    if table is None or table.sight.state == "not-installed" or table.sight == OUTSIDE:
        return []
    return [
        [
            b.bold(f"{label}  "),
            f"unknown ({shorten(table.sight.reason, 120)})" if table.sight.state == "blind" else text,
        ]
    ]


def _objects(monitor: Monitor, kind_id: str) -> list[Any]:
    return list(monitor.state.tables.get(kind_id, ()))


def _tally(everything: Sequence[Object], unwell: Sequence[Object], well: str) -> str:
    if not everything:
        return "none"
    names = f"; not: {listing(sorted(obj.name for obj in unwell), 4)}" if unwell else ""
    return f"{len(everything) - len(unwell)} of {len(everything)} {well}{names}"


def _operators(monitor: Monitor) -> list[Row]:
    operators = _objects(monitor, CLUSTER_OPERATOR.id)
    unwell = [
        each
        for each in operators
        if each.status.condition("Available").false
        or any(each.status.condition(c).true for c in ("Degraded", "Failing"))
    ]
    return _row(monitor, CLUSTER_OPERATOR, "Operators", _tally(operators, unwell, "healthy"))


def _apis(monitor: Monitor) -> list[Row]:
    apis = [api for api in _objects(monitor, API_SERVICE.id) if api.spec.service]
    unwell = [api for api in apis if not api.status.condition("Available").true or _is_faulty(monitor, api)]
    return _row(monitor, API_SERVICE, "Aggregated APIs", _tally(apis, unwell, "working"))


def _is_faulty(monitor: Monitor, obj: Object) -> bool:
    """An API can call itself available and still fail its callers."""
    found = (monitor.engine.found((code, obj.ref)) for code in monitor.library.codes)
    return any(each and each[0].severity != "info" for each in found)


def _namespaces(monitor: Monitor) -> list[Row]:
    deleting = [each for each in _objects(monitor, NAMESPACE.id) if each.deleting]
    view, code = monitor.view(), monitor.library.codes.get("namespace-stuck")
    stuck = sorted(
        each.name for each in deleting if code and view.held(each.metadata.deletion_timestamp, code.hold)
    )
    text = f"{len(stuck)}: {listing(stuck, 4)}" if stuck else "none"
    young = f" ({len(deleting) - len(stuck)} being deleted)" if len(deleting) > len(stuck) else ""
    return _row(monitor, NAMESPACE, "Stuck namespaces", text + young)


def _catalog(monitor: Monitor) -> list[Row]:
    apis = [api for api in _objects(monitor, API_SERVICE.id) if api.spec.group == _CATALOG]
    if not apis:
        return []
    if not all(api.status.condition("Available").true for api in apis):
        parts = ["API unavailable"]
    else:
        parts = ["API faulty" if any(_is_faulty(monitor, api) for api in apis) else "API available"]
    for label, kinds in _CATALOG_KINDS.items():
        tables = [
            table for kind in kinds if (table := monitor.state.tables.get(f"{kind}.{_CATALOG}")) is not None
        ]
        if any(table.sight.state == "seen" for table in tables):
            objects = [obj for table in tables for obj in table]
            parts.append(f"{sum(map(_is_ready, objects))} of {len(objects)} {label} ready")
    return [[b.bold("Service Catalog  "), " · ".join(parts)]]


def _is_ready(obj: Any) -> bool:
    if hasattr(obj, "status"):
        return bool(obj.status.condition("Ready").true)
    conditions = (obj.fields or {}).get("status", {}).get("conditions", ())
    return any(each.get("type") == "Ready" and each.get("status") == "True" for each in conditions)


def _sight(monitor: Monitor) -> Row:
    states = Counter(t.sight.state for t in monitor.state.tables.values() if t.sight != OUTSIDE)
    text = f"watching {count(states['seen'], 'kind')}"
    if not monitor.listed.is_set():
        text += f", still reading {states['blind']}"
    elif states["blind"]:
        text += f", and cannot see {states['blind']}"
    return [b.bold("Sight  "), text]
