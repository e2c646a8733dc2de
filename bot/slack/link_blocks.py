"""Runbooks and dashboards: a line of them on the card, and all in Details."""

from collections.abc import Sequence

from bot.model.words import shorten
from bot.notify.links import FilledLink, links_for
from bot.settings.schema import Settings
from bot.slack import blocks as b
from bot.slack.blocks import Block
from bot.slack.linked_history import LinkedHistory

_COLUMNS = 36  # a phone's line, less room for the count of the rest
_ADDRESS_CHARACTERS = 3000  # they count against Slack's limit on the card
_BETWEEN = " · "


def link_line(history: LinkedHistory, settings: Settings) -> list[Block]:
    links = _links(history, settings)
    shown = max((number for number in range(2, len(links) + 1) if _fits(links[:number])), default=1)
    spans = [
        span for each in links[:shown] for span in (_BETWEEN, b.link(each.url, shorten(each.text, _COLUMNS)))
    ]
    rest = f"{_BETWEEN}+{len(links) - shown}" if len(links) > shown else ""
    return [b.rich(b.line(*spans[1:], rest))] if links else []


def link_list(history: LinkedHistory, settings: Settings) -> list[Block]:
    return b.labelled("Links", [b.link(each.url, each.text) for each in _links(history, settings)])


def _links(history: LinkedHistory, settings: Settings) -> list[FilledLink]:
    return links_for(settings.links, history.incident, history.labels)


def _fits(links: Sequence[FilledLink]) -> bool:
    line = _BETWEEN.join(each.text for each in links)
    return len(line) <= _COLUMNS and sum(len(each.url) for each in links) <= _ADDRESS_CHARACTERS
