"""Who may approve what."""

from collections.abc import Iterable

from msgspec import Struct

from bot.model.offers import Offer
from bot.model.refs import Ref
from bot.model.scopes import Scope
from bot.model.tuning import matches_any
from bot.settings.schema import Approver, Settings


class SlackUser(Struct, frozen=True):
    id: str
    team: str
    is_colleague: bool  # of a workspace that the bot serves
    groups: frozenset[str] = frozenset()


class KubernetesUser(Struct, frozen=True):
    id: str
    groups: frozenset[str] = frozenset()


Actor = SlackUser | KubernetesUser


def may_approve(settings: Settings, offer: Offer, actor: Actor) -> bool:
    if isinstance(actor, KubernetesUser):
        names = {actor.id, *(f"group:{group}" for group in actor.groups)}
        return not names.isdisjoint(settings.cli_approvers)
    return actor.is_colleague and not {actor.id, *actor.groups}.isdisjoint(for_offer(settings, offer))


def for_offer(settings: Settings, offer: Offer) -> list[str]:
    """The Slack users and groups that may approve it."""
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


def for_silences(settings: Settings) -> list[tuple[list[str], Scope]]:
    """Who may silence where. One who may approve only some fixes may not."""
    return [(rule.ids, _scope(rule)) for rule in settings.approvers if not rule.fixes]


def _scope(rule: Approver) -> Scope:
    return Scope(tuple(rule.clusters), tuple(rule.namespaces))


def _covers(rule: Approver, cluster: str, objects: Iterable[Ref]) -> bool:
    scope = _scope(rule)
    in_cluster = not rule.clusters or matches_any(cluster, rule.clusters)
    return in_cluster and all(scope.covers(cluster, ref) for ref in objects)


def _ids(rules: Iterable[Approver]) -> list[str]:
    return list(dict.fromkeys(id for rule in rules for id in rule.ids))
