"""`doctor`'s look at the dead man's switch. It sends no beat, which would hide a dead bot."""

from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from bot import outbound
from bot.model.checkups import Result
from bot.settings.schema import Settings


async def check(settings: Settings) -> AsyncIterator[Result]:
    if settings.heartbeat is None:
        return
    url = settings.heartbeat.url
    try:
        host = outbound.host_of(url)
        # Some switches take any method on their path for a beat, so the path is left out.
        await outbound.request("OPTIONS", f"{urlsplit(url).scheme}://{host}/")
    except ValueError:
        yield Result("FAIL", "Heartbeat", "the host in heartbeat.url is malformed.")
    except outbound.OutboundError as error:
        yield Result("FAIL", "Heartbeat", str(error).replace("ca_file", "the variable SSL_CERT_FILE"))
    else:
        yield Result("ok", "Heartbeat", f"{host} answers. Only a real beat proves the rest of the address.")
