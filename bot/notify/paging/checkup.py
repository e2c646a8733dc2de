"""`doctor`'s look at each receiver. It sends no page."""

from collections.abc import AsyncIterator

from bot import outbound
from bot.errors import UserError
from bot.model.checkups import Result
from bot.notify.paging.notifier import by_receiver, transport_for
from bot.settings.loading import read_credential
from bot.settings.notifiers import PagerDuty, Receiver
from bot.settings.schema import Settings

_KEY_LENGTH = 32


async def check(settings: Settings) -> AsyncIterator[Result]:
    for name, (receiver, *_) in by_receiver(settings).items():
        topic = f"Notifier {name}"
        try:
            yield await _examine(topic, receiver)
        except (UserError, outbound.OutboundError) as error:
            yield Result("FAIL", topic, str(error))


async def _examine(topic: str, receiver: Receiver) -> Result:
    transport_for(receiver).check_credential()
    # OPTIONS has no effect anywhere, and whatever it answers proves the address, the proxy and TLS.
    answer = await outbound.request("OPTIONS", receiver.url, ca_file=receiver.ca_file)
    host = outbound.host_of(receiver.url)
    if 300 <= answer.status < 400:
        return Result(
            "FAIL", topic, f"{host} redirects, and no redirect is followed. Give the final address in url."
        )
    if isinstance(receiver, PagerDuty) and len(read_credential(receiver.routing_key_file)) != _KEY_LENGTH:
        cure = "Copy the Integration Key of an Events API v2 integration, not an API token."
        return Result("warn", topic, f"the key does not have {_KEY_LENGTH} characters. {cure}")
    return Result(
        "ok", topic, f"{host} answers, and the credential is well formed. Only a real page proves it right."
    )
