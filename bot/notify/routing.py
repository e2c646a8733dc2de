"""Where an incident goes, and whom it mentions."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.diagnosis.matching import matches
from bot.model.events import Diagnosis, Effect
from bot.model.tuning import matches_any
from bot.settings.schema import Match, Route, Settings

Destinations = dict[str, tuple[str, ...]]  # mentions by channel


def destinations(settings: Settings, cluster: str, diagnosis: Diagnosis) -> Destinations:
    """Where the card goes. Empty for an incident that only the digest reports."""
    if not is_alerted(settings, diagnosis):
        return {}
    routes = _routes(settings, cluster, diagnosis)
    default = _chosen_channel(settings, diagnosis) or settings.slack.channel
    found = _by_channel(routes, default)
    return found if _is_decided(routes) else {default: (), **found}


def effect_destinations(
    settings: Settings, cluster: str, diagnosis: Diagnosis, effect: Effect
) -> Destinations:
    """Of the places where the effect would go as an incident of its own, those that are a team's."""
    alone = _alone(diagnosis, effect)
    if not is_alerted(settings, alone):
        return {}
    routes, chosen = _routes(settings, cluster, alone), _chosen_channel(settings, alone)
    found = _by_channel(filter(names_a_team, routes), chosen or settings.slack.channel)
    if chosen and not (_is_decided(routes) and routes[-1].channel):
        return {chosen: (), **found}
    return found


def names_a_team(rule: Match) -> bool:
    return bool(rule.namespaces or rule.names or rule.labels)


def applies(rule: Match, cluster: str, diagnosis: Diagnosis) -> bool:
    return matches(rule, cluster, diagnosis.key, diagnosis.severity, lambda _: diagnosis.labels)


def is_alerted(settings: Settings, diagnosis: Diagnosis) -> bool:
    wanted = settings.alert_namespaces
    in_scope = any(not namespace or matches_any(namespace, wanted) for namespace in diagnosis.namespaces)
    return diagnosis.severity != "info" and (in_scope or not wanted)


def allowed_channel(settings: Settings, asked: str) -> str | None:
    """In the settings' own spelling, so that a tenant's text never reaches Slack as a channel."""
    return next(
        (each for each in settings.annotation_channels if each.lstrip("#") == asked.lstrip("#")), None
    )


def _chosen_channel(settings: Settings, diagnosis: Diagnosis) -> str | None:
    return allowed_channel(settings, diagnosis.asked_channels.get(diagnosis.subject.home, ""))


def _alone(diagnosis: Diagnosis, effect: Effect) -> Diagnosis:
    return replace(
        diagnosis,
        code=effect.code,
        subject=effect.subject,
        severity=effect.severity,
        labels=effect.labels,
        namespaces=frozenset([effect.subject.namespace]),
    )


def _routes(settings: Settings, cluster: str, diagnosis: Diagnosis) -> list[Route]:
    """Those that match, up to the first that does not say `also`."""
    found = []
    for route in settings.routes:
        if applies(route, cluster, diagnosis):
            found.append(route)
            if not route.also:
                break
    return found


def _is_decided(routes: list[Route]) -> bool:
    return bool(routes) and not routes[-1].also


def _by_channel(routes: Iterable[Route], default: str) -> Destinations:
    found: Destinations = {}
    for route in routes:
        channel = route.channel or default
        found[channel] = tuple(dict.fromkeys([*found.get(channel, ()), *route.mention]))
    return found
