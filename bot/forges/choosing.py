"""Finds the forge of a repository's address."""

from bot.forges.forge import Forge
from bot.forges.gitea import Gitea
from bot.forges.github import GitHub
from bot.forges.gitlab import GitLab
from bot.forges.hosted import HostedForge
from bot.settings.schema import Settings

CLIENTS: dict[str, type[HostedForge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


def forge_for(settings: Settings, repo_url: str) -> Forge | None:
    """By the first entry that allows the repository. It sends nothing, and needs no closing."""
    for entry in settings.repositories:
        if name := entry.name_of(repo_url):
            return CLIENTS[entry.forge](entry, name)
    return None
