"""The two calls to Alertmanager's API v2. Both only read."""

import asyncio
from base64 import b64encode
from datetime import datetime
from pathlib import Path

import msgspec

from bot import outbound
from bot.cluster.alerts.decoding import Listing, Moment, Unreadable, decode
from bot.errors import UserError
from bot.settings.alertmanager import Alertmanager
from bot.settings.loading import read_credential

SERVICE_ACCOUNT_TOKEN = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")
_LARGEST_ANSWER = 32 * outbound.MIB
_SECONDS = 20
_REMEDIES = {
    **dict.fromkeys(
        (301, 302, 303, 307, 308), "it redirects, perhaps to a login or to https; give the API's own address"
    ),
    400: "the url may need https",
    401: "it wants other credentials: see token_file, service_account or username",
    403: "the bot may not read alerts; on OpenShift, bind it to the Role monitoring-alertmanager-view",
    404: "there is no API v2 here; give Alertmanager's address, not Prometheus's, with its path prefix if any",
}


class _Status(msgspec.Struct):
    uptime: Moment  # when the process started


async def list_alerts(settings: Alertmanager) -> Listing:
    """With the silenced and inhibited ones, which would otherwise look resolved. Raises `Unreadable`."""
    return await asyncio.to_thread(decode, await _get(settings, "alerts"), settings)


async def started_at(settings: Alertmanager) -> datetime | None:
    """By its own clock. None if it does not say."""
    try:
        return msgspec.json.decode(await _get(settings, "status"), type=_Status).uptime
    except (Unreadable, ValueError, RecursionError, msgspec.DecodeError):
        return None


async def _get(settings: Alertmanager, path: str) -> bytes:
    try:
        answer = await outbound.request(
            "GET",
            f"{settings.url}/api/v2/{path}",
            headers=_login(settings),
            ca_file=settings.ca_file,
            seconds=_SECONDS,
            limit=_LARGEST_ANSWER,
        )
    except (outbound.OutboundError, UserError) as error:
        raise Unreadable(str(error).rstrip(".")) from None
    if not answer.ok:
        # Never the body, in which a proxy may repeat the request's headers.
        problem = f"{outbound.host_of(settings.url)} answers HTTP {answer.status}"
        remedy = _REMEDIES.get(answer.status)
        raise Unreadable(f"{problem}; {remedy}" if remedy else problem)
    return answer.body


def _login(settings: Alertmanager) -> dict[str, str]:
    if settings.password_file:
        pair = f"{settings.username}:{read_credential(settings.password_file)}"
        return {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}
    file = SERVICE_ACCOUNT_TOKEN if settings.service_account else settings.token_file
    return {"Authorization": f"Bearer {read_credential(file)}"} if file else {}
