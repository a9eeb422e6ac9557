"""Authenticates and rate-limits a request, and says afterwards who sent it."""

from starlette.requests import Request

from dragoman.server.accounts.key_ring import ANYONE, Caller, KeyRing
from dragoman.server.accounts.throttling import RateLimiter
from dragoman.server.http.senders import sender_of
from dragoman.server.logs import note


class Callers:
    def __init__(self, keys: KeyRing, rate_limiter: RateLimiter, default_rate: int) -> None:
        self._keys = keys
        self._rate_limiter = rate_limiter
        self._default_rate = default_rate

    async def admit(self, request: Request, key: object, *, is_poll: bool = False) -> Caller:
        """Checks the key, or without keys the sender, and the rate limit, which spares polls."""
        caller = ANYONE
        if await self._keys.are_required():
            caller = await self._keys.identify(key, address_of(request))
            note(caller=caller.name)
        else:
            sender_of(request).require_welcome()
        request.scope["caller"] = caller
        per_minute = self._default_rate if caller.rate_limit is None else caller.rate_limit
        if per_minute and not is_poll:
            self._rate_limiter.take(caller.name or address_of(request), per_minute)
        return caller


def caller_of(request: Request) -> Caller:
    """Who sent a request that has been admitted."""
    caller: Caller = request.scope["caller"]
    return caller


def trusted_caller_of(request: Request) -> Caller:
    """As `caller_of`, for a request that reaches glossaries, memories or usage."""
    if (caller := caller_of(request)) is ANYONE:
        sender_of(request).require_trusted()
    return caller


def address_of(request: Request) -> str:
    client = request.scope.get("client")
    return str(client[0]) if client else ""
