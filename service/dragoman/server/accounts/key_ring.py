"""Tells who is calling: by the keys of the server's options, or by the database's named keys."""

import hashlib
import logging
import math
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.types import Scope

from dragoman.database.exceptions import LostDatabaseError
from dragoman.database.records import digest_of
from dragoman.errors import InputError
from dragoman.server.accounts.throttling import WrongKeyLimiter
from dragoman.server.http.refusals import MissingKeyError, RefusalError
from dragoman.server.peers import Peers
from dragoman.server.storage import DatabaseAccess, SharedCall

_KEY_SCHEMES = ("bearer", "deepl-auth-key")
_KEY_IN_QUERY = re.compile(rb"(?:^|&)(?:token|api_key|auth_key)=([^&]+)")
_FRESH_SECONDS = 0.25  # how long the named keys are trusted before they are read again
_OPENING_SECONDS = 3  # the first reading may have to create or upgrade the tables
_NAMING_ROUNDS = 20_000
_NO_KEY_YET = (
    "this server needs a key and has none; make one with `dragoman keys add NAME`, "
    "or let everyone in with DRAGOMAN_REQUIRE_KEY=false"
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Caller:
    name: str  # owns what the caller stores, and is safe to log
    quota: int | None = None  # characters a month
    rate_limit: int | None = None  # None leaves it to the server
    team: str | None = None
    read_only: bool = False  # may use glossaries and memories, and not change them


ANYONE = Caller("")  # every caller of a server without keys


class KeyRing:
    """Keeps a copy of the keys' hashes, so that callers are known while the database is away."""

    def __init__(
        self,
        fixed_keys: Iterable[str],
        storage: DatabaseAccess,
        peers: Peers,
        *,
        always: bool = False,
    ) -> None:
        """With `always`, a key is required even while there is none."""
        self._fixed: dict[bytes, Caller | None] = dict.fromkeys(map(digest_of, fixed_keys))
        # None until they have been read, and once they are lost. A revoked key has no caller.
        self._named: dict[bytes, Caller | None] | None = None
        self._are_lost = False
        self._always = always
        self._storage = storage
        self._read_at = -math.inf
        self._reading = SharedCall(self._read, f"read the keys in {storage.location}")
        self._wrong_keys = WrongKeyLimiter(peers)

    async def are_required(self) -> bool:
        """True if there are keys, or may be. Revoking the last one does not open the server."""
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            await self._refresh()
        return self._always or bool(self._fixed) or self._named != {}

    async def check_ready(self) -> None:
        """Refuses if the keys are lost, or if nobody could be let in."""
        if await self.are_required() and (self._are_lost or not self._fixed):
            self._require_named_keys()

    async def identify(self, key: object, address: str) -> Caller:
        """Finds a key's caller, or refuses the request. Call it only if keys `are_required`."""
        if key is None or key == "":
            if not self._fixed:
                self._require_named_keys()
            raise MissingKeyError
        if not isinstance(key, str):
            raise InputError("api_key must be a string")
        # Only hashes are compared, so the time that it takes says nothing about a key.
        digest = digest_of(key)
        if not (is_proven := self._wrong_keys.is_proven(address, digest)):
            await self._wrong_keys.wait_for_turn(address)
        if (caller := self._find(key, digest)) is None:
            await self._refresh()  # it may have been added a moment ago
            caller = self._find(key, digest)
        if caller is None:
            if is_proven:
                self._wrong_keys.revoked(address, digest)
            self._require_named_keys()
            raise RefusalError(403, "this key is not one of the server's", code="wrong_key")
        if not is_proven:
            self._wrong_keys.accepted(address, digest)
        return caller

    def _find(self, key: str, digest: bytes) -> Caller | None:
        if digest not in self._fixed:
            return (self._named or {}).get(digest)
        caller = self._fixed[digest] = self._fixed[digest] or Caller(name_of_fixed_key(key))
        return caller

    def _require_named_keys(self) -> None:
        if self._named is None:
            reason = self._reading.failure or "the database is being opened; try again"
            raise RefusalError(503, f"keys cannot be checked: {reason}", retry_after=5)
        if not (self._named or self._fixed):
            raise RefusalError(503, _NO_KEY_YET, retry_after=5)

    async def _refresh(self) -> None:
        if not self._storage.in_use:
            self._named, self._read_at = {}, time.monotonic()
        elif self._storage.is_open:
            await self._reading.wait()
        else:
            await self._reading.wait(_OPENING_SECONDS)

    async def _read(self) -> None:
        began = time.monotonic()
        try:
            keys = await self._storage.run(lambda database: database.keys.all())
        except LostDatabaseError:
            self._named, self._are_lost = None, True  # nobody could revoke one now
            raise
        if self._named and not keys:
            logger.warning("the named keys have been deleted by `dragoman keys open`")
        self._read_at, self._are_lost = began, False
        self._named = {
            key.digest: None
            if key.revoked
            else Caller(key.name, key.quota, key.rate_limit, key.team, key.read_only)
            for key in keys
        }


def name_of_fixed_key(key: str) -> str:
    """Names a key by a slow hash of it, since the key may be short and the name is logged."""
    data = key.encode(errors="surrogatepass")
    return "key-" + hashlib.pbkdf2_hmac("sha256", data, b"dragoman", _NAMING_ROUNDS, 8).hex()


def key_in(scope: Scope, fields: Mapping[str, object]) -> object:
    """Finds a request's key: in its header, or else in its fields, or else in its URL."""
    header = scope["header_values"].get(b"authorization", b"")
    scheme, _, key = header.decode("latin-1").partition(" ")
    if scheme.lower() in _KEY_SCHEMES and (key := key.strip()):
        return key
    if field := fields.get("api_key") or fields.get("auth_key"):
        return field
    found = scope["query_string"] and _KEY_IN_QUERY.search(scope["query_string"])
    return unquote(found[1]) if found else None  # a key is pasted there, so its + is no space
