"""From a plan's patch to an edit of the one file that holds its values."""

from bot.forges.forge import Forge
from bot.gitops.edits import Edit as Edit
from bot.gitops.edits import NoEdit as NoEdit
from bot.model.managers import GitSource
from bot.model.plans import Step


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
    raise NoEdit(source.no_edit or "no file is known to hold the value")
