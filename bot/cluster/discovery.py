"""Reads the API server's two formats for what it serves."""

from collections.abc import Iterable
from typing import Any

from bot.model.checks import Discovery, Served
from bot.model.refs import Resource, split_api_version

DISCOVERY_KINDS = ("APIResourceList", "APIGroupDiscoveryList")


class DiscoveryBuilder:
    def __init__(self) -> None:
        self.answered: set[str] = set()  # group/version
        self.failed: set[str] = set()
        self._groups: dict[str, dict[str, Served]] = {}

    def add(self, document: dict[str, Any]) -> None:
        """Versions come best first, and the first to serve a resource is kept."""
        if document.get("kind") == "APIGroupDiscoveryList":
            for group in document.get("items") or ():
                for version in group.get("versions") or ():
                    self._add_aggregated((group.get("metadata") or {}).get("name") or "", version)
        else:
            self._add_legacy(document)

    def build(self, *, complete: bool) -> Discovery:
        groups = {name: tuple(sorted(served.values())) for name, served in self._groups.items()}
        return Discovery(groups, tuple(sorted(self.failed - self.answered)), complete)

    def _add_aggregated(self, group: str, entry: dict[str, Any]) -> None:
        version = entry["version"]
        if entry.get("freshness") == "Stale":
            self.failed.add(f"{group}/{version}")
            return
        served = (
            Served(
                Resource(
                    group,
                    version,
                    each["resource"],
                    (each.get("responseKind") or {}).get("kind", ""),
                    each.get("scope") == "Namespaced",
                ),
                tuple(each.get("verbs") or ()),
                tuple(sub["subresource"] for sub in each.get("subresources") or ()),
                tuple(each.get("shortNames") or ()),
            )
            for each in entry.get("resources") or ()
        )
        self._record(group, version, served)

    def _add_legacy(self, document: dict[str, Any]) -> None:
        group, version = split_api_version(document["groupVersion"])
        entries = document.get("resources") or ()
        served = (
            Served(
                Resource(group, version, each["name"], each.get("kind", ""), bool(each.get("namespaced"))),
                tuple(each.get("verbs") or ()),
                tuple(
                    s["name"].partition("/")[2] for s in entries if s["name"].startswith(f"{each['name']}/")
                ),
                tuple(each.get("shortNames") or ()),
            )
            for each in entries
            if "/" not in each["name"]
        )
        self._record(group, version, served)

    def _record(self, group: str, version: str, served: Iterable[Served]) -> None:
        known = self._groups.setdefault(group, {})
        for each in served:
            known.setdefault(each.resource.plural, each)
        self.answered.add(f"{group}/{version}")
