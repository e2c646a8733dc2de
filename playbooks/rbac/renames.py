"""Pairs the names in a role's rules with the names under which the API serves those resources."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bot.playbook import CRD, Discovery, Index, PolicyRule, Role, Unknown, View
from playbooks.rbac.catalogue import HOME_GROUPS, Name, catalogued, is_built_in
from playbooks.rbac.grants import names
from playbooks.rbac.messages import qualified

Basis = Literal["a known move", "the only match by suffix", "a likely slip"]
_DEFINITIONS = Index(CRD, lambda definition: [definition.spec.group])


@dataclass(frozen=True)
class Rename:
    rule: PolicyRule
    old: Name  # with the subresource, if the rule has one
    new: Name
    basis: Basis

    @property
    def certain(self) -> bool:
        return self.basis != "a likely slip"

    @property
    def new_rule(self) -> PolicyRule:
        return PolicyRule((self.new[0],), (self.new[1],), self.rule.resource_names, self.rule.verbs)

    def __str__(self) -> str:
        return f"{qualified(*self.old)} is served as {qualified(*self.new)} ({self.basis})"


class ServedNames:
    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def _discovery(self) -> Discovery:
        found = self._view.discovery()
        return Discovery({}, complete=False) if isinstance(found, Unknown) else found

    def of(self, group: str) -> set[str] | None:
        """The group's resources, or None when they cannot be known."""
        discovery = self._discovery
        if any(failed.rpartition("/")[0] == group for failed in discovery.failed):
            return None
        if group in discovery.groups:
            return {served.resource.plural for served in discovery.groups[group]}
        if not self._view.can_check_now and (definitions := self._view.lookup(_DEFINITIONS, group)):
            return {definition.spec.names.plural for definition in definitions}
        return set() if discovery.complete else None

    def has(self, name: Name) -> bool | None:
        plurals = self.of(name[0])
        return None if plurals is None else name[1] in plurals


def renames_in(view: View, role: Role, served: ServedNames, *, denied: bool = False) -> list[Rename]:
    """Leaves out what the role also grants under the new name.

    Once a call is `denied`, a known move to another group counts even while the old group is still served.
    """
    found = []
    for rule in role.rules:
        for resource in () if "*" in rule.api_groups else rule.resources:
            plural, slash, subresource = resource.partition("/")
            for group, new, basis in _successors(view, rule, plural, served, denied):
                new_resource = new[1] + slash + subresource
                if not any(names(r, new[0], new[1]) or names(r, new[0], new_resource) for r in role.rules):
                    found.append(Rename(rule, (group, resource), (new[0], new_resource), basis))
                break
    return found


def _successors(
    view: View, rule: PolicyRule, plural: str, served: ServedNames, denied: bool
) -> Iterator[tuple[str, Name, Basis]]:
    """Likeliest first."""
    if plural in ("", "*"):
        return
    # A rule is the product of its groups and resources, so one group that serves the name justifies it.
    home = HOME_GROUPS.get(plural)
    in_use = home in rule.api_groups or any(served.has((group, plural)) for group in rule.api_groups)
    moves = {group: new for group in rule.api_groups if (new := catalogued((group, plural), view.tuning))}
    for group, new in moves.items():
        if denied and new[0] != group and new[1] == plural:
            if served.has(new) or (served.has(new) is None and not view.can_check_now):
                yield group, new, "a known move"
        elif not in_use and served.has(new) and (served.of(group) is not None or not view.can_check_now):
            yield group, new, "a known move"
    if in_use or moves:
        return
    for group in rule.api_groups:
        plurals = served.of(group) or ()
        longer = [each for each in plurals if each.endswith(plural)]
        if len(longer) == 1 and not is_built_in(group):
            yield group, (group, longer[0]), "the only match by suffix"
        for each in sorted(
            {plural.lower(), f"{plural.lower()}s", f"{plural.lower()}es"}.intersection(plurals)
        ):
            yield group, (group, each), "a likely slip"
    if home is not None and rule.api_groups and all(map(is_built_in, rule.api_groups)):
        yield rule.api_groups[0], (home, plural), "a likely slip"
