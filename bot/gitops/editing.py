"""From a plan's patch to an edit of the one file that holds its values."""

import asyncio

from bot.forges.forge import Forge
from bot.gitops.building import Build
from bot.gitops.documents import mapping
from bot.gitops.edits import Edit
from bot.gitops.edits import NoEdit as NoEdit
from bot.gitops.fields import Field, differing, fields_of, overlap
from bot.gitops.files import Files
from bot.gitops.places import find_object, writes_for
from bot.gitops.rewriting import rewritten
from bot.gitops.sharing import sharers
from bot.gitops.traced import Built
from bot.model.managers import GitSource
from bot.model.plans import Step
from bot.model.pointers import identical


async def tracked_branch(forge: Forge, source: GitSource) -> tuple[str, str]:
    """The branch that the source follows, and its commit. Raises `NoEdit` or `ForgeError`."""
    if source.no_edit:
        raise NoEdit(source.no_edit)
    branch = await forge.default_branch() if source.revision == "HEAD" else source.revision
    commit = await forge.head(branch) if source.is_branch else None
    if commit is None:
        raise NoEdit(f"revision {branch} is not a branch")
    return branch, commit


async def edit_for(forge: Forge, commit: str, source: GitSource, step: Step) -> Edit:
    """Raises `NoEdit` or `ForgeError`."""
    if source.no_edit:
        raise NoEdit(source.no_edit)
    if step.verb != "patch":
        raise NoEdit("only a patch can be made as an edit")
    files, fields = Files(forge, commit, await forge.files(commit)), fields_of(step)
    build = Build(files, source)
    objects = await build.objects()
    target = find_object(objects, step.target, source)
    writes = writes_for(target, fields, source)
    path = writes[0].place.file
    if any("sops" in mapping(document) for document in await files.documents(path)):
        raise NoEdit(f"{path} is encrypted with SOPS, whose checksum an edit would break")
    text, diff = await asyncio.to_thread(rewritten, await files.text(path), writes)
    rebuilt = await Build(files.edited(path, text.encode()), source).objects()
    _check_effect(path, objects, rebuilt, target, fields)
    shared_with = await sharers(files, source, path, build.folders)
    return Edit(path, files.blobs[path], text.encode(), diff, shared_with)


def _check_effect(
    path: str, before: list[Built], after: list[Built], target: Built, fields: list[Field]
) -> None:
    """A patch, an `images` entry or a base can serve several objects, and a later patch can undo an edit."""
    if [obj.names for obj in before] != [obj.names for obj in after]:
        raise NoEdit(f"an edit of {path} would change which objects there are")
    for old, new in zip(before, after, strict=True):
        planned = fields if old is target else []
        if old.unapplied != new.unapplied:
            raise NoEdit(f"an edit of {path} might also change {old}")
        for changed in differing((), old.root.plain, new.root.plain):
            if not any(overlap(changed.path, field.path) for field in planned):
                raise NoEdit(f"an edit of {path} would also change {changed} of {old}")
        for field in planned:
            held, missing = new.root.nearest(field.path)
            if not identical(None if missing else held.plain, field.after):
                raise NoEdit(f"an edit of {path} alone would not give {field} its new value")
