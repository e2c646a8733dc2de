"""`/svcat`: finds the command, and checks that the person may use it."""

from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack import controls
from bot.slack.blocks import Message
from bot.slack.parsing import Misuse, clean, first_word, suggestion
from bot.slack.people import People, Person
from bot.slack.queries import Queries
from bot.store.database import Database

NOT_FOR_YOU = "You may not use this bot. Whoever runs it can add you."
HELP = {
    "status [cluster]": "operators, APIs, stuck namespaces, and what the bot can see",
    "incidents [word] [page]": "open incidents, worst first",
    "explain <incident | namespace | kind/name>": "why it is stuck, right now",
    "audit [incident]": "who did what",
    "silence <pattern> <duration> [reason]": "hold back cards, as in: silence ns/shop 2h migration",
    "silences": "what is silenced",
    "unsilence <id | pattern | all>": "end a silence",
    "pause": "stop all fixes",
    "resume": "allow them again",
    "digest": "the digest, now",
    "help": "this list",
}
# Stopping fixes is safe in anyone's hands; the others reach beyond an approver's own namespaces or clusters.
_CONTROLS = {
    "silence": (controls.silence, policy.for_everything),
    "unsilence": (controls.unsilence, policy.for_everything),
    "pause": (controls.pause, policy.for_anything),
    "resume": (controls.resume, policy.for_everything),
}


class Commands:
    def __init__(self, database: Database, settings: Settings, people: People, queries: Queries) -> None:
        self._database = database
        self._settings = settings
        self._people = people
        self._queries = {
            "status": queries.status,
            "incidents": queries.incidents,
            "explain": queries.explain,
            "audit": queries.audit,
            "silences": queries.silences,
            "digest": queries.digest,
        }

    async def answer(self, person: Person, typed: str) -> Message:
        name, rest = first_word(clean(typed[:2000]))
        try:
            if name in _CONTROLS:
                return await self._control(person, name, rest)
            if not await self._people.may_view(person):
                return b.reply(NOT_FOR_YOU)
            if name in self._queries:
                return await self._queries[name](rest)
            if name in ("", "help", "?", "--help", "-h"):
                rows = [[b.code(f"/svcat {usage}"), f"  {about}"] for usage, about in HELP.items()]
                return Message("svcat commands", b.labelled("Commands", rows))
            hint = suggestion(name, [usage.split()[0] for usage in HELP])
            raise Misuse(f"There is no command {name}.{hint} /svcat help lists them.")
        except Misuse as misuse:
            return b.reply(str(misuse))

    async def _control(self, person: Person, name: str, rest: str) -> Message:
        act, entitled = _CONTROLS[name]
        allowed = await self._people.is_among(person, entitled(self._settings))
        async with self._database.write() as tx:
            if allowed:
                return await act(tx, person.id, rest)
            await tx.audit("denied", actor=person.id, team=person.team, action=name)
        return b.reply(f"You are not an approver for /svcat {name}, so nothing was changed.")
