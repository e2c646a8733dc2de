"""The loaded playbooks, and what follows from their declarations."""

import dataclasses
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from bot.diagnosis.consequences.judging import QUERIED, WATCHED, may_replace_pods
from bot.diagnosis.interface import Code, Fix, Playbook
from bot.diagnosis.leftovers import LEFTOVER_KINDS
from bot.diagnosis.managers import OWNERSHIP_KINDS
from bot.errors import UserError
from bot.model.alerts import ALERT_CODE
from bot.model.custom_kinds import CustomKinds
from bot.model.findings import Finding
from bot.model.kinds import CLUSTER_VERSION, CRD, NAMESPACE, POD, Kind
from bot.model.objects.meta import ManagedObject
from bot.model.tuning import Tuning

# The upgrade freeze reads the first for every playbook; routing and the executor read the second.
_ALWAYS_READ = (CLUSTER_VERSION, NAMESPACE)


CLUSTER_UNREACHABLE = Code(
    "cluster-unreachable",
    about="The bot can no longer watch a cluster.",
    evidence="The error from the API server or the network.",
    hold=timedelta(minutes=2),
    clear=timedelta(minutes=2),
    depth=0,
)
ALERT_FIRING = Code(
    ALERT_CODE,
    about="An alert that the settings select is firing in Alertmanager, and no incident explains it.",
    evidence="The state, warnings and recent changes of the object that it names.",
    hold=timedelta(0),  # its rule has a hold of its own
    clear=timedelta(minutes=2),
    depth=100,
)
OWN_CODES = (CLUSTER_UNREACHABLE, ALERT_FIRING)


class Library:
    def __init__(self, playbooks: Iterable[Playbook]) -> None:
        self.playbooks: dict[str, Playbook] = {}
        self.codes: dict[str, Code] = {code.name: code for code in OWN_CODES}
        self.fixes: dict[str, Fix] = {}
        self.kinds: dict[str, Kind[Any]] = {kind.id: kind for kind in (*_ALWAYS_READ, POD)}
        self.queried: dict[str, Kind[Any]] = {}
        self.reads: dict[str, frozenset[str]] = {}
        self.custom: CustomKinds[Any] | None = None
        self._built_in_codes = {code.name: (code, "the bot itself") for code in OWN_CODES}
        self._structs = {kind.id: (kind.model, "the bot itself") for kind in self.kinds.values()}
        for playbook in playbooks:
            self._add(playbook)
        self._extend_custom()

    def hold(self, finding: Finding, tuning: Tuning) -> timedelta:
        return tuning.overridden(self.codes[finding.code].hold if finding.hold is None else finding.hold)

    def clear(self, code: str, tuning: Tuning) -> timedelta:
        return tuning.overridden(self.codes[code].clear) if code in self.codes else timedelta(0)

    def depth(self, code: str) -> int:
        return self.codes[code].depth if code in self.codes else Code.depth

    def readers_of(self, kind_id: str) -> list[str]:
        return [name for name, playbook in self.playbooks.items() if kind_id in declared_kinds(playbook)]

    def _add(self, playbook: Playbook) -> None:
        _register(self.playbooks, playbook.name, playbook, "code", playbook)
        if playbook.custom and self.custom:
            raise UserError(
                f"{playbook.source or playbook.name}: another playbook has the custom kinds; name a kind"
            )
        self.custom = self.custom or playbook.custom
        for code in playbook.codes:
            self._add_code(code, playbook)
        for fix in playbook.fixes:
            _register(self.fixes, fix.id, fix, "fix id", playbook)
            self.queried.update({kind.id: kind for kind in fix.queries})
        for kind in (*_watched(playbook), *queried_kinds(playbook).values()):
            self._claim_struct(kind, playbook)
        for kind in _watched(playbook):
            self.kinds[kind.id] = _merged(self.kinds.get(kind.id, kind), kind, playbook)
        self.queried.update(queried_kinds(playbook))
        self.reads[playbook.name] = frozenset([*declared_kinds(playbook), *(k.id for k in _ALWAYS_READ)])

    def _extend_custom(self) -> None:
        """A custom kind that playbooks only look up has nobody to judge it, so it counts as a discovered one."""
        playbook = next((each for each in self.playbooks.values() if each.custom), None)
        if playbook is None or (custom := playbook.custom) is None:
            return
        judged = {trigger.kind.id for each in self.playbooks.values() for trigger in each.triggers}
        for kind in list(self.kinds.values()):
            plain = kind.model is ManagedObject and kind.id not in judged
            if plain and custom.covers(kind.resource.group, kind.resource.plural):
                self.kinds[kind.id] = dataclasses.replace(kind, model=custom.model)
                self.reads[playbook.name] |= {kind.id}

    def _add_code(self, code: Code, playbook: Playbook) -> None:
        """A user's playbook may add findings to a built-in code, so that a release which takes it breaks nothing."""
        if not playbook.source:
            first, owner = self._built_in_codes.setdefault(code.name, (code, playbook.name))
            if first is not code:
                raise UserError(f"{playbook.name}: the code {code.name} is taken by {owner}; choose another")
        self.codes.setdefault(code.name, code)

    def _claim_struct(self, kind: Kind[Any], playbook: Playbook) -> None:
        """A kind is decoded once for all its readers. `ManagedObject` is for one that needs no struct."""
        if kind.model is ManagedObject:
            return
        first, owner = self._structs.setdefault(kind.id, (kind.model, playbook.name))
        if first is not kind.model:
            raise UserError(
                f"{playbook.source or playbook.name}: {kind.id} is read as {_path_of(kind.model)}, but {owner} "
                f"reads it as {_path_of(first)}; share one struct"
            )


