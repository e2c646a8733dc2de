"""The client unpacks whole answers itself, and asks for streams as they are."""

import gzip
from contextlib import aclosing, asynccontextmanager

import pytest
from aiohttp import StreamReader, web
from aiohttp.test_utils import TestServer

from bot.cluster.live.client import ApiError, Client
from bot.cluster.live.credentials import Source
from tests.support.witness import write_kubeconfig

LIST = b'{"items": [%s]}' % b",".join([b'{"name": "web"}'] * 50_000)


@asynccontextmanager
async def client_of(tmp_path, body, status=200, spoil=bytes):
    async def answer(request):
        if "gzip" not in request.headers["Accept-Encoding"]:
            return web.Response(body=body, status=status)
        packed = spoil(gzip.compress(body))
        return web.Response(body=packed, status=status, headers={"Content-Encoding": "gzip"})

    app = web.Application()
    app.add_routes([web.get("/api", answer)])
    async with TestServer(app, host="127.0.0.1") as server:
        kubeconfig = write_kubeconfig(tmp_path / "config", {"server": f"http://127.0.0.1:{server.port}"}, {})
        async with aclosing(Client(Source(kubeconfig))) as client:
            yield client


async def test_a_list_and_a_stream_arrive_unpacked(tmp_path):
    async with client_of(tmp_path, LIST) as client:
        assert await client.read("/api") == LIST
        async with client.open("GET", "/api") as stream:
            assert await stream.read() == LIST


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-20], lambda data: data[:-8] + bytes(8), lambda _: b"<html>"]
)
async def test_a_damaged_answer_counts_as_none(tmp_path, spoil):
    async with client_of(tmp_path, LIST, spoil=spoil) as client:
        with pytest.raises(ApiError, match="damaged or cut short") as raised:
            await client.read("/api")
    assert raised.value.status == 0


@pytest.mark.parametrize(
    ("spoil", "said"), [(bytes, "not for you (403)"), (lambda data: data[:-20], "Forbidden (403)")]
)
async def test_a_packed_error_keeps_its_status(tmp_path, spoil, said):
    async with client_of(tmp_path, b'{"message": "not for you"}', 403, spoil) as client:
        with pytest.raises(ApiError) as raised:
            await client.read("/api")
    assert str(raised.value) == said


async def test_a_packed_error_that_comes_in_pieces_keeps_its_words(tmp_path, monkeypatch):
    read = StreamReader.read
    monkeypatch.setattr(StreamReader, "read", lambda self, n=-1: read(self, min(n, 10)))
    async with client_of(tmp_path, b'{"message": "not for you"}', 403) as client:
        with pytest.raises(ApiError, match="not for you"):
            await client.read("/api")
