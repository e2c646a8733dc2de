"""Who a Slack user is to the bot. Whatever cannot be established counts against them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import structlog

from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack.api import SlackApi, SlackError

log = structlog.get_logger()

_MEMBERSHIP_SECONDS = 30  # Slack allows 20 look-ups a minute


@dataclass(frozen=True)
class Person:
    id: str
    team: str


class People:
    def __init__(self, api: SlackApi, settings: Settings) -> None:
        self._api = api
        self._settings = settings
        self._members: dict[str, tuple[float, frozenset[str]]] = {}

    def is_ours(self, person: Person) -> bool:
        return bool(person.team) and person.team in (self._api.identity.team, *self._settings.slack.teams)

    async def may_view(self, person: Person) -> bool:
        viewers = self._settings.viewers
        if not viewers:
            return self.is_ours(person)
        return await self.is_among(person, [*viewers, *policy.for_anything(self._settings)])

    async def is_among(self, person: Person, ids: Sequence[str]) -> bool:
        user = await self.identify(person, ids)
        return user.is_colleague and (user.id in ids or bool(user.groups))

    async def identify(self, person: Person, ids: Sequence[str]) -> policy.SlackUser:
        """With the first group among `ids` that they are in, unless `ids` names them: look-ups are rationed."""
        if not self.is_ours(person):
            return policy.SlackUser(person.id, person.team, is_colleague=False)
        for group in (id for id in ids if id.startswith("S") and person.id not in ids):
            if person.id in await self._members_of(group):
                return policy.SlackUser(person.id, person.team, is_colleague=True, groups=frozenset([group]))
        return policy.SlackUser(person.id, person.team, is_colleague=True)

    async def _members_of(self, group: str) -> frozenset[str]:
        read_at, members = self._members.get(group, (float("-inf"), frozenset()))
        if time.monotonic() - read_at < _MEMBERSHIP_SECONDS:
            return members
        try:
            answer = await self._api.call("usergroups.users.list", as_form=True, usergroup=group)
        except SlackError as error:
            log.warning(
                "a user group cannot be read, so nobody counts as its member", group=group, reason=str(error)
            )
            return frozenset()
        self._members[group] = time.monotonic(), frozenset(answer.get("users") or ())
        return self._members[group][1]
