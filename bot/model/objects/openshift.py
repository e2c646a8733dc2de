"""OpenShift's own account of its health."""

from msgspec import field

from bot.model.objects.meta import ManagedObject, Shape, Status, Time


class RelatedObject(Shape):
    group: str = ""
    resource: str = ""
    namespace: str = ""
    name: str = ""


class OperandVersion(Shape):
    name: str = ""
    version: str = ""


class ClusterOperatorStatus(Status):
    related_objects: tuple[RelatedObject, ...] = ()
    versions: tuple[OperandVersion, ...] = ()


class ClusterOperator(ManagedObject):
    status: ClusterOperatorStatus = field(default_factory=ClusterOperatorStatus)


class Release(Shape):
    version: str = ""


class Update(Shape):
    state: str = ""
    version: str = ""
    started_time: Time | None = None
    completion_time: Time | None = None


class Override(Shape):
    kind: str = ""
    namespace: str = ""
    name: str = ""
    unmanaged: bool = False


class ClusterVersionSpec(Shape):
    overrides: tuple[Override, ...] = ()


class ClusterVersionStatus(Status):
    desired: Release = field(default_factory=Release)
    history: tuple[Update, ...] = ()


class ClusterVersion(ManagedObject):
    spec: ClusterVersionSpec = field(default_factory=ClusterVersionSpec)
    status: ClusterVersionStatus = field(default_factory=ClusterVersionStatus)

    @property
    def update_in_progress(self) -> Update | None:
        """The upgrade or install that has not completed, if there is one."""
        history = self.status.history
        return history[0] if history and history[0].state == "Partial" else None
