"""A pull request's title and body. The cluster's text is all in code blocks, where no forge acts on it."""

import re

from bot.model.markup import markdown_block, markdown_text, printable
from bot.model.offers import Offer
from bot.model.words import shorten
from bot.store import incidents, names
from bot.store.database import Tx

# What makes a forge notify someone, close an issue, run a quick action or skip its checks.
_ACTIVE = re.compile(r"[@#!\[]|:(?=//)|\bGH(?=-\d)|^/|(?<=[A-Z])-(?=\d)", re.MULTILINE)


async def title_and_body(tx: Tx, offer: Offer) -> tuple[str, str]:
    """Evidence is left out: it can quote logs, and a repository has other readers than the channel."""
    proposal, known = offer.proposals[0], await names.known(tx)
    plan, incident = proposal.plan, await incidents.surviving(tx, offer.incident)
    findings = [each.finding for each in incident.tree.symptoms] if incident else []
    told = [each for each in findings if each is findings[0] or each.key == proposal.key]
    diagnosis = [f"{each.title} ({each.code}, {each.subject})\n{each.summary}" for each in told]
    approvers = " and ".join(f"{known[who]} ({who})" if who in known else who for who in offer.approvers)
    parts = [
        "### Diagnosis",
        _block(diagnosis or [f"{proposal.code}, {proposal.subject}"]),
        "### Change",
        _block([plan.title, *plan.notes]),
    ]
    if plan.git and plan.git.shared_with:
        parts += ["**The file is shared, so this also changes:**", _block(list(plan.git.shared_with))]
    facts = (
        f"Approved by {approvers}",
        f"Incident {incident.id if incident else offer.incident} on cluster {offer.cluster}",
        f"Fix {offer.fix}, {plan.risk} risk, plan {offer.hash[:12]}",
    )
    parts += [
        "\n".join(f"- {markdown_text(_inert(fact))}" for fact in facts),
        "svcat-bot never merges. Once this reaches the cluster, it checks that the fix worked.",
    ]
    where = f"{shorten(str(plan.target), 70)} on {shorten(offer.cluster, 40)}"
    title = " ".join(f"{shorten(plan.title, 110)} ({where})".split())
    return _inert(title), "\n\n".join(parts)


def _block(lines: list[str]) -> str:
    return markdown_block(map(_inert, lines))


def _inert(text: str) -> str:
    """Also in a code block, since a squashed merge makes the body a commit message."""
    return _ACTIVE.sub(lambda found: f"\u200b{found[0]}\u200b", printable(text))
