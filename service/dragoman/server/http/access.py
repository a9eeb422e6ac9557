"""Who may call, and how often."""

import hashlib
import hmac
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable

from starlette.datastructures import Headers

from dragoman.common.files import read_text
from dragoman.errors import InputError
from dragoman.server.http.refusals import MissingKeyError, RefusalError
from dragoman.server.settings import ServerSettings

_KEY_SCHEMES = ("bearer", "deepl-auth-key")
_MAX_CALLERS = 65_536


class KeyRing:
    """The accepted keys. A caller is known by its key's position, which is safe to log."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._digests = [_digest(key) for key in dict.fromkeys(keys)]

    @property
    def required(self) -> bool:
        return bool(self._digests)

    def identify(self, key: object) -> str:
        if key is None or key == "":
            raise MissingKeyError
        if not isinstance(key, str):
            raise InputError("api_key must be a string")
        # Digests are all of one length, and every one is compared, so timing gives nothing away.
        offered = _digest(key)
        matches = [hmac.compare_digest(offered, digest) for digest in self._digests]
        if not any(matches):
            raise RefusalError(403, "this key is not one of the server's")
        return f"key-{matches.index(True) + 1}"


def read_keys(settings: ServerSettings) -> list[str]:
    if settings.api_key_file is None:
        return settings.api_key
    lines = [line.strip() for line in read_text(settings.api_key_file).splitlines()]
    keys = [line for line in lines if line and not line.startswith("#")]
    if not keys:
        # Starting anyway would leave open a server that was meant to be closed.
        raise InputError(f"{settings.api_key_file} holds no key; write one on each line")
    return settings.api_key + keys


def key_in(headers: Headers) -> str | None:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() in _KEY_SCHEMES else None


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


class RateLimiter:
    """A token bucket for each caller, which holds a minute's requests and refills evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()  # tokens, and when

    def take(self, caller: str) -> None:
        if not self._per_minute:
            return
        now, per_second = self._clock(), self._per_minute / 60
        tokens, then = self._buckets.pop(caller, (self._per_minute, now))
        tokens = min(self._per_minute, tokens + (now - then) * per_second)
        self._buckets[caller] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > _MAX_CALLERS:
            self._buckets.popitem(last=False)
        if tokens < 1:
            raise RefusalError(
                429,
                f"the rate limit is {self._per_minute:,} requests a minute",
                retry_after=math.ceil((1 - tokens) / per_second),
            )
