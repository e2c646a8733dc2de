"""Who a Slack user is to the bot. Whatever cannot be established counts against them."""

import time
from collections.abc import Sequence

import structlog
from msgspec import Struct

from bot.remediation import policy
from bot.settings.schema import Settings
from bot.slack.api import SlackApi, SlackError

log = structlog.get_logger()

_MEMBERSHIP_SECONDS = 30  # Slack allows 20 look-ups a minute
_HOME_SECONDS = 300


class Person(Struct, frozen=True):
    id: str
    team: str


class _Home(Struct, frozen=True):
    team: str
    organisation: str


class People:
    def __init__(self, api: SlackApi, settings: Settings) -> None:
        self._api = api
        self._settings = settings
        self._members: dict[str, tuple[float, frozenset[str]]] = {}
        self._homes: dict[str, tuple[float, _Home]] = {}

    async def is_ours(self, person: Person) -> bool:
        identity = self._api.identity
        ours = {identity.team, identity.organisation, *self._settings.slack.teams} - {""}
        if person.team in ours:
            return True
        # On Enterprise Grid a click names any one of the person's workspaces, and not their organisation.
        home = await self._home_of(person.id) if identity.organisation else None
        return home is not None and home.organisation in ours

    async def picked(self, id: str) -> Person:
        """A form's picker gives only the id. Without the optional scope to look it up, the picker is trusted."""
        if "users:read" not in self._api.identity.scopes:
            return Person(id, self._api.identity.team)
        home = await self._home_of(id)
        return Person(id, home.team if home else "")

    async def may_view(self, person: Person) -> bool:
        viewers = self._settings.viewers
        if not viewers:
            return await self.is_ours(person)
        return await self.is_among(person, [*viewers, *policy.for_anything(self._settings)])

    async def is_among(self, person: Person, ids: Sequence[str]) -> bool:
        user = await self.identify(person, ids)
        return user.is_colleague and (user.id in ids or bool(user.groups))

    async def identify(self, person: Person, ids: Sequence[str]) -> policy.SlackUser:
        """With the first group among `ids` that they are in, unless `ids` names them: look-ups are rationed."""
        if not await self.is_ours(person):
            return policy.SlackUser(person.id, person.team, is_colleague=False)
        for group in (id for id in ids if id.startswith("S") and person.id not in ids):
            if person.id in await self._members_of(group):
                return policy.SlackUser(person.id, person.team, is_colleague=True, groups=frozenset([group]))
        return policy.SlackUser(person.id, person.team, is_colleague=True)

    async def _home_of(self, id: str) -> _Home | None:
        now = time.monotonic()
        self._homes = {who: known for who, known in self._homes.items() if now - known[0] < _HOME_SECONDS}
        if id in self._homes:
            return self._homes[id][1]
        try:
            user = (await self._api.call("users.info", as_form=True, user=id))["user"]
        except SlackError as error:
            log.warning("a person cannot be looked up, so counts as an outsider", user=id, reason=str(error))
            return None
        home = _Home(
            user.get("team_id") or "", (user.get("enterprise_user") or {}).get("enterprise_id") or ""
        )
        self._homes[id] = now, home
        return home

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
