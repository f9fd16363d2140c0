"""What is done to every request and answer: headers, the limit on bodies, and hang-ups."""

import asyncio

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agents.server._routes import refusal
from agents.server._settings import MAX_BODY_BYTES

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    # Browsers must ask before reusing a file, or an upgrade would mix old modules with new.
    "Cache-Control": "no-cache",
}


class SecurityHeaders:
    """Confines the pages to this server's own files."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._app(scope, receive, send_with_headers)


class BodyLimit:
    """Refuses a body as soon as it is known to be too large, whether declared or streamed."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = Headers(scope=scope).get("content-length", "")
        size = int(declared) if declared.isdecimal() else 0
        body, more = bytearray(), True
        while more and size <= MAX_BODY_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            size, more = len(body), message.get("more_body", False)
        if size > MAX_BODY_BYTES:
            answer = refusal(413, f"A request's body holds at most {MAX_BODY_BYTES // 1024} KB.")
            return await answer(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send)


class DropAbandoned:
    """Cancels the work on a POST whose client has hung up. It expects the body in one message."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        body = await receive()
        hang_up = asyncio.ensure_future(receive())
        unread = [body]

        async def receive_again() -> Message:
            return unread.pop() if unread else await asyncio.shield(hang_up)

        async def send_to_the_end(message: Message) -> None:
            hang_up.remove_done_callback(drop)  # a finished answer also reads as a hang-up
            await send(message)

        def drop(_: object) -> None:
            abandoned.reschedule(0)

        try:
            async with asyncio.timeout(None) as abandoned:
                hang_up.add_done_callback(drop)
                await self._app(scope, receive_again, send_to_the_end)
        except TimeoutError:
            if not abandoned.expired():
                raise
        finally:
            hang_up.remove_done_callback(drop)
            hang_up.cancel()
        return None
