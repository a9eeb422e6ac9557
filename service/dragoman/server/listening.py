"""Opens the server's ports."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import prometheus_client
from prometheus_client.registry import Collector

from dragoman.errors import InputError
from dragoman.server.settings import ServerSettings

_BACKLOG = 65_535  # the system lowers it to its own limit, net.core.somaxconn on Linux


def listen(settings: ServerSettings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with _explaining(host, port, "--port"):
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Connections inherit this, and Linux then drops a client that stops reading its reply.
        milliseconds = min(int(settings.read_timeout * 1000), 2**31 - 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def serving_metrics(settings: ServerSettings, series: Collector) -> Iterator[None]:
    """Serves all the series on `--metrics-port`, if there is one, during the block."""
    host, port = settings.host, settings.metrics_port
    if port is None:
        yield
        return
    with _explaining(host, port, "--metrics-port"):
        server, _ = prometheus_client.start_http_server(port, host, series)
    with server:
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def _explaining(host: str, port: int, option: str) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError) as error:  # TypeError: a name that no host can have
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"port {port} is already in use; choose another with {option}"
            raise InputError(message) from None
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
