"""Receives a multipart form with one file, which goes to disk as it arrives."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect, Request

from dragoman.errors import InputError
from dragoman.server.http.admission import Pool, Reservation
from dragoman.server.http.parameters import Parameters, group_fields, read_query
from dragoman.server.http.refusals import ClientLeftError, RefusalError
from dragoman.server.peers import Peers
from dragoman.server.settings import ServerSettings

# The routes that read their own bodies, through `Uploads.receive`.
UPLOAD_PATHS = re.compile(r"/documents|/translate_file|/v2/document|/memories/[^/]+/import")

_IN_MEMORY_BYTES = 32_768
_MAX_PARTS = 64
_NAME_CHARACTERS = 200
_SECOND = b"translation"
_NO_FILE = "file is required, as one part of a multipart form"


@dataclass(frozen=True)
class Upload:
    name: str  # without folders; empty if the client gave none
    stream: BinaryIO  # at its start
    size: int
    translation: "Upload | None" = None  # a second file, which only a memory's import reads


class Uploads:
    """Bounds each upload's size and time, and the room that all those in progress take."""

    def __init__(self, settings: ServerSettings, peers: Peers) -> None:
        self._settings = settings
        largest = max(settings.max_file_bytes, settings.max_import_bytes)
        self._disk = Pool("upload", 2 * largest, 5, peers, "uploaded files")
        self._memory = Pool("upload", 32 * settings.max_body_bytes, 5, peers, "uploaded fields")

    @asynccontextmanager
    async def receive(
        self, request: Request, max_bytes: int, sender: str
    ) -> AsyncIterator[tuple[Parameters, Upload]]:
        """Gives the other fields and the file, which is deleted at the end of the block."""
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and float(declared) > max_bytes + self._settings.max_body_bytes:
            raise _too_large(max_bytes)
        with ExitStack() as held:
            form = _Form(request.headers.get("content-type", ""), held)
            disk = held.enter_context(Reservation(self._disk, sender))
            memory = held.enter_context(Reservation(self._memory, sender))
            async for chunk in self._chunks(request):
                form.feed(chunk)
                if form.file_bytes > max_bytes:
                    raise _too_large(max_bytes)
                if form.other_bytes > (limit := self._settings.max_body_bytes):
                    raise RefusalError(413, f"the fields beside the file are over {limit:,} bytes")
                disk.grow_to(form.file_bytes)
                memory.grow_to(form.other_bytes)
            yield Parameters(read_query(request) | form.fields(), typed=False), form.upload()

    async def _chunks(self, request: Request) -> AsyncIterator[bytes]:
        """A large file may take until the deadline, as long as it keeps coming."""
        loop, stream = asyncio.get_running_loop(), request.stream()
        end = loop.time() + self._settings.deadline
        while True:
            try:
                async with asyncio.timeout_at(min(end, loop.time() + self._settings.read_timeout)):
                    chunk = await anext(stream, None)
            except TimeoutError:
                raise RefusalError(408, "the file did not arrive in time") from None
            except ClientDisconnect:
                raise ClientLeftError from None
            if chunk is None:
                return
            yield chunk


def scratch_file() -> BinaryIO:
    """Opens a temporary file that has no name, so that not even a kill leaves it behind."""
    return cast(BinaryIO, SpooledTemporaryFile(_IN_MEMORY_BYTES))


def plain_file_name(name: str) -> str:
    """Drops the folders and the control characters from a name that a client gave."""
    last = re.split(r"[/\\]", name)[-1]
    return "".join(filter(str.isprintable, last))[-_NAME_CHARACTERS:].strip()


def _too_large(max_bytes: int) -> RefusalError:
    return RefusalError(413, f"the file is over the limit of {max_bytes:,} bytes")


class _Form:
    """Parses a multipart body as it streams in. Its files stay open as long as `held`."""

    def __init__(self, content_type: str, held: ExitStack) -> None:
        media_type, options = parse_options_header(content_type)
        if media_type.lower() != b"multipart/form-data" or b"boundary" not in options:
            raise InputError(_NO_FILE)
        self.file_bytes = 0
        self._all_bytes = 0
        self._boundary = options[b"boundary"]
        self._parser: MultipartParser | None = None
        self._held = held
        self._files: dict[bytes, tuple[bytes, BinaryIO]] = {}  # by field, each with its name
        self._fields: list[tuple[bytes, bytearray]] = []
        self._part: bytearray | BinaryIO = bytearray()  # the one being read
        self._header, self._value, self._disposition = bytearray(), bytearray(), b""
        self._is_complete = False

    @property
    def other_bytes(self) -> int:
        return self._all_bytes - self.file_bytes

    def feed(self, chunk: bytes) -> None:
        self._all_bytes += len(chunk)
        try:
            self._parser = self._parser or self._make_parser()
            self._parser.write(chunk)
        except FormParserError:
            raise InputError("the body is not a valid multipart form") from None
        except OSError as error:
            message = f"the file cannot be kept in the temporary folder: {error.strerror}"
            raise RefusalError(503, message, retry_after=5) from None

    def fields(self) -> dict[str, object]:
        if not self._is_complete:
            raise InputError("the body is not a valid multipart form")
        try:
            return group_fields((name.decode(), data.decode()) for name, data in self._fields)
        except UnicodeError:
            raise InputError("a part of the form is not valid UTF-8") from None

    def upload(self) -> Upload:
        if b"file" not in self._files:
            raise InputError(_NO_FILE)
        return self._upload(b"file", self._upload(_SECOND) if _SECOND in self._files else None)

    def _upload(self, field: bytes, translation: Upload | None = None) -> Upload:
        name, file = self._files[field]
        size = file.tell()
        file.seek(0)
        return Upload(plain_file_name(name.decode(errors="replace")), file, size, translation)

    def _make_parser(self) -> MultipartParser:
        return MultipartParser(
            self._boundary,
            {
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._take,
                "on_end": self._end,
            },
        )

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._header.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        options, self._disposition = parse_options_header(self._disposition)[1], b""
        if (name := options.get(b"name", b"")) not in (b"file", _SECOND):
            if len(self._fields) == _MAX_PARTS:
                raise InputError(f"the form has more than {_MAX_PARTS} fields")
            self._part = bytearray()
            self._fields.append((name, self._part))
        elif name not in self._files:
            self._part = self._held.enter_context(scratch_file())
            self._files[name] = options.get(b"filename", b""), self._part
        else:
            raise InputError("the form has two files; send one at a time")

    def _take(self, data: bytes, start: int, end: int) -> None:
        if isinstance(self._part, bytearray):
            self._part += data[start:end]
        else:
            self.file_bytes += self._part.write(data[start:end])

    def _end(self) -> None:
        self._is_complete = True
