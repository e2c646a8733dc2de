"""`/svcat`: finds the command, and checks that the person may use it."""

from collections.abc import Iterable

from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.interactions import NOT_FOR_YOU, Command, Typed
from bot.slack.parsing import Misuse, clean, first_word, suggestion
from bot.slack.people import People, Person


class Commands:
    def __init__(self, people: People, commands: Iterable[Command]) -> None:
        self._people = people
        self._commands = {each.name: each for each in (*commands, Command("help", "this list", self._help))}

    async def answer(self, person: Person, text: str, channel: str = "") -> Message:
        name, rest = first_word(clean(text[:2000]))
        command = self._commands.get("help" if name in ("", "?", "--help", "-h") else name)
        if (command is None or command.for_viewers) and not await self._people.may_view(person):
            return b.reply(NOT_FOR_YOU)
        if command is None:
            hint = suggestion(name, self._commands)
            return b.reply(f"There is no command {name}.{hint} /svcat help lists them.")
        try:
            return await command.answer(Typed(person, rest, channel))
        except Misuse as misuse:
            return b.reply(str(misuse))

    async def _help(self, _: Typed) -> Message:
        rows = [[b.code(f"/svcat {each.usage}"), f"  {each.about}"] for each in self._commands.values()]
        return Message("svcat commands", b.labelled("Commands", rows))
