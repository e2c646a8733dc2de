"""Turns a patch to an object under GitOps into the plan for a pull request."""

import difflib
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.view import Reading, View
from bot.diagnosis.fresh import FreshState
from bot.diagnosis.guards import guarded_for_source
from bot.diagnosis.lasting import source_of
from bot.diagnosis.monitor import Monitor
from bot.diagnosis.refusal import Refusal
from bot.forges import choosing
from bot.forges.forge import Forge
from bot.gitops.edits import Edit, NoEdit
from bot.model.diffs import step_details
from bot.model.findings import Finding
from bot.model.managers import GitSource
from bot.model.plans import Plan, Step
from bot.model.pulls import GitEdit
from bot.model.refs import Ref
from bot.settings.schema import Settings

STEPS = 2  # a commit, and its pull request
_OLD_PODS = "A StatefulSet does not replace a pod that is not ready. After the merge, delete such pods."


class NoPullRequest(Exception):
    """Says why, in whole sentences."""


class SourcePatch(Struct, frozen=True):
    """A plan of patches, and where its objects are written down."""

    plan: Plan
    source: GitSource
    reverted: bool  # so the patch itself is not on offer


class Prepared(Struct, frozen=True):
    plan: Plan
    parent: str  # the commit that the edit was made on
    edit: Edit


def source_patches(finding: Finding, monitor: Monitor, view: View) -> list[SourcePatch]:
    found = []
    for plan, reverted in [*((w.plan, True) for w in finding.withheld), *((p, False) for p in finding.plans)]:
        # Evictions only hurry a patch along, and it is not known when this one will arrive.
        steps = tuple(step for step in plan.steps if step.verb != "evict")
        if not steps or any(step.verb != "patch" for step in steps):
            continue
        if steps != plan.steps:
            plan = replace(plan, steps=steps, notes=(*plan.notes, _OLD_PODS))
        if source := confirmed_source(plan, monitor, view):
            found.append(SourcePatch(plan, source, reverted))
    return found


def confirmed_source(plan: Plan, monitor: Monitor, view: View) -> GitSource | None:
    """An Application for another cluster can list an object of the same name as one here."""
    source = source_of(plan, monitor.library.fixes[plan.fix], view)
    if source is None or source.no_edit or not source.destination:
        return source
    if source.destination in (monitor.name, monitor.client.host.rstrip("/")):
        return source
    why = f"{source.owner} deploys to {source.destination}, which is not this cluster's name or address here"
    return replace(source, no_edit=why)


def as_advice(patch: SourcePatch) -> Plan:
    """It holds no value that is not shown."""
    lines = tuple(line for step in patch.plan.steps for line in step_details(step))
    git = GitEdit(patch.source.repository, str(patch.source), lines)
    return replace(patch.plan, steps=(replace(patch.plan.steps[0], verb="commit", changes=(), git=git),))


def forge_of(settings: Settings, repository: str) -> Forge:
    if forge := choosing.forge_for(settings, repository):
        return forge
    raise NoPullRequest(
        "For a button that opens a pull request, add the repository to the setting `repositories`."
    )


def fresh_view(state: FreshState, monitor: Monitor, now: datetime) -> View:
    return View(state, frozenset(monitor.library.kinds), monitor.tuning, now, Reading())


async def judged(state: FreshState, monitor: Monitor, plan: Plan, subject: Ref, now: datetime) -> Plan:
    """The change will reach the cluster, so every guard but the manager's has its say."""
    view, fix = fresh_view(state, monitor, now), monitor.library.fixes[plan.fix]

    def judge() -> Plan | Refusal:
        try:
            return guarded_for_source(plan, fix, subject, view)
        except Refusal as refusal:
            return refusal

    verdict = await state.settle(judge)
    if isinstance(verdict, Refusal):
        raise NoPullRequest(verdict.sentence(plan))
    return verdict


async def prepare(forge: Forge, plan: Plan, source: GitSource, parent: str | None = None) -> Prepared:
    """On `parent`, or else the tracked branch's head. Raises `NoPullRequest` or `ForgeError`."""
    from bot.gitops.editing import edit_for, tracked_branch  # most clusters never need the editor

    with _explained():
        patch = _as_one_patch(plan)
        branch, head = await tracked_branch(forge, source)
        parent = parent or head
        edit = await edit_for(forge, parent, source, patch)
    digest = _digest(await forge.read(parent, edit.path), edit.content)
    git = GitEdit(source.repository, str(source), edit.diff, branch, edit.path, digest, edit.shared_with)
    commit = replace(patch, verb="commit", git=git)
    steps = (commit, replace(commit, verb="open", changes=()))
    return Prepared(replace(plan, steps=steps, owed=()), parent, edit)


def _as_one_patch(plan: Plan) -> Step:
    if len({step.target for step in plan.steps}) > 1:
        raise NoEdit("the fix changes several objects")
    return replace(plan.steps[0], changes=tuple(change for step in plan.steps for change in step.changes))


def _digest(old: bytes, new: bytes) -> str:
    lines = difflib.diff_bytes(difflib.unified_diff, old.splitlines(), new.splitlines(), n=0)
    return hashlib.sha256(b"\n".join(line for line in lines if not line.startswith(b"@@"))).hexdigest()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NoEdit as error:
        raise NoPullRequest(f"No pull request, because {error}.") from error