def _path_of(struct: type) -> str:
    return f"{struct.__module__}.{struct.__qualname__}"


def declared_kinds(playbook: Playbook) -> dict[str, Kind[Any]]:
    return {kind.id: kind for kind in _watched(playbook)}


def queried_kinds(playbook: Playbook) -> dict[str, Kind[Any]]:
    for_guards = QUERIED if any(map(may_replace_pods, playbook.fixes)) else ()
    return {kind.id: kind for kind in (*playbook.queries, *for_guards)}


def _watched(playbook: Playbook) -> list[Kind[Any]]:
    """What it reads itself, and what the guards read to judge its fixes."""
    kinds = [*(trigger.kind for trigger in playbook.triggers), *playbook.reads]
    if playbook.custom:
        kinds.append(CRD)
    if any(write.verb == "patch" for fix in playbook.fixes for write in fix.writes):
        kinds += OWNERSHIP_KINDS
    if any(fix.manager_would for fix in playbook.fixes):
        kinds += LEFTOVER_KINDS
    if any(map(may_replace_pods, playbook.fixes)):
        kinds += WATCHED
    return kinds


def _register(registry: dict[str, Any], name: str, value: Any, what: str, playbook: Playbook) -> None:
    if registry.setdefault(name, value) is not value:
        raise UserError(f"{playbook.source or playbook.name}: the {what} {name} is taken; choose another")


def _merged(known: Kind[Any], other: Kind[Any], playbook: Playbook) -> Kind[Any]:
    """One watch serves all readers of a kind, with the typed struct and every field any of them wants."""
    if known is other:
        return known
    if known.resource.version != other.resource.version and not (known.add_on or other.add_on):
        raise UserError(
            f"{playbook.source or playbook.name}: {other.id} is already watched as "
            f"{known.resource.api_version}; use that version"
        )
    typed = other if known.model is ManagedObject and other.model is not ManagedObject else known
    keep = known.keep if known.keep is other.keep else None
    # An add-on's struct fits any version, and a user's expressions only the one they were written for.
    resource = typed.resource
    if other.guessed and playbook.source:
        resource = replace(resource, version=other.resource.version)
    return dataclasses.replace(typed, resource=resource, fields=known.fields | other.fields, keep=keep)
