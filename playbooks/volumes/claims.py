"""Claims, their classes, and the pods that use them."""

from msgspec import field

from bot.playbook import POD, Index, ManagedObject, ObjectReference, Selector, Shape, define


class Storage(Shape):
    storage: str | int | float | None = None


class ClaimResources(Shape):
    requests: Storage = field(default_factory=Storage)


class ClaimSpec(Shape):
    access_modes: tuple[str, ...] = ()
    storage_class_name: str = ""
    volume_name: str = ""
    data_source: ObjectReference | None = None
    data_source_ref: ObjectReference | None = None
    resources: ClaimResources = field(default_factory=ClaimResources)
    selector: Selector | None = None
    volume_mode: str = "Filesystem"


class ClaimStatus(Shape):
    phase: str = ""


class Claim(ManagedObject):
    spec: ClaimSpec = field(default_factory=ClaimSpec)
    status: ClaimStatus = field(default_factory=ClaimStatus)

    @property
    def pending(self) -> bool:
        return self.status.phase == "Pending" and not self.deleting

    @property
    def class_name(self) -> str:
        return self._annotation("storage-class") or self.spec.storage_class_name

    @property
    def provisioner(self) -> str:
        """Set once the claim has been handed to one."""
        return self._annotation("storage-provisioner")

    @property
    def selected_node(self) -> str:
        """Set once the scheduler has placed the claim's first consumer."""
        return self._annotation("selected-node")

    @property
    def single_node(self) -> bool:
        modes = self.spec.access_modes
        return bool(modes) and all(mode.startswith("ReadWriteOnce") for mode in modes)

    def _annotation(self, name: str) -> str:
        found = self.metadata.annotations
        return found.get(f"volume.kubernetes.io/{name}") or found.get(f"volume.beta.kubernetes.io/{name}", "")


class StorageClass(ManagedObject):
    provisioner: str = ""
    volume_binding_mode: str = "Immediate"


CLAIM = define("v1", "PersistentVolumeClaim", Claim)
STORAGE_CLASS = define("storage.k8s.io/v1", "StorageClass", StorageClass, namespaced=False)
PODS_BY_CLAIM = Index(
    POD, lambda pod: [(pod.namespace, name) for name in pod.spec.claims if not pod.finished]
)
