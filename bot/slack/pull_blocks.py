"""The parts of a card that are about a fix in Git."""

from bot.model.offers import Offer
from bot.model.pulls import GitEdit
from bot.model.words import listing, shorten
from bot.slack import blocks as b
from bot.slack.blocks import Block

_MOST_ADVICE_LINES = 6
OUTCOMES = {
    "running": "⏳ Opening a pull request",
    "pull-open": "🔀 Waiting for review and merge",
    "pull-merged": "⏳ Merged, waiting for it to reach the cluster",
    "pull-closed": "⚪ The pull request was closed unmerged",
    "verifying": "⏳ In the cluster, now checking that it worked",
    "unverified": "❔ The fix is unverified",
    "failed": "⛔ The bot could not open the pull request",
}
UNDO_OUTCOMES = {
    "running": "⏳ Closing the pull request",
    "failed": "⛔ The bot could not close the pull request",
    "refused": "🛑 The pull request cannot be closed",
}


def edit_blocks(git: GitEdit) -> list[Block]:
    """Rich text elements. Only advice is ever shortened."""
    if not git.file:
        more = len(git.diff) - _MOST_ADVICE_LINES
        lines = [shorten(line, 160) for line in git.diff[:_MOST_ADVICE_LINES]]
        lines += [f"… and {more} more; see Details"] if more > 0 else []
        return [b.line(f"Make it in Git: {git.source}"), b.preformatted(lines)]
    shared = (b.bold("Also changes "), listing(git.shared_with, 8), ", as the file is shared.")
    return [
        b.line(f"As a pull request to {git.repository}, branch {git.branch}:"),
        b.preformatted([git.file, *git.diff]),
        *([b.line(*shared)] if git.shared_with else []),
    ]


def pull_lines(run: Offer, over: bool) -> list[Block]:
    """`over` is whether its incident has ended."""
    pull, git = run.pull, run.plans[0].git
    if pull is None or git is None:
        return []
    link = b.link(pull.url if pull.url.startswith(("https://", "http://")) else None, str(pull).capitalize())
    after = ""
    if pull.state == "merged":
        after = " To undo it, revert that in Git."
    elif over and run.state == "pull-open":
        after = " The incident is over, but this is still open: merge it, or close it with Undo."
    return [b.line(link, f" for {git.file}.{after}")]
