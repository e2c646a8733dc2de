"""`doctor`'s look at each repository entry. It only reads."""

from collections.abc import AsyncIterator

from bot.forges.choosing import CLIENTS
from bot.forges.forge import ForgeError
from bot.model.checkups import Result
from bot.model.words import listing
from bot.settings.repositories import Repository
from bot.settings.schema import Settings


async def check(settings: Settings) -> AsyncIterator[Result]:
    for entry in settings.repositories:
        topic = f"Repository {entry.url}"
        try:
            yield await _examine(entry, topic)
        except ForgeError as error:
            yield Result("FAIL", topic, str(error))


async def _examine(entry: Repository, topic: str) -> Result:
    forge = CLIENTS[entry.forge](entry, entry.pattern)
    needs = f"The token needs {forge.least_token}."
    if scope := await forge.lacking_scope():
        return Result("FAIL", topic, f"the token lacks the scope {scope}. {needs}")
    if {"*", "?"} & set(entry.pattern):
        projects = [each async for each in forge.projects() if entry.covers(each.name)]
    elif entry.covers(entry.pattern):
        projects = [await forge.project()]
    else:
        cure = "End the url in /* for all of an owner's, or set api_url if the forge is served from a folder."
        return Result("FAIL", topic, f"{entry.pattern} is no repository's name. {cure}")
    if not projects:
        return Result("FAIL", topic, f"the token is accepted, but sees no repository that matches. {needs}")
    usable = [each.name for each in projects if not each.obstacle]
    if blocked := [f"{each.name} ({each.obstacle})" for each in projects if each.obstacle]:
        return Result("warn" if usable else "FAIL", topic, f"no pull request for {listing(blocked)}. {needs}")
    text = f"the token's user may push and open pull requests in {listing(usable)}, as far as a read can tell"
    return Result("ok", topic, f"{text}. {needs}")
