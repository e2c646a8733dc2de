"""The objects that a source's files make, as Argo CD or Flux would build them."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Any

from bot.gitops.documents import mapping, sequence
from bot.gitops.edits import NoEdit
from bot.gitops.files import KUSTOMIZATION_NAMES, Files, folder_of, is_within, joined
from bot.gitops.traced import Built, Place, unreadable_part
from bot.gitops.transforming import transform
from bot.model.managers import Directory, GitSource

_MOST_INCLUDES = 1000  # a base can be included many times over
_MOST_OBJECTS = 2000
_REMOTE = re.compile(r"://|^git@|^[\w-]+(\.[\w-]+)+[/:]")


class Build:
    def __init__(self, files: Files, source: GitSource) -> None:
        self.folders: set[str] = set()  # of the kustomizations that took part
        self._files = files
        self._source = source
        self._includes = 0
        self._objects = 0

    async def objects(self) -> list[Built]:
        source, files = self._source, self._files
        folder = joined(".", source.path)
        inside = {posixpath.relpath(path, folder) for path in files.under(folder)}
        if not inside:
            raise NoEdit(f"the repository has no folder {folder}")
        file = files.kustomization_in(folder)
        if source.tool == "Argo CD":
            if overriding := sorted(
                name for name in inside if re.fullmatch(r"\.argocd-source.*\.yaml", name)
            ):
                raise NoEdit(f"{overriding[0]} in {folder} overrides the Application's settings")
            if source.directory is None and "Chart.yaml" in inside:
                raise NoEdit(f"{folder} is a Helm chart")
            if source.directory or not file:
                return await self._directory(folder, sorted(inside), source.directory or Directory())
        kustomization = (
            await read_kustomization(files, file) if file else {"resources": self._scanned(folder)}
        )
        own = source.overrides
        given = {"namespace": own.namespace, "namePrefix": own.name_prefix, "nameSuffix": own.name_suffix}
        kustomization = kustomization | {key: value for key, value in given.items() if value}
        kustomization["components"] = [*sequence(kustomization.get("components")), *own.components]
        return await self._kustomized(file or joined(folder, KUSTOMIZATION_NAMES[0]), kustomization, [], ())

    async def _directory(self, folder: str, names: list[str], directory: Directory) -> list[Built]:
        objects = []
        for name in names:
            wanted = not directory.include or _matches_glob(name, directory.include)
            if (
                not wanted
                or _matches_glob(name, directory.exclude)
                or ("/" in name and not directory.recurse)
            ):
                continue
            path = joined(folder, name)
            if name.endswith(".jsonnet"):
                objects.append(unreadable_part(f"the Jsonnet in {path}", path))
            elif name.endswith((".yaml", ".yml", ".json")):
                skipped = "+argocd:skip-file-rendering" in await self._files.text(path)
                objects += [] if skipped else await self._manifests(path)
        return objects

    def _scanned(self, folder: str) -> list[str]:
        """Flux takes every manifest below the path, and a folder with a kustomization as a whole."""
        paths = self._files.under(folder)
        bases = {folder_of(path) for path in paths if posixpath.basename(path) in KUSTOMIZATION_NAMES}
        entries = sorted({*bases, *(path for path in paths if path.endswith((".yaml", ".yml")))})
        outermost = (each for each in entries if not any(is_within(each, base) for base in bases - {each}))
        return [posixpath.relpath(each, folder) for each in outermost]

    async def _kustomized(
        self, file: str, kustomization: dict[str, Any], objects: list[Built], within: tuple[str, ...]
    ) -> list[Built]:
        """A component is given the objects so far, and any other kustomization none."""
        self._includes += 1
        if file in within or len(within) > 30 or self._includes > _MOST_INCLUDES:
            raise NoEdit(f"{file} includes itself, or too many others")
        self.folders.add(folder_of(file))
        for entry in (*sequence(kustomization.get("resources")), *sequence(kustomization.get("bases"))):
            objects += await self._included(file, str(entry), [], within)
        for key, what in (("helmCharts", "a Helm chart"), ("generators", "a generator")):
            if kustomization.get(key):
                objects.append(unreadable_part(f"{what} in {file}", file))
        for entry in sequence(kustomization.get("components")):
            objects = await self._included(file, str(entry), objects, within)
        await transform(self._files, file, kustomization, objects)
        return objects

    async def _included(
        self, file: str, entry: str, objects: list[Built], within: tuple[str, ...]
    ) -> list[Built]:
        path = joined(folder_of(file), entry)
        if path in self._files.blobs:
            return objects + await self._manifests(path)
        if inner := self._files.kustomization_in(path):
            kustomization = await read_kustomization(self._files, inner)
            return await self._kustomized(inner, kustomization, objects, (*within, file))
        if not _REMOTE.search(entry):
            raise NoEdit(f"{file} includes {path}, which is neither a file nor a kustomization")
        for obj in objects:
            obj.doubt = f"{file} has a remote component, which may change any field"
        return [*objects, unreadable_part(f"a remote base in {file}", file)]

    async def _manifests(self, path: str) -> list[Built]:
        objects = []
        for number, document in enumerate(map(mapping, await self._files.documents(path))):
            place = Place(path, number)
            if str(document.get("kind")).endswith("List") and "items" in document:
                items = enumerate(map(mapping, sequence(document["items"])))
                objects += [Built(item, place.below("items", n)) for n, item in items if item.get("kind")]
            elif document.get("kind"):
                objects.append(Built(document, place))
        self._objects += len(objects)
        if self._objects > _MOST_OBJECTS:
            raise NoEdit(f"{self._source.path} makes more than {_MOST_OBJECTS} objects")
        return objects


async def read_kustomization(files: Files, file: str) -> dict[str, Any]:
    return mapping(next(iter(await files.documents(file)), None))


def _matches_glob(name: str, pattern: str) -> bool:
    """As in Argo CD, a star also matches slashes, and braces hold alternatives."""
    if pattern.count("{") > 2:
        raise NoEdit("the Application's include or exclude pattern is too intricate")
    if found := re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", pattern):
        return any(_matches_glob(name, found[1] + each + found[3]) for each in found[2].split(","))
    return fnmatchcase(name, pattern)
