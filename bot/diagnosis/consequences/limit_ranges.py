"""What the API server fills into a new pod's resources, and the bounds that it then holds them to."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.diagnosis.consequences.demand import Demand, amounts, demand_of
from bot.diagnosis.consequences.specs import Container, Resources, Spec
from bot.model.objects.limits import Limit, LimitRange
from bot.model.quantities import amount_of, in_thousandths


def with_defaults(spec: Spec, ranges: Sequence[LimitRange]) -> Spec:
    limits = [limit for each in ranges for limit in each.spec.limits if limit.type == "Container"]
    spec = replace(
        spec,
        containers=tuple(_completed(each, limits) for each in spec.containers),
        init_containers=tuple(_completed(each, limits) for each in spec.init_containers),
    )
    # The pod's own limit stands in for its request only where no container has one.
    asked = demand_of(replace(spec, resources=Resources(), overhead={}))
    implied = {name: most for name, most in spec.resources.limits.items() if not asked[f"requests.{name}"]}
    return replace(spec, resources=Resources(spec.resources.limits, implied | spec.resources.requests))


def _completed(container: Container, limits: Sequence[Limit]) -> Container:
    given = container.resources
    most, least = given.limits, given.limits | given.requests
    for limit in limits:
        default = limit.max | limit.default
        most, least = default | most, limit.min | default | limit.default_request | least
    return replace(container, resources=Resources(most, least))


def contradictions(spec: Spec) -> Iterator[str]:
    """A template can be valid while its pods are not, since only they get defaults."""
    whole = amounts(spec.resources)
    together = demand_of(replace(spec, resources=Resources(), overhead={}))
    for container in spec.every_container:
        own = amounts(container.resources)
        for name, limit in container.resources.limits.items():
            if own[f"requests.{name}"] > own[f"limits.{name}"]:
                yield f"container {container.name} would request more {name} than its limit of {limit}"
            if 0 < whole[f"limits.{name}"] < own[f"limits.{name}"]:
                most = spec.resources.limits[name]
                yield f"the {name} limit of container {container.name} would pass the pod's own of {most}"
    for name, most in (spec.resources.limits | spec.resources.requests).items():
        if together[f"requests.{name}"] > in_thousandths(most):
            yield f"the containers would request more {name} than the pod's own {most}"


def breaches(spec: Spec, total: Demand, ranges: Sequence[LimitRange]) -> Iterator[str]:
    """`total` is the whole pod's, with the containers that are injected into it."""
    subjects = {
        "Container": [(f"container {each.name}", amounts(each.resources)) for each in spec.every_container],
        "Pod": [("the pod", total)],
    }
    for each in ranges:
        for limit in each.spec.limits:
            for who, demand in subjects.get(limit.type, ()):
                for rule, name in _broken(limit, demand):
                    request, most = (_shown(demand, side, name) for side in ("requests", "limits"))
                    yield (
                        f"LimitRange {each.name} would refuse the new pods: it sets {rule}, "
                        f"and {who} would have {request} and {most}"
                    )


def _broken(limit: Limit, demand: Demand) -> Iterator[tuple[str, str]]:
    for name in sorted({*limit.min, *limit.max, *limit.max_limit_request_ratio}):
        request, most = demand[f"requests.{name}"], demand[f"limits.{name}"]
        if name in limit.min and min(request, most or request) < in_thousandths(limit.min[name]):
            yield f"a {name} minimum of {limit.min[name]}", name
        if name in limit.max and (not most or max(request, most) > in_thousandths(limit.max[name])):
            yield f"a {name} maximum of {limit.max[name]}", name
        ratio = limit.max_limit_request_ratio.get(name)
        if ratio and (not most or 1000 * most > request * in_thousandths(ratio)):
            yield f"a {name} maxLimitRequestRatio of {in_thousandths(ratio) / 1000:g}", name


def _shown(demand: Demand, side: str, name: str) -> str:
    amount, word = demand[f"{side}.{name}"], side.removesuffix("s")
    return f"a {word} of {amount_of(name, amount)}" if amount else f"no {word}"
