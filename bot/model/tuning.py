"""The settings that playbooks may read."""

from collections.abc import Iterable
from datetime import timedelta
from fnmatch import fnmatchcase

from msgspec import Struct

from bot.model.reach import EVERYWHERE, Reach

SYSTEM_NAMESPACES = ("kube-*", "openshift", "openshift-*")


class Tuning(Struct, frozen=True):
    hold: timedelta | None = None  # overrides every hold, clear and verification time
    system_namespaces: tuple[str, ...] = SYSTEM_NAMESPACES
    readiness_paths: dict[str, str] = {}  # image pattern -> path; extends the built-in catalogue
    protected_finalizers: tuple[str, ...] = ()  # patterns; extends the built-in catalogue
    resource_renames: dict[str, str] = {}  # "old.group" -> "new.group"; extends the built-in catalogue
    memory_limit_cap: str = "4Gi"
    config_map_changes: bool = False
    reach: Reach = EVERYWHERE

    def is_system(self, namespace: str) -> bool:
        return matches_any(namespace, self.system_namespaces)

    def overridden(self, duration: timedelta) -> timedelta:
        return duration if self.hold is None or not duration else self.hold


def matches_any(text: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)
