"""Runbooks and dashboards on cards."""

from bot.settings.sections import Match
from bot.settings.values import Url


class LinkTemplate(Match):
    text: str
    url: Url
