"""Ending a request that only reads when its client has gone. That stops its query in reporting too."""

import asyncio

from litestar.types import ASGIApp, Message, Receive, ReceiveMessage, Scope, Send

# In a route's `opt`, this marks a POST that changes nothing.
ONLY_READS = "only_reads"


def cancel_on_disconnect(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" and not scope["route_handler"].opt.get(ONLY_READS):
            await app(scope, receive, send)
            return
        # With room for one, a body is read no faster than the route reads it.
        received: asyncio.Queue[ReceiveMessage] = asyncio.Queue(1)
        has_answered = False

        async def noting_the_end(message: Message) -> None:
            nonlocal has_answered
            has_answered = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        async def listen() -> None:
            while (message := await receive())["type"] != "http.disconnect":
                await received.put(message)
            if not has_answered:  # The end of the answer counts as a disconnect too.
                cancellation.reschedule(0)
            await received.put(message)  # A streamed answer's route ends only on this.

        try:
            async with asyncio.timeout(None) as cancellation:
                listener = asyncio.create_task(listen())
                try:
                    await app(scope, received.get, noting_the_end)
                finally:
                    listener.cancel()
        except TimeoutError:
            if not cancellation.expired():
                raise

    return serve
