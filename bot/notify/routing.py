"""Where an incident goes, and whom it mentions."""

from bot.diagnosis.matching import matches
from bot.model.events import Diagnosis
from bot.model.tuning import matches_any
from bot.settings.schema import Match, Settings


def destinations(settings: Settings, cluster: str, diagnosis: Diagnosis) -> dict[str, tuple[str, ...]]:
    """Mentions by channel. Empty for an incident that only the digest reports."""
    if not is_alerted(settings, diagnosis):
        return {}
    found: dict[str, tuple[str, ...]] = {}
    for route in settings.routes:
        if applies(route, cluster, diagnosis):
            channel = route.channel or settings.slack.channel
            found[channel] = tuple(dict.fromkeys([*found.get(channel, ()), *route.mention]))
            if not route.also:
                return found
    return {settings.slack.channel: (), **found}


def applies(rule: Match, cluster: str, diagnosis: Diagnosis) -> bool:
    return matches(rule, cluster, diagnosis.key, diagnosis.severity, lambda _: diagnosis.labels)


def is_alerted(settings: Settings, diagnosis: Diagnosis) -> bool:
    wanted = settings.alert_namespaces
    in_scope = any(not namespace or matches_any(namespace, wanted) for namespace in diagnosis.namespaces)
    return diagnosis.severity != "info" and (in_scope or not wanted)
