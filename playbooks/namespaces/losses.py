"""What a plan destroys, in the few words that the confirm dialog has room for."""

from collections import Counter
from collections.abc import Iterable

from bot.playbook import ManagedObject, count, listing

# A long list is cut short, so what holds data, or stands for something that does, comes first.
_COSTLIEST = ("PersistentVolumeClaim", "ServiceInstance", "VolumeSnapshot", "Secret")


def counted(objects: Iterable[ManagedObject]) -> str:
    """`1 Secret and 3 ServiceBindings`."""
    numbers = Counter(obj.resource for obj in objects)
    kinds = sorted(numbers, key=lambda each: (each.kind not in _COSTLIEST, each.kind == "Event", each.kind))
    parts = [count(numbers[each], each.kind, _plural(each.kind, each.plural)) for each in kinds[:3]]
    if others := sum(numbers[each] for each in kinds[3:]):
        parts.append(count(others, "other object"))
    return listing(parts)


def _plural(kind: str, plural: str) -> str:
    """The API's own plural, with the kind's capitals."""
    return kind[:-1] + plural[len(kind) - 1 :] if plural.startswith(kind[:-1].lower()) else plural
