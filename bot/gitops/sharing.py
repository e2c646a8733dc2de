"""Who else a change to a file would reach."""

import posixpath
from contextlib import suppress

from bot.gitops.building import read_kustomization
from bot.gitops.documents import mapping, sequence
from bot.gitops.edits import NoEdit
from bot.gitops.files import KUSTOMIZATION_NAMES, Files, folder_of, is_within, joined
from bot.model.managers import GitSource, Neighbour

_INCLUDING = ("resources", "bases", "components", "patches", "patchesStrategicMerge", "patchesJson6902")


async def sharers(files: Files, source: GitSource, file: str, own_folders: set[str]) -> tuple[str, ...]:
    """The other overlays of the repository, and Applications and Kustomizations of the cluster, that use it."""
    every = [path for path in files.blobs if posixpath.basename(path) in KUSTOMIZATION_NAMES]
    others = [path for path in every if folder_of(path) not in own_folders]
    others.sort(key=lambda path: (-len(posixpath.commonpath([path, file])), path))
    nearest = others[: max(0, files.reads_left)]
    unread = len(others) - len(nearest)
    included = {}
    for path in (*(path for path in every if folder_of(path) in own_folders), *nearest):
        included[folder_of(path)] = await _included_by(files, path)
    if unread and not is_within(file, source.path):
        raise NoEdit(
            f"{file} is in a base, and the repository has too many kustomizations to tell who shares it"
        )
    users = {folder_of(file)} if file in every else set()
    while more := {folder for folder, paths in included.items() if paths & {file, *users}} - users:
        users |= more
    neighbours = [each for each in source.neighbours if _uses(files, each, source, file, users)]
    unnamed = users - own_folders - {each.path for each in neighbours}
    return (
        *sorted(unnamed),
        *(f"{each.path} ({each.owner})" for each in neighbours),
        *([f"perhaps some of {unread} kustomizations that were not read"] if unread else []),
    )


async def _included_by(files: Files, file: str) -> set[str]:
    await files.text(file)
    paths: set[str] = set()
    with suppress(NoEdit):  # what Kustomize cannot read either, such as a template, builds nothing
        kustomization = await read_kustomization(files, file)
        for entry in (entry for key in _INCLUDING for entry in sequence(kustomization.get(key))):
            with suppress(NoEdit):
                paths.add(joined(folder_of(file), str(mapping(entry).get("path", entry))))
    return paths


def _uses(files: Files, neighbour: Neighbour, source: GitSource, file: str, users: set[str]) -> bool:
    if neighbour.revision != source.revision and "HEAD" not in (neighbour.revision, source.revision):
        return False
    if users.intersection(neighbour.components):
        return True
    if files.kustomization_in(neighbour.path):
        return neighbour.path in users
    if neighbour.recursive:
        return any(is_within(path, neighbour.path) for path in (file, *users))
    return folder_of(file) == neighbour.path
