"""Downloads a file over HTTP and unpacks it, with a limit on its size at both stages."""

import gzip
import hashlib
import logging
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import httpx2

from dragoman.errors import ModelError

logger = logging.getLogger(__name__)

_CHUNK_BYTES = 256 * 1024
_LOG_INTERVAL_SECONDS = 5.0
_GZIP_MAGIC = b"\x1f\x8b"
_AS_STORED = {"Accept-Encoding": "identity"}  # so that only `unpack`, with its limit, inflates


def download(url: str, *, limit: int, timeout: float, progress: bool = False) -> Iterator[bytes]:
    """Yield a file's bytes in chunks. The time-out is for each wait, not for the whole file."""
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        raise ModelError("its address is not a valid URL") from None
    # An address may hold a password or a signed query, and errors reach clients.
    name = address.path.rpartition("/")[2] or "the index"
    subject = f"cannot download {name} from {address.host}"
    if address.scheme not in ("http", "https") or address.userinfo:
        raise ModelError(f"the address of {name} must be an http or https URL without a user")
    total, received = None, 0
    try:
        with httpx2.stream(
            "GET", address, headers=_AS_STORED, timeout=timeout, follow_redirects=True
        ) as response:
            if not response.is_success:
                raise ModelError(f"{subject}: HTTP {response.status_code}")
            total = int(response.headers.get("Content-Length", 0))
            chunks = response.iter_raw()
            for chunk in _with_progress(chunks, name, total or None) if progress else chunks:
                received += len(chunk)
                if max(received, total) > limit:
                    raise ModelError(f"{subject}: it is larger than the limit of {limit:,} bytes")
                yield chunk
    # The last two are for an unusable setting of SSL_CERT_FILE or of a proxy.
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        cause = f"it was cut off after {received:,} of {total:,} bytes" if total else error
        raise ModelError(f"{subject}: {cause}") from None


def unpack(packed: IO[bytes], path: Path, *, limit: int) -> str:
    """Write a gzipped or plain file to `path`, and return the SHA-256 of what was written."""
    packed.seek(0)
    # A host may have unpacked the file on the way, whatever its name says.
    is_gzipped = packed.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    packed.seek(0)
    source = gzip.GzipFile(fileobj=packed, mode="rb") if is_gzipped else packed
    digest = hashlib.sha256()
    with path.open("wb") as file:
        try:
            while chunk := source.read(_CHUNK_BYTES):
                if file.tell() + len(chunk) > limit:
                    raise ModelError(f"{path.name} unpacks to more than {limit:,} bytes")
                file.write(chunk)
                digest.update(chunk)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise ModelError(f"{path.name} is damaged or cut short: it does not unpack") from None
    return digest.hexdigest()


def _with_progress(chunks: Iterable[bytes], name: str, total: int | None) -> Iterator[bytes]:
    """Draw a bar on a terminal, and log a line now and then elsewhere."""
    if sys.stderr and sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=name, total=total, unit="B", unit_scale=True, leave=False) as bar:
            for chunk in chunks:
                bar.update(len(chunk))
                yield chunk
        return
    received, logged_at = 0, time.monotonic()
    for chunk in chunks:
        received += len(chunk)
        if time.monotonic() - logged_at >= _LOG_INTERVAL_SECONDS:
            logger.info("%s: %.0f of %.0f MB", name, received / 1e6, (total or 0) / 1e6)
            logged_at = time.monotonic()
        yield chunk
