"""The part of a cluster that the settings let the bot read and write."""

from msgspec import Struct

from bot.model.plans import Plan
from bot.model.refs import Ref, Resource, guess_plural
from bot.model.words import listing

NOT_IN_REACH = "that is outside the namespaces that the bot is confined to"
LOGS_NOT_READ = "the settings keep the bot from reading logs there"
_MOST_NAMED = 8


class Reach(Struct, frozen=True):
    namespaces: tuple[str, ...] = ()  # none: the whole cluster
    cluster_resources: tuple[str, ...] = ()  # read all the same: `nodes`, `storageclasses.storage.k8s.io`
    logs_in: tuple[str, ...] | None = None  # None: wherever it reads

    def has_namespace(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces

    def has_cluster_resource(self, group: str, plural: str) -> bool:
        named = self.cluster_resources
        return not self.namespaces or plural in named or f"{plural}.{group}" in named

    def has(self, ref: Ref) -> bool:
        if ref.home:
            return self.has_namespace(ref.home)
        return self.has_cluster_resource(ref.group, guess_plural(ref.kind))

    def has_logs_of(self, namespace: str) -> bool:
        return self.has_namespace(namespace) and (self.logs_in is None or namespace in self.logs_in)

    def places(self, resource: Resource, namespace: str = "") -> tuple[str, ...]:
        """Where to list for the objects of that namespace, or of all. "" is the whole cluster."""
        if not resource.namespaced:
            return ("",) if self.has_cluster_resource(resource.group, resource.plural) else ()
        if namespace:
            return (namespace,) if self.has_namespace(namespace) else ()
        return self.namespaces or ("",)

    def objection_to(self, plan: Plan) -> str | None:
        """Cluster-scoped objects are at most read."""
        outside = (step.target for step in plan.steps if not self.has_namespace(step.target.namespace))
        target = next(outside, None)
        return f"{target} is outside {self.where}, to which the bot is confined" if target else None

    def not_ruled_out(self, namespace: str) -> list[str]:
        """For the approver of a fix there: what would have kept it from being offered, had the bot seen it."""
        notes = []
        if self.namespaces:
            notes.append(
                f"The bot sees only {self.where}, so it has not ruled out a cause elsewhere, "
                "such as a node or a service that is down."
            )
        if namespace and not self.has_logs_of(namespace):
            notes.append("The bot reads no logs here, so it has not ruled out a cause that only they show.")
        return notes

    @property
    def where(self) -> str:
        return f"namespace{'s' * (len(self.namespaces) > 1)} {listing(self.namespaces, _MOST_NAMED)}"

    @property
    def in_words(self) -> str:
        """Empty when nothing is narrowed."""
        sentences = []
        if self.namespaces:
            also = f", and reads {listing(self.cluster_resources, _MOST_NAMED)}" * bool(
                self.cluster_resources
            )
            sentences.append(f"The bot is confined to {self.where}{also}. It knows nothing about the rest.")
        if self.logs_in is not None:
            only = f"logs only in {listing(self.logs_in, _MOST_NAMED)}" if self.logs_in else "no logs"
            sentences.append(f"{'It' if sentences else 'The bot'} reads {only}.")
        return " ".join(sentences)


EVERYWHERE = Reach()
