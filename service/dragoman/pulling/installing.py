"""Putting a new bundle in its place: one process at a time, and only once it has translated."""

import atexit
import logging
import math
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dragoman.common.allocator import release_free_memory
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.errors import DeviceError, EngineError, ModelError
from dragoman.models.bundle import Bundle, open_bundle
from dragoman.models.replacing import put_in_place

logger = logging.getLogger(__name__)

# The source may be any language, and a sound model can ramble on a foreign sentence. So there are
# several probes, two of them in no language, and stopping on one is enough.
_PROBES = ("The house is wonderful.", "Berlin, 1990.", "1, 2, 3")

Fetcher = Callable[[Path], None]  # downloads into a scratch folder
Converter = Callable[[Path, Path], Bundle]  # given that folder and where to write the bundle

# Downloads may overlap, but conversions take turns: each holds several copies of a model's weights.
_converting = threading.Lock()
# A pull on a daemon thread is cut short at exit, which ONNX Runtime would answer by aborting.
atexit.register(_converting.acquire)


def install(
    path: Path,
    origin: str,
    convert: Converter,
    settings: EngineSettings,
    fetch: Fetcher | None = None,
) -> Bundle:
    """Make `path` a bundle of this origin, unless it already is one."""
    if bundle := _installed(path, origin):
        return bundle
    if settings.device == "cuda":
        from dragoman.engine.loading.devices import choose_device

        choose_device(settings)  # to refuse before the download, not after it
    try:
        with _workspace(path) as workspace:
            if bundle := _installed(path, origin):  # by the process that we waited for
                return bundle
            scratch = workspace / "checkpoint"
            scratch.mkdir()
            if fetch:
                fetch(scratch)
            with _converting:
                bundle = convert(scratch, workspace / "bundle")
                shutil.rmtree(scratch, ignore_errors=True)
                _keep_if_sound(bundle, path, settings)
    except OSError as error:
        raise ModelError(
            f"cannot write to {path.parent}: {error.strerror}; DRAGOMAN_HOME chooses another store"
        ) from None
    finally:
        release_free_memory()
    return open_bundle(path)


def probe(bundle: Bundle, settings: EngineSettings) -> None:
    """Translate a few words. Starting the engine also writes the bundle's graphs."""
    from dragoman.engine.engine import Engine

    logger.info("building and checking %s", bundle.name)
    rejected = f"{bundle.name} was not kept"
    sources = [bundle.source_vocabulary.encode(text) for text in _PROBES]
    with Engine([bundle], settings) as engine:
        handle = engine.handle(bundle, bundle.manifest.directions[0])
        sources = [source[: handle.max_source_tokens] for source in sources]
        options = SearchOptions(
            beam_size=min(bundle.manifest.search.beam_size, handle.max_beam_size)
        )
        try:
            results = handle.decode(sources, options)
        except EngineError as error:
            raise ModelError(f"{rejected}: it failed on a probe sentence ({error})") from None
    if not all(result and math.isfinite(result[0].score) for result in results):
        raise ModelError(f"{rejected}: its scores on a probe sentence are not finite")
    if not any(result[0].finished for result in results):
        raise ModelError(f"{rejected}: its translation of a probe sentence never stops")


def _keep_if_sound(bundle: Bundle, path: Path, settings: EngineSettings) -> None:
    try:
        probe(bundle, settings)
    except DeviceError:
        # No fault of the model's. A server that is restarted again and again must not download it
        # every time.
        probe(bundle, EngineSettings(device="cpu"))
        put_in_place(bundle.path, path)
        raise
    put_in_place(bundle.path, path)


def _installed(path: Path, origin: str) -> Bundle | None:
    try:
        bundle = open_bundle(path)
        if bundle.manifest.origin != origin:
            return None
        bundle.verify_weights()
    except ModelError:
        return None
    return bundle


@contextmanager
def _workspace(path: Path) -> Iterator[Path]:
    """An empty, hidden folder on the file system of `path`, held against other processes."""
    from filelock import FileLock, Timeout

    workspace = path.parent / ".pulling" / path.name
    workspace.parent.mkdir(parents=True, exist_ok=True)
    # The system releases this lock when its process dies, so a killed pull blocks no later one.
    lock = FileLock(workspace.with_name(f"{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logger.info("waiting for another process that is pulling the same model")
        lock.acquire()
    try:
        shutil.rmtree(workspace, ignore_errors=True)  # what a killed pull left behind
        workspace.mkdir()
        yield workspace
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
        lock.release()
