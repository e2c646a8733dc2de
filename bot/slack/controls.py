"""The commands that change something. Each takes an approver, and each is audited."""

from bot.incidents import silencing
from bot.model.words import count, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.slack.parsing import Misuse, first_word, leading_duration, suggestion
from bot.store import facts, silences
from bot.store.database import Tx

_SILENCE_USAGE = "Use it like this: /svcat silence ns/shop 2h database migration"


async def silence(tx: Tx, actor: str, text: str) -> Message:
    pattern, rest = first_word(text)
    if not pattern or not rest:
        raise Misuse(f"Say what to silence and for how long. {_SILENCE_USAGE}")
    if len(pattern) > 200 or pattern.count("*") > 8:
        raise Misuse(f"That pattern is too long or has too many stars. {_SILENCE_USAGE}")
    duration, reason = leading_duration(rest)
    made = await silencing.begin(tx, actor, pattern, shorten(reason, 200), tx.now + duration)
    hit = await silencing.count_matching(tx, pattern)
    return b.reply(
        f"🔕 Silenced {pattern} until {b.when(made.until)} ({made.id}). It matches {count(hit, 'open incident')} now. "
        "What is still open at the end gets its card then."
    )


async def unsilence(tx: Tx, actor: str, text: str) -> Message:
    wanted, _ = first_word(text)
    active = await silences.active(tx)
    ended = [each for each in active if wanted in (each.id, each.pattern, "all")]
    if not ended:
        hint = suggestion(wanted, (name for each in active for name in (each.id, each.pattern)))
        raise Misuse(f"Name a silence by its id or pattern, as /svcat silences shows them.{hint}")
    for each in ended:
        await silencing.end(tx, actor, each)
    return b.reply(f"🔔 Ended {count(len(ended), 'silence')}.")


async def pause(tx: Tx, actor: str, text: str) -> Message:
    await facts.put(tx, facts.PAUSED_BY, actor)
    await tx.audit("paused", actor=actor, reason=shorten(text, 200))
    return b.reply(
        "⏸ All fixes are paused; one that is running stops before its next step. /svcat resume lifts this."
    )


async def resume(tx: Tx, actor: str, _: str) -> Message:
    if not await facts.get(tx, facts.PAUSED_BY):
        return b.reply("Fixes were not paused from Slack.")
    await facts.put(tx, facts.PAUSED_BY, None)
    await tx.audit("resumed", actor=actor)
    return b.reply("▶️ The pause is lifted.")
