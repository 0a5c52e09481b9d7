"""Requests that only read, and the end of their connections."""

import asyncio

import httpx
from litestar import Litestar, get
from litestar.response import Stream

from remit.web.disconnects import cancel_on_disconnect


def test_a_streamed_answer_leaves_no_task_behind():
    @get("/")
    async def stream() -> Stream:
        return Stream([b"a", b"b"])

    async def run():
        app = Litestar([stream], middleware=[cancel_on_disconnect], logging_config=None)
        # This transport returns only once the route has.
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client, asyncio.timeout(10):
            return (await client.get("http://localhost/")).content

    assert asyncio.run(run()) == b"ab"
