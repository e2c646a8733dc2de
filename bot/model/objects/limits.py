"""What a namespace allows its pods."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Shape
from bot.model.quantities import Quantity


class Limit(Shape):
    type: str = "Container"
    min: dict[str, Quantity] = {}
    max: dict[str, Quantity] = {}
    default: dict[str, Quantity] = {}
    default_request: dict[str, Quantity] = {}
    max_limit_request_ratio: dict[str, Quantity] = {}


class LimitRangeSpec(Shape):
    limits: tuple[Limit, ...] = ()


class LimitRange(ManagedObject):
    spec: LimitRangeSpec = field(default_factory=LimitRangeSpec)


class Scope(Shape):
    scope_name: str = ""
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Shape):
    match_expressions: tuple[Scope, ...] = ()


class QuotaSpec(Shape):
    hard: dict[str, Quantity] = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = field(default_factory=ScopeSelector)


class QuotaStatus(Shape):
    hard: dict[str, Quantity] = {}
    used: dict[str, Quantity] = {}


class ResourceQuota(ManagedObject):
    spec: QuotaSpec = field(default_factory=QuotaSpec)
    status: QuotaStatus = field(default_factory=QuotaStatus)


class SharedQuotaSpec(Shape):
    quota: QuotaSpec = field(default_factory=QuotaSpec)


class SharedQuotaStatus(Shape):
    total: QuotaStatus = field(default_factory=QuotaStatus)


class SharedQuota(ManagedObject):
    """OpenShift's quota over several namespaces, as one of them sees it."""

    spec: SharedQuotaSpec = field(default_factory=SharedQuotaSpec)
    status: SharedQuotaStatus = field(default_factory=SharedQuotaStatus)
