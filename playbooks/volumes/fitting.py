"""Why none of the existing PersistentVolumes fits a claim."""

from collections.abc import Iterator

from msgspec import field

from bot.playbook import Object, ObjectReference, Shape, Unknown, View, define, in_bytes, listing
from playbooks.volumes.claims import Claim, ClaimStatus, Storage


class VolumeSpec(Shape):
    capacity: Storage = field(default_factory=Storage)
    access_modes: tuple[str, ...] = ()
    storage_class_name: str = ""
    volume_mode: str = "Filesystem"
    claim_ref: ObjectReference | None = None


class Volume(Object):
    spec: VolumeSpec = field(default_factory=VolumeSpec)
    status: ClaimStatus = field(default_factory=ClaimStatus)


VOLUME = define("v1", "PersistentVolume", Volume, namespaced=False)


def nearest_misses(view: View, claim: Claim) -> list[str]:
    """The volumes that come closest, each with what rules it out. Empty if one fits, or none can be seen."""
    volumes, named = view.query(VOLUME), claim.spec.volume_name
    if isinstance(volumes, Unknown):
        return []
    candidates = [each for each in volumes if each.name == named] if named else volumes
    if named and not candidates:
        return [f"PersistentVolume {named} does not exist"]
    judged = [
        (each.status.phase == "Bound", len(faults), each.name, faults)
        for each in candidates
        for faults in [list(_faults(claim, each))]
        if named or each.status.phase != "Bound" or each.spec.storage_class_name == claim.class_name
    ]
    if any(not faults for *_, faults in judged):
        return []
    return [f"PersistentVolume {name} {listing(faults)}" for *_, name, faults in sorted(judged)[:3]]


def _faults(claim: Claim, volume: Volume) -> Iterator[str]:
    has, wants, holder = volume.spec, claim.spec, volume.spec.claim_ref
    if holder and holder.name:
        same_name = (holder.namespace, holder.name) == (claim.namespace, claim.name)
        if volume.status.phase == "Released" or (same_name and holder.uid not in ("", claim.metadata.uid)):
            yield f"is Released, with the claimRef and data of the deleted claim {holder.namespace}/{holder.name}"
        elif not same_name:
            yield f"is taken by claim {holder.namespace}/{holder.name}"
    if has.storage_class_name != claim.class_name:
        yield f"has the storage class {has.storage_class_name or '(none)'} instead of {claim.class_name or '(none)'}"
    size, asked = has.capacity.storage, wants.resources.requests.storage
    if 0 < (in_bytes(size) or 0) < (in_bytes(asked) or 0):
        yield f"has a capacity of {size} where the claim requests {asked}"
    if lacking := [mode for mode in wants.access_modes if mode not in has.access_modes]:
        yield f"has the access mode {listing(has.access_modes) or '(none)'} where the claim needs {listing(lacking)}"
    if has.volume_mode != wants.volume_mode:
        yield f"has the volumeMode {has.volume_mode} instead of {wants.volume_mode}"
    if wants.selector and not wants.volume_name and not wants.selector.matches(volume.metadata.labels):
        asks = [f"{key}={value}" for key, value in wants.selector.match_labels.items()]
        yield f"lacks the labels of the claim's selector {listing(asks)}".rstrip()
    if volume.deleting:
        yield "is being deleted"
