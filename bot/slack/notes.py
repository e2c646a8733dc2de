"""Thread replies."""

from bot.slack import blocks as b
from bot.slack.blocks import Message
from bot.store.outbox import Note

EVERYONE = frozenset({"here", "channel"})


def calls_everyone(note: Note) -> bool:
    return not EVERYONE.isdisjoint(note.call)


def with_link_to_card(message: Message, url: str | None) -> Message:
    return (
        Message(message.text, [*message.blocks, b.rich(b.line(b.link(url, "Go to its card")))])
        if url
        else message
    )


def notes_message(notes: list[Note]) -> Message:
    """Notes that waited together go as one reply."""
    blocks, texts = [], []
    for note in notes:
        words = note.text.format(
            *map(b.mention, note.people), moment=note.moment and b.when(note.moment).markup
        )
        trusted = " ".join([*map(b.mention, note.call), words])
        texts.append(
            " ".join(filter(None, (trusted, b.escaped(note.detail) if note.detail else "", note.head)))
        )
        if note.call or note.people:
            blocks.append(b.section(b.mrkdwn(trusted)))
            blocks += [b.rich(b.line(b.literal(note.detail, 600)))] if note.detail else []
        else:
            blocks.append(b.rich(b.line(f"{words} {b.literal(note.detail, 600)}".strip())))
        if note.head:
            blocks.append(b.context(f"Audit log head: {note.head}"))
    text = "\n".join(texts)
    return Message(text if len(text) <= 3500 else texts[-1], b.cut_to_fit(blocks))
