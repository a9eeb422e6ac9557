"""Reads a request's body, limiting its size and time while it streams in."""

import asyncio

from starlette.types import Receive

from dragoman.server.http.admission import Reservation
from dragoman.server.http.refusals import ClientLeftError, RefusalError
from dragoman.server.settings import ServerSettings


async def read_body(receive: Receive, held: Reservation, settings: ServerSettings) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(settings.read_timeout):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > settings.max_body_bytes:
                    raise body_too_large(settings.max_body_bytes)
                held.grow_to(len(body))
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        late = f"the body did not arrive within {settings.read_timeout:g} s"
        raise RefusalError(408, late) from None
    raise ClientLeftError


def body_too_large(limit: int) -> RefusalError:
    return RefusalError(413, f"the body is over the limit of {limit:,} bytes")
