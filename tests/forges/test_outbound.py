import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from aiohttp import web

from bot.outbound import Answer, OutboundError, request
from bot.sandbox.certificates import make_certificate
from bot.sandbox.processes import listen


@asynccontextmanager
async def serving(handler, tls=None):
    app = web.Application()
    app.router.add_route("*", "/{any}", handler)
    runner, port = await listen(app, tls=tls)
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{port}/secret?key=secret"
    finally:
        await runner.cleanup()


async def failure(url, **options):
    with pytest.raises(OutboundError) as failed:
        await request("POST", url, **options)
    assert "secret" not in str(failed.value)
    return str(failed.value), failed.value.sent


async def test_a_private_authority_is_trusted_only_when_named(tmp_path):
    async def answer(request):
        return web.Response(text="hello")

    certificate = make_certificate(tmp_path)
    async with serving(answer, certificate.server_context()) as url:
        assert (await request("GET", url, ca_file=certificate.cert)).body == b"hello"
        for ca_file, cause in (
            (None, "not trusted"),
            (tmp_path / "absent", "cannot read"),
            (certificate.key, "no PEM"),
        ):
            message, sent = await failure(url, ca_file=ca_file)
            assert cause in message and not sent


async def test_an_error_tells_whether_the_request_may_have_arrived():
    async def never(request):
        await asyncio.Event().wait()

    async with serving(never) as url:
        message, sent = await failure(url, seconds=0.5)
        assert "did not answer" in message and sent
    message, sent = await failure(url)
    assert "Connection refused" in message and not sent


def test_retry_after_is_seconds_or_a_date():
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True)
    waits = [Answer(429, {"Retry-After": text}, b"").retry_after for text in ("7", later, "soon")]
    assert waits == [7, pytest.approx(90, abs=10), None]
