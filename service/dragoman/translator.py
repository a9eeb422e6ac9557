"""The public Python API."""

import asyncio
import os
import weakref
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack, overload

from pydantic import PositiveInt

from dragoman.common.validation import check_value
from dragoman.engine.settings import CacheSize, DeviceChoice, EngineSettings, PrecisionChoice
from dragoman.errors import InputError
from dragoman.formats.reading_budget import DEFAULT_MAX_CHARACTERS
from dragoman.formats.source_file import FileLimits
from dragoman.text.options import Formality, TextOptions
from dragoman.translating.cache import DEFAULT_CACHE_SIZE
from dragoman.translating.files.catalogue_files import holds_all_languages, needs_a_state
from dragoman.translating.files.exclusions import Exclusions
from dragoman.translating.files.file_translation import FileTranslation, translate_path
from dragoman.translating.memory.file_memory import FileMemories
from dragoman.translating.opening import open_service
from dragoman.translating.reports import Translation
from dragoman.translating.service import TranslationService
from dragoman.translating.service_thread import ServiceThread

T = TypeVar("T")
Ref = str | os.PathLike[str]
# Not Sequence[str], which a single string would match too.
Texts = list[str] | tuple[str, ...]


class _FileOptions(TypedDict, total=False):
    beam_size: int | None
    length_penalty: float | None
    glossary: Mapping[str, str] | None
    memory: Ref | Sequence[Ref] | None
    translate_hashtags: bool
    guesses: bool
    quality: bool
    formality: Formality
    context: str
    custom_instructions: Sequence[str]
    model: str | None


class _Options(_FileOptions, total=False):
    format: str
    alternatives: int
    split_sentences: bool
    details: bool


class Translator:
    """Loads models and translates with them.

    One instance may be shared by any number of threads and tasks, whose sentences are then decoded
    in the same batches.

    Args:
        model: One or more of: a bundle, a Hugging Face folder, a name in the store, a hub id,
            or a large model as "openai:URL#NAME".
        pairs: Pairs such as "en-de" to load the default models for; "all" pulls any pair at its
            first use. With neither `model` nor `pairs`, the models in the store are served.
        device: "auto", "cpu" or "cuda".
        precision: "auto", "int8", "float32" or "float16".
        threads: CPU threads for decoding; by default, one for each core.
        cache_size: How many sentences to remember; 0 turns the cache off.
        escalate_to: A second model, which gets the sentences that score below `escalate_below`.
        escalate_below: A quality score from 0 to 1; by default, that of a `low_quality` warning.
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
        escalate_to: Ref | None = None,
        escalate_below: float | None = None,
    ) -> None:
        if not isinstance(escalate_to, str | os.PathLike | None):
            raise InputError("escalate_to must be the name of one model")
        check_value("cache_size", cache_size, CacheSize)
        settings = EngineSettings(device=device, precision=precision, threads=threads)
        pairs = pairs.split(",") if isinstance(pairs, str) else pairs
        service = open_service(
            _names("model", model),
            _names("pairs", pairs),
            settings,
            cache_size,
            escalate_to=os.fspath(escalate_to or ""),
            escalate_below=escalate_below,
        )
        self._service_thread = ServiceThread(service)
        self._memories = FileMemories()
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
        `alternatives`, `split_sentences`, `glossary`, `translate_hashtags`, `guesses`, `details`,
        `quality`, `formality`, `context`, `custom_instructions` and `model`.
        `memory` is a TMX, PO or XLIFF file of approved translations, or a list. In that,
        a file or folder of any other kind is followed by its translation.
        """
        translations = _wait_for(self._submit(text, source, target, dict(options)))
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

    def translate_file(
        self,
        path: Ref,
        output: Ref,
        *,
        source: str,
        target: str,
        format: str | None = None,
        encoding: str | None = None,
        merge: bool = True,
        exclude_keys: Sequence[str] = (),
        exclude_columns: Sequence[str] = (),
        max_file_characters: int = DEFAULT_MAX_CHARACTERS,
        on_progress: Callable[[int, int], None] | None = None,
        **options: Unpack[_FileOptions],
    ) -> FileTranslation:
        """Translate the file at `path`, and write `output` whole or not at all.

        A catalogue that is there already gains what it lacks and follows changed sources, unless
        `merge` is false. For that, `.dragoman.json` is kept beside it. Any other file that would
        change is kept as a copy.

        Without a `format`, the file's name decides. `on_progress` is called on another thread with
        the characters done and in all. The other options are those of `translate`.
        """
        if not (isinstance(path, str | os.PathLike) and isinstance(output, str | os.PathLike)):
            raise InputError("path and output must be the names of files")
        check_value("format", format, str | None)
        check_value("encoding", encoding, str | None)
        check_value("merge", merge, bool)
        check_value("exclude_keys", exclude_keys, Sequence[str])
        check_value("exclude_columns", exclude_columns, Sequence[str])
        check_value("max_file_characters", max_file_characters, PositiveInt)
        path, output = Path(path), Path(output)
        how = self._arguments(source, target, dict(options), _FileOptions)
        reading: dict[str, Any] = {
            "source": source,
            "format": format,
            "encoding": encoding,
            "limits": FileLimits(characters=max_file_characters),
            "exclusions": Exclusions(exclude_keys, exclude_columns),
        }
        is_shared = holds_all_languages(path, format, source, [target], encoding, reading["limits"])
        if needs_a_state(path, output, format, is_shared=is_shared):
            from dragoman.catalogue_update import update_catalogue
            from dragoman.projects.outputs import Output
            from dragoman.projects.settings import ProjectSettings

            settings = ProjectSettings(
                force=True, anew=not merge, scores=how["options"].quality, **reading
            )
            return update_catalogue(
                self._run, Output(path, output, target), settings, on_progress, **how
            )
        work = partial(translate_path, path=path, output=output, target=target, merge=merge)
        return self._run(partial(work, on_progress=on_progress, **reading, **how))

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
        texts = [text] if isinstance(text, str) else list(text)
        how = self._arguments(source, target, options, _Options)
        return self._service_thread.submit(
            lambda service: service.translate(texts, source=source, target=target, **how)
        )

    def _run(self, work: Callable[[TranslationService], Coroutine[Any, Any, T]]) -> T:
        return _wait_for(self._service_thread.submit(work))

    def _arguments(
        self, source: str, target: str, options: dict[str, Any], kind: type
    ) -> dict[str, Any]:
        """Checks a call's options, and sorts them into the arguments that the service takes."""
        if not (isinstance(source, str) and isinstance(target, str)):
            raise InputError('source and target must be language codes, such as "en"')
        known = kind.__annotations__
        if unknown := sorted(options.keys() - known.keys()):
            raise InputError(f"unknown option {unknown[0]!r}; the options are {', '.join(known)}")
        model = options.pop("model", None)
        if not isinstance(model, str | None):
            raise InputError("model must be the name of a loaded model")
        memories = _names("memory", options.pop("memory", None))
        return {
            "model": model,
            "memory": self._memories.get(memories, source, target) if memories else None,
            "options": TextOptions(**options),
        }


def _wait_for(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C, so that decoding stops too


def _names(argument: str, value: object) -> list[str]:
    if value is None:
        return []
    values: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str | os.PathLike) for each in values):
        raise InputError(f"{argument} must be a string or a list of them")
    return [os.fspath(each) for each in values]
