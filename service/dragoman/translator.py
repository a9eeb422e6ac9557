"""The public Python API: a `TranslationService` with an event loop of its own."""

import asyncio
import atexit
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Self, TypedDict, Unpack, overload

from dragoman.common.validation import check_value
from dragoman.engine.settings import CacheSize, DeviceChoice, EngineSettings, PrecisionChoice
from dragoman.errors import EngineError, InputError
from dragoman.pipeline.sentence_cache import DEFAULT_CACHE_SIZE
from dragoman.pipeline.service import Translation, TranslationService
from dragoman.pulling import choose_bundles
from dragoman.text.options import TextOptions

Ref = str | os.PathLike[str]
# Not Sequence[str], which a single string would match too.
Texts = list[str] | tuple[str, ...]


class _Options(TypedDict, total=False):
    format: str
    beam_size: int | None
    length_penalty: float | None
    alternatives: int
    split_sentences: bool
    glossary: Mapping[str, str] | None
    translate_hashtags: bool
    details: bool
    model: str | None


class Translator:
    """Loads models and translates with them.

    One instance may be shared by any number of threads and tasks, whose sentences are then decoded
    in the same batches.

    Args:
        model: One or more of: a bundle, a Hugging Face folder, a name in the store, a hub id.
        pairs: Pairs such as "en-de" to load the default models for. With neither `model` nor
            `pairs`, every model in the store is loaded; an empty store gets en-de and en-fr.
        device: "auto", "cpu" or "cuda".
        precision: "auto", "int8", "float32" or "float16".
        threads: CPU threads for decoding; by default, one for each core.
        cache_size: How many sentences to remember; 0 turns the cache off.
    """

    def __init__(
        self,
        model: Ref | Sequence[Ref] | None = None,
        *,
        pairs: str | Sequence[str] | None = None,
        device: DeviceChoice = "auto",
        precision: PrecisionChoice = "auto",
        threads: int | None = None,
        cache_size: int = DEFAULT_CACHE_SIZE,
    ) -> None:
        check_value("cache_size", cache_size, CacheSize)
        settings = EngineSettings(device=device, precision=precision, threads=threads)
        pairs = pairs.split(",") if isinstance(pairs, str) else pairs
        bundles = choose_bundles(_names("model", model), _names("pairs", pairs), settings)
        self._service_thread = _ServiceThread(TranslationService(bundles, settings, cache_size))
        weakref.finalize(self, self._service_thread.stop)

    @overload
    def translate(
        self, text: str, *, source: str, target: str, **options: Unpack[_Options]
    ) -> Translation: ...
    @overload
    def translate(
        self, text: Texts, *, source: str, target: str, **options: Unpack[_Options]
    ) -> list[Translation]: ...
    def translate(
        self, text: str | Texts, *, source: str, target: str, **options: Unpack[_Options]
    ) -> Translation | list[Translation]:
        """Translate a string, or each string of a list. `source` may be "auto".

        The options are those of the HTTP API: `format`, `beam_size`, `length_penalty`,
        `alternatives`, `split_sentences`, `glossary`, `translate_hashtags`, `details` and `model`.
        """
        future = self._submit(text, source, target, dict(options))
        try:
            translations = future.result()
        finally:
            future.cancel()  # after Ctrl-C, so that decoding stops too
        return translations[0] if isinstance(text, str) else translations

    @overload
    async def translate_async(
        self, text: str, *, source: str, target: str, **options: Unpack[_Options]
    ) -> Translation: ...
    @overload
    async def translate_async(
        self, text: Texts, *, source: str, target: str, **options: Unpack[_Options]
    ) -> list[Translation]: ...
    async def translate_async(
        self, text: str | Texts, *, source: str, target: str, **options: Unpack[_Options]
    ) -> Translation | list[Translation]:
        """As `translate`, without blocking the event loop. Cancelling it stops the decoding."""
        translations = await asyncio.wrap_future(self._submit(text, source, target, dict(options)))
        return translations[0] if isinstance(text, str) else translations

    def close(self) -> None:
        """Stop the workers. Calls in progress, and later ones, raise `DragomanError`."""
        self._service_thread.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(
        self, text: str | Texts, source: str, target: str, options: dict[str, Any]
    ) -> Future[list[Translation]]:
        if not isinstance(text, str | list | tuple):
            raise InputError(f"text must be a string or a list of them, not {type(text).__name__}")
        if not (isinstance(source, str) and isinstance(target, str)):
            raise InputError('source and target must be language codes, such as "en"')
        known = _Options.__annotations__
        if unknown := sorted(options.keys() - known.keys()):
            raise InputError(f"unknown option {unknown[0]!r}; the options are {', '.join(known)}")
        model = options.pop("model", None)
        if not isinstance(model, str | None):
            raise InputError("model must be the name of a loaded model")
        texts = [text] if isinstance(text, str) else list(text)
        return self._service_thread.submit(texts, source, target, model, TextOptions(**options))


class _ServiceThread:
    """Runs a service on its own thread, so that callers may be in any event loop or in none."""

    def __init__(self, service: TranslationService) -> None:
        self._service = service
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._stopped = False
        self._lock = threading.Lock()  # nothing may be handed to a loop that has been told to stop
        self._thread = threading.Thread(target=self._run, name="dragoman-translator", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def submit(
        self, texts: list[str], source: str, target: str, model: str | None, options: TextOptions
    ) -> Future[list[Translation]]:
        with self._lock:
            if self._stopped:
                raise EngineError("this Translator has been closed")
            work = self._service.translate(
                texts, source=source, target=target, model=model, options=options
            )
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def stop(self) -> None:
        """Tells the loop to end. It doesn't wait, as the garbage collector may call it anywhere."""
        with self._lock:
            if not self._stopped:
                self._stopped = True
                self._loop.call_soon_threadsafe(self._stopping.set)

    def close(self) -> None:
        self.stop()
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())
        del self._service  # so that a closed Translator holds no weights
        atexit.unregister(self.close)

    async def _serve(self) -> None:
        await self._stopping.wait()
        self._service.close()
        # The closed engine fails the calls in progress. Let each pass that on to its caller.
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*calls, return_exceptions=True)


def _names(argument: str, value: object) -> list[str]:
    if value is None:
        return []
    values: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str | os.PathLike) for each in values):
        raise InputError(f"{argument} must be a string or a list of them")
    return [os.fspath(each) for each in values]
