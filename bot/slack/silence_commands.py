"""`/svcat silence`, `silences` and `unsilence`."""

from bot.incidents import silencing
from bot.model.scopes import Scope
from bot.model.words import count, shorten
from bot.notify.muting import window_end
from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.interactions import Button, Command, Typed
from bot.slack.parsing import Misuse, first_word, leading_duration, suggestion
from bot.slack.people import People, Person
from bot.slack.refusing import refuse
from bot.store import silences
from bot.store.database import Database
from bot.store.silences import Silence

_SILENCE_USAGE = "Use it like this: /svcat silence ns/shop 2h database migration"


class SilenceCommands:
    def __init__(self, database: Database, settings: Settings, people: People) -> None:
        self._database = database
        self._settings = settings
        self._people = people
        self.buttons: dict[str, Button] = {}
        self.commands = [
            Command(
                "silence <pattern> <duration> [reason]",
                "hold back cards, as in: silence ns/shop 2h migration",
                self.silence,
                for_viewers=False,
            ),
            Command("silences", "what is silenced", self.silences),
            Command("unsilence <id | pattern | all>", "end a silence", self.unsilence, for_viewers=False),
        ]

    async def silence(self, typed: Typed) -> Message:
        own = await self._scopes_of(typed.person)
        if not own:
            return await refuse(self._database, typed.person, "silence")
        pattern, rest = first_word(typed.text)
        if not pattern or not rest:
            raise Misuse(f"Say what to silence and for how long. {_SILENCE_USAGE}")
        if len(pattern) > 200 or pattern.count("*") > 8:
            raise Misuse(f"That pattern is too long or has too many stars. {_SILENCE_USAGE}")
        duration, reason = leading_duration(rest)
        limits = silencing.limits_for(
            pattern, own, [each.name for each in self._settings.clusters if each.name]
        )
        if limits is None:
            return await refuse(self._database, typed.person, f"silence {pattern}")
        async with self._database.write() as tx:
            until = tx.now + duration
            made = await silencing.begin(tx, typed.person.id, pattern, shorten(reason, 200), until, limits)
            quiet, further = await silencing.count_matching(tx, made)
        return b.reply(
            f"🔕 Silenced {pattern}{_limits(made)} until ",
            b.when(made.until),
            f" ({made.id}). It matches {count(quiet, 'open incident')} now. ",
            f"Not held back, as it reaches further: {count(further, 'open incident')}. " if further else "",
            "What is still open at the end gets its card then.",
        )

    async def unsilence(self, typed: Typed) -> Message:
        own = await self._scopes_of(typed.person)
        if not own:
            return await refuse(self._database, typed.person, "unsilence")
        wanted, _ = first_word(typed.text)
        async with self._database.write() as tx:
            active = await silences.active(tx)
            named = [each for each in active if wanted in (each.id, each.pattern, "all")]
            if not named:
                hint = suggestion(wanted, (name for each in active for name in (each.id, each.pattern)))
                raise Misuse(f"Name a silence by its id or pattern, as /svcat silences shows them.{hint}")
            ended = [each for each in named if silencing.may_end(each, own)]
            for each in ended:
                await silencing.end(tx, typed.person.id, each)
        if not ended:
            return await refuse(self._database, typed.person, f"unsilence {wanted}")
        left = f" Left, as they reach beyond your scope: {len(named) - len(ended)}." if named != ended else ""
        return b.reply(f"🔔 Ended {count(len(ended), 'silence')}.{left}")

    async def _scopes_of(self, person: Person) -> list[Scope]:
        rules = policy.for_silences(self._settings)
        return list(
            dict.fromkeys([scope for ids, scope in rules if await self._people.is_among(person, ids)])
        )

    async def silences(self, _: Typed) -> Message:
        async with self._database.read() as tx:
            active = await silences.active(tx)
        blocks = [
            b.rich(
                b.line(
                    b.code(s.pattern),
                    f"{_limits(s)} until ",
                    b.when(s.until),
                    ", by ",
                    b.person(s.actor),
                    f" ({s.id}) {s.reason}",
                )
            )
            for s in active
        ]
        ends = ((window, window_end(window, tx.now)) for window in self._settings.maintenance)
        blocks += [
            b.rich(b.line("Maintenance window until ", b.when(end), f". {w.reason}"))
            for w, end in ends
            if end
        ]
        return (
            Message(count(len(blocks), "silence"), b.cut_to_fit(blocks))
            if blocks
            else b.reply("Nothing is silenced.")
        )


def _limits(silence: Silence) -> str:
    return f", only in {' and in '.join(map(str, silence.scopes))}," if silence.scopes else ""
