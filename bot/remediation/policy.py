"""Which approvers' say extends to what."""

from collections.abc import Iterable

from bot.model.offers import Offer
from bot.model.refs import Ref
from bot.model.tuning import matches_any
from bot.settings.schema import Approver, Settings


def for_offer(settings: Settings, offer: Offer) -> list[str]:
    """The users and groups that may approve it."""
    touched = {step.target for plan in offer.plans for step in plan.steps}
    return _ids(
        rule
        for rule in settings.approvers
        if _covers(rule, offer.cluster, touched) and (not rule.fixes or matches_any(offer.fix, rule.fixes))
    )


def for_incident(settings: Settings, cluster: str, subject: Ref) -> list[str]:
    """Those that may dismiss or snooze it."""
    return _ids(rule for rule in settings.approvers if _covers(rule, cluster, [subject]))


def for_everything(settings: Settings) -> list[str]:
    return _ids(rule for rule in settings.approvers if not (rule.clusters or rule.namespaces or rule.fixes))


def for_anything(settings: Settings) -> list[str]:
    return _ids(settings.approvers)


def _covers(rule: Approver, cluster: str, objects: Iterable[Ref]) -> bool:
    if rule.clusters and not matches_any(cluster, rule.clusters):
        return False
    # A cluster-scoped object is in no namespace, so no pattern covers it.
    return not rule.namespaces or all(ref.home and matches_any(ref.home, rule.namespaces) for ref in objects)


def _ids(rules: Iterable[Approver]) -> list[str]:
    return list(dict.fromkeys(id for rule in rules for id in rule.ids))
