"""Tells programs and the server's own page from other websites, by headers that no page can set.

Any site that a user visits can send requests to a server on that user's network. It can even point
a name of its own at the server (DNS rebinding), and the browser then takes the two for one site.
"""

import re
import socket
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address

from starlette.requests import Request

from dragoman.server.http.refusals import RefusalError
from dragoman.server.settings import ServerSettings

# Nobody can register a name under these. Kubernetes gives its services the last.
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa", ".svc")
# The origins of installed software: browser extensions, and programs that draw with a browser.
_INSTALLED = re.compile(
    r"([a-z-]+-extension|app|capacitor|file|tauri|vscode-file|vscode-webview)://.*"
    r"|https?://tauri\.localhost"
)
_HEADERS = (b"host", b"x-forwarded-host", b"origin", b"sec-fetch-site", b"sec-fetch-mode")


@dataclass(frozen=True)
class Sender:
    """Where a request comes from. That limits it only on a server without keys."""

    origin: str  # empty unless a browser sent one
    is_other_site: bool  # a page that is neither the server's own nor named by the operator
    may_translate: bool
    host_is_known: bool

    @property
    def is_trusted(self) -> bool:
        return self.host_is_known and not self.is_other_site

    def require_welcome(self) -> None:
        if not self.may_translate:
            self.require_known_host()  # which explains it better, if this is the server's own page
            raise RefusalError(
                403, "another site needs a key, or its name in --cors-origin", code="unknown_site"
            )

    def require_known_host(self) -> None:
        if not self.host_is_known:
            message = "the server does not know this host name; add it with --allowed-host"
            raise RefusalError(403, message, code="unknown_site")

    def require_trusted(self) -> None:
        self.require_known_host()
        if self.is_other_site:
            message = "another site needs a key for this, or its own name in --cors-origin"
            raise RefusalError(403, message, code="unknown_site")


class SenderPolicy:
    def __init__(self, settings: ServerSettings) -> None:
        self._origins = {origin.lower().rstrip("/") for origin in settings.cors_origin}
        self._own_hosts = set(settings.allowed_host)
        hosts = {*self._own_hosts, *map(_host_of, self._origins)}
        self._names = set(map(_name_of, {*hosts, settings.host, socket.gethostname()}))
        self._classify_cached = lru_cache(maxsize=256)(self._classify)

    def sender_of(self, headers: dict[bytes, bytes]) -> Sender:
        return self._classify_cached(*map(headers.get, _HEADERS))

    def _classify(self, *headers: bytes | None) -> Sender:
        host, forwarded, origin, site, mode = (
            (value or b"").decode("latin-1").lower() for value in headers
        )
        host_is_known = all(map(self._is_known, [host, *forwarded.split(",")]))
        if not origin:
            # A link, an image or a script. Only an extension can leave it out in the mode `cors`.
            is_other_site = site in ("cross-site", "same-site") and mode != "cors"
        elif _INSTALLED.fullmatch(origin) or origin in self._origins:
            is_other_site = False
        elif site:
            is_other_site = not host_is_known or site not in ("same-origin", "none")
        else:  # over plain HTTP, browsers send Sec-Fetch-Site only to loopback
            is_own = _host_of(origin) in {host, forwarded, *self._own_hosts} - {""}
            is_other_site = not (host_is_known and is_own)
        may_translate = not is_other_site or "*" in self._origins
        return Sender(origin, is_other_site, may_translate, host_is_known)

    def _is_known(self, host: str) -> bool:
        """Whether the name in a Host header is one that no stranger can point at this server."""
        name = _name_of(host)
        if name in self._names or "." not in name or name.endswith(_PRIVATE_DOMAINS):
            return True
        try:
            ip_address(name)
        except ValueError:
            return False
        return True


def sender_of(request: Request) -> Sender:
    sender: Sender = request.scope["sender"]
    return sender


def _host_of(origin: str) -> str:
    return origin.partition("://")[2]


def _name_of(host: str) -> str:
    """Drops the port, the brackets of an IPv6 address, and a final dot."""
    return re.sub(r":\d*$", "", host.strip()).strip("[]").removesuffix(".").lower()
