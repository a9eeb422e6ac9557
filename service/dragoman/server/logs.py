"""One JSON object a line, holding no text, key or query string of any user."""

import contextlib
import json
import logging
import os
import queue
import threading
import time
import traceback
from collections.abc import Iterable
from contextvars import ContextVar
from functools import lru_cache
from itertools import groupby
from typing import Any

from dragoman.errors import DeviceError, EngineError, ModelError

_STANDARD_ERROR = 2
_WAITING_LINES = 10_000
_FLUSH_SECONDS = 2
_GATHER_SECONDS = 0.05
_ATOMIC_BYTES = 4096  # a pipe may mix longer writes with those of the server's other processes

# What is known of the request in hand. Every line logged on its behalf carries these fields.
request_fields: ContextVar[dict[str, object]] = ContextVar("request_fields")

_Request = tuple[float, int, dict[str, object]]  # when, the level, and all its fields

logger = logging.getLogger(__name__)


def note(**fields: object) -> None:
    request_fields.get({}).update(fields)


def log_request(level: int, fields: dict[str, object]) -> None:
    """Logs a request. Our own handler needs no `LogRecord`, which is most of a line's cost."""
    if logger.isEnabledFor(level):
        handlers = logging.root.handlers
        if len(handlers) == 1 and isinstance(handlers[0], BackgroundHandler):
            handlers[0].write((time.time(), level, fields))
        else:
            logger.log(level, "request", extra={"fields": fields})


def configure_logs(level: str) -> None:
    handler = BackgroundHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries stay at warnings whatever the level: below that, some log what they parse or fetch.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("dragoman").setLevel(level.upper())
    # Its warnings quote the bytes of a malformed form, and the client is told anyway.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and record.exc_info[1]:
            fields["exception"] = _describe(record.exc_info[1])
        line = _line(int(record.created * 1000), record.levelno, record.getMessage().strip())
        return json.dumps(line | request_fields.get({}) | fields)


@lru_cache(maxsize=1)
def _line(millisecond: int, level: int, message: str) -> dict[str, object]:
    written = f"{_to_the_second(millisecond // 1000)}.{millisecond % 1000:03}+00:00"
    return {"time": written, "level": logging.getLevelName(level).lower(), "message": message}


def _format_requests(requests: Iterable[_Request]) -> str:
    """Serialise many lines in one call. No string can hold the seam, since quotes are escaped."""
    lines = [_line(int(at * 1000), level, "request") | fields for at, level, fields in requests]
    return json.dumps(lines)[1:-1].replace('}, {"time"', '}\n{"time"') + "\n"


@lru_cache(maxsize=1)
def _to_the_second(moment: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))


def _describe(error: BaseException) -> dict[str, object]:
    """Gives an error's type and stack, and its message only where that cannot quote a text."""
    frames = traceback.extract_tb(error.__traceback__)
    description: dict[str, object] = {
        "type": type(error).__name__,
        "stack": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    }
    if isinstance(error, DeviceError | EngineError | ModelError):
        description["message"] = str(error)
    return description


class BackgroundHandler(logging.Handler):
    """Writes from a thread, and drops lines if it must: a stuck log reader may not stop serving."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.SimpleQueue[str | _Request | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write_lines, name="logs", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        self.write(self.format(record) + "\n")

    def write(self, line: str | _Request) -> None:
        if self._lines.qsize() < _WAITING_LINES:
            self._lines.put(line)

    def close(self) -> None:
        self._lines.put(None)
        self._writer.join(_FLUSH_SECONDS)
        super().close()

    def _write_lines(self) -> None:
        while True:
            lines = [self._lines.get()]
            time.sleep(_GATHER_SECONDS)  # waking for every line would keep taking the GIL
            lines += [self._lines.get() for _ in range(self._lines.qsize())]
            runs: Iterable[tuple[type, Any]] = groupby(filter(None, lines), type)
            texts = ("".join(run) if kind is str else _format_requests(run) for kind, run in runs)
            data, at = "".join(texts).encode(), 0
            # Not through sys.stderr, whose lock a blocked thread would still hold at exit.
            with contextlib.suppress(OSError):
                while at < len(data):
                    end = data.rfind(b"\n", at, at + _ATOMIC_BYTES) + 1 or len(data)
                    at += os.write(_STANDARD_ERROR, data[at:end])
            if None in lines:
                return
