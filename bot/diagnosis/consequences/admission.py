"""Whether new pods could start. A dry run cannot tell: a workload is admitted whatever awaits its pods."""

from collections.abc import Iterator

from bot.diagnosis.consequences.demand import demand_of
from bot.diagnosis.consequences.limit_ranges import breaches, contradictions, with_defaults
from bot.diagnosis.consequences.quotas import Quota, lack_of_replica_sets, shortfalls
from bot.diagnosis.consequences.reading import Reader
from bot.diagnosis.consequences.replacement import Replacement
from bot.diagnosis.consequences.room import lack_of_room
from bot.model.kinds import CLUSTER_VERSION, LIMIT_RANGE, RESOURCE_QUOTA, SHARED_QUOTA


def obstacles(reader: Reader, replacement: Replacement) -> Iterator[str]:
    if not replacement.wanted:
        return
    ranges = reader.query(LIMIT_RANGE, replacement.workload.namespace)
    quotas = _quotas(reader, replacement.workload.namespace)
    new = with_defaults(replacement.new_spec, ranges)
    total = demand_of(replacement.with_injected(new))
    yield from contradictions(new)
    yield from breaches(new, total, ranges)
    for quota in quotas:
        yield from lack_of_replica_sets(quota, replacement)
        if quota.covers(new):
            yield from shortfalls(quota, replacement, new, total)
            if not quota.counted:
                reader.unread[f"what is in use of {quota.name}"] = "its status does not say"
    before = demand_of(replacement.with_injected(with_defaults(replacement.old_spec, ranges)))
    if replacement.stops_pods and (lack := lack_of_room(reader, replacement, before, total)):
        yield lack


def _quotas(reader: Reader, namespace: str) -> list[Quota]:
    own = reader.query(RESOURCE_QUOTA, namespace)
    shared = reader.query(SHARED_QUOTA, namespace) if reader.view.get(CLUSTER_VERSION, "version") else ()
    return [
        *(Quota(f"ResourceQuota {each.name}", each.spec, each.status) for each in own),
        *(Quota(f"ClusterResourceQuota {each.name}", each.spec.quota, each.status.total) for each in shared),
    ]
