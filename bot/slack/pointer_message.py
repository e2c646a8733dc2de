"""A pointer: tells a team that another's incident breaks its workloads, and where the card is."""

from collections.abc import Collection

from bot.model.incidents import Symptom
from bot.model.refs import Ref
from bot.model.titles import placed
from bot.model.words import listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block, Message
from bot.slack.linked_history import SEVERITY_MARKS, card_for, permalink
from bot.store import audiences, incidents, outbox
from bot.store.audiences import POINTER
from bot.store.database import Tx
from bot.store.incidents import Incident
from bot.store.outbox import Card

_MOST_LISTED = 3


async def pointer_messages(tx: Tx, pointer: Card, workspace_url: str) -> list[Message]:
    """The pointer, then a simpler one. Nothing, if it has become needless before it was posted."""
    id = pointer.topic.removeprefix(POINTER)
    incident, survivor = await incidents.get(tx, id), await incidents.surviving(tx, id)
    if incident is None or survivor is None:
        return []
    victims = (await audiences.get(tx, id)).victims.get(pointer.channel, ())
    theirs, keys = {each.subject for each in victims}, {each.key for each in victims}
    hit = [each for each in incident.tree.symptoms[1:] if each.finding.key in keys]
    if not pointer.ts and not pointer.attempted_at:
        cards = await outbox.cards_of(tx, id)
        if not hit or incident.state == "merged" or any(card.channel == pointer.channel for card in cards):
            return []
    url = permalink(workspace_url, await card_for(tx, survivor.id))
    headline, body = _words(incident, survivor, hit, theirs)
    way: list[b.Span] = [b.link(url, "Open the card"), " · "] if url else ["No card is posted · "]
    owner = f"{b.mention(survivor.owner)} is on it" if survivor.owner and survivor.state == "open" else ""
    mentions = " ".join(map(b.mention, pointer.mentions))
    footer = (owner, b.ago(incident.since, "began ").markup, mentions)
    blocks = [
        b.rich(b.line(b.bold(headline))),
        *body,
        b.rich(b.line(*way, b.code(f"/svcat explain {survivor.id}"))),
        b.context(b.mrkdwn(" · ".join(filter(None, footer)))),
    ]
    text = f"{b.escaped(f'{headline}: {survivor.title}')} {mentions}".strip()
    return [Message(text, blocks), Message(text, [b.section(b.mrkdwn(text))])]


def _words(
    incident: Incident, survivor: Incident, hit: list[Symptom], theirs: Collection[Ref]
) -> tuple[str, list[Block]]:
    cluster, cause = shorten(incident.cluster, 40), shorten(survivor.title, 150)
    failing = [each for each in hit if each.gone_since is None]
    names = _names([each.finding.subject for each in failing or hit] or theirs)
    if incident.state == "merged":
        return f"↪️ {cluster} · What hit {names} has a deeper cause", [_line("Cause", cause)]
    if incident.state == "abandoned":
        return f"⚫ This is no longer watched in {cluster}", [_line("Hit", names), _line("Cause", cause)]
    if incident.state == "resolved":
        headline = f"✅ Resolved · {cluster} · What hit {_names(theirs)} is over"
        return headline, [_line("Cause", cause), b.context("What is still wrong gets a card of its own.")]
    if not failing:
        news = "The symptoms here have gone." if hit else "What is still wrong gets a card of its own."
        return f"⚪ {cluster} · This no longer hits {names}", [_line("Cause", cause), b.context(news)]

    mark = SEVERITY_MARKS["critical" if "critical" in map(incident.tree.severity_of, failing) else "warning"]
    # One line for each object, however many signs of trouble it shows.
    by_subject = {each.finding.subject: each.finding for each in reversed(failing)}
    titles = [shorten(placed(by_subject[ref].title, ref), 80) for ref in sorted(by_subject)]
    if len(titles) > _MOST_LISTED:
        titles[_MOST_LISTED:] = [f"and {len(titles) - _MOST_LISTED} more"]
    summary = shorten(incident.tree.root.summary, 240)
    return f"{mark} {cluster} · A fault elsewhere hits {names}", [
        b.rich(*b.bullets(titles)),
        _line("Cause", f"{cause}. {summary}"),
    ]


def _names(subjects: Collection[Ref]) -> str:
    return listing(sorted({shorten(each.qualified_name, 50) for each in subjects}), 2)


def _line(label: str, text: str) -> Block:
    return b.rich(b.line(b.bold(f"{label}  "), text))
