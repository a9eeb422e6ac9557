"""A running server in place of local models, for `dragoman translate --server`."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import httpx2

from dragoman.common.languages import AUTO, normalise_code
from dragoman.common.pairs import Pair
from dragoman.common.tasks import all_or_none
from dragoman.errors import DragomanError, InputError
from dragoman.formats.document import Unit
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning
from dragoman.translating.as_strings import translate_as_strings
from dragoman.translating.memory.applying import translate_with_memory
from dragoman.translating.memory.entries import Memory
from dragoman.translating.progress import OnProgress
from dragoman.translating.reports import Translation
from dragoman.translating.results import DocumentTranslation, UnitTranslation
from dragoman.translating.split_document import Source

_REQUESTS_AT_ONCE = 4
_REQUEST_CHARACTERS = 10_000  # far less than a slow model translates within a server's deadline
_MOST_BYTES_A_CHARACTER = 6  # in JSON
_TIMEOUT = httpx2.Timeout(600, connect=10)
_LONGEST_PAUSE = 60  # seconds; a server that asks for more has refused, as over a quota
_LONGEST_WAIT = 600  # seconds of pauses for one request
_OPTIONS = (
    "format",
    "beam_size",
    "length_penalty",
    "split_sentences",
    "translate_hashtags",
    "guesses",
    "bulk",
    "quality",
    "formality",
    "context",
)


class ServerClient:
    """Translates over HTTP, within the server's limits, and waits when it is busy."""

    def __init__(self, url: str, key: str | None, model: str | None) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError("--server must be an address, such as http://localhost:8000")
        if key and not (key.isascii() and key.isprintable()):
            raise InputError("the key must be printable ASCII")
        self._url = url.rstrip("/")
        self._model = model
        self.memory: str | None = None  # a stored one's name
        self.glossary_ids: dict[str, str] = {}  # by target
        self._turns = asyncio.Semaphore(_REQUESTS_AT_ONCE)
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        # A client for each call, since none may outlive its event loop. They share certificates.
        self._connect = partial(
            httpx2.AsyncClient,
            headers=headers,
            timeout=_TIMEOUT,
            verify=httpx2.create_ssl_context(),
        )
        try:
            limits = asyncio.run(self._request("GET", "/info"))["limits"]
            self._most_items = int(limits["max_items"])
            self._most_characters = min(
                _REQUEST_CHARACTERS,
                int(limits["max_characters"]),
                int(limits["max_body_bytes"]) // _MOST_BYTES_A_CHARACTER,
            )
            languages = asyncio.run(self._request("GET", "/languages"))
            self._targets = {each["code"]: each["targets"] for each in languages}
        except (InputError, KeyError, TypeError):
            raise DragomanError("--server does not answer as Dragoman does") from None

    def sources(self, target: str) -> set[str]:
        return {code for code, each in self._targets.items() if normalise_code(target) in each}

    def memories(self) -> dict[str, set[Pair]]:
        """List the key's stored memories by name, each with its languages."""
        return {
            each["name"]: {(pair["source"], pair["target"]) for pair in each["pairs"]}
            for each in asyncio.run(self._request("GET", "/memories"))
        }

    def glossaries(self) -> list[tuple[str, str, list[Pair]]]:
        """List the key's stored glossaries, each with its id, name and languages."""
        return [
            (
                each["glossary_id"],
                each["name"],
                [(pair["source_lang"], pair["target_lang"]) for pair in each["dictionaries"]],
            )
            for each in asyncio.run(self._request("GET", "/v3/glossaries"))["glossaries"]
        ]

    async def translate(
        self,
        texts: Sequence[str],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        memory: Memory | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[Translation]:
        """Translate texts on the server. Only their text and warnings are filled in."""
        if memory and normalise_code(source) == AUTO:
            raise InputError("with --server and --lines, a memory needs a language for --from")
        results = await self._translate(texts, source, target, model, options, memory, on_progress)
        return [
            Translation(text=each.text, source=source, target=target, warnings=each.warnings)
            for each in results
        ]

    async def translate_units(
        self,
        units: Sequence[Unit],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        memory: Memory | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[UnitTranslation]:
        results = await self._translate(units, source, target, model, options, memory, on_progress)
        return [UnitTranslation(each.contents[0], each.warnings) for each in results]

    async def _translate(
        self,
        texts: Sequence[Source],
        source: str,
        target: str,
        model: str | None,
        options: TextOptions,
        memory: Memory | None,
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        """Apply the memory of files here, and send only the rest."""
        fields = {"source": source, "target": target, "model": model or self._model}
        fields |= {"memory": self.memory, "glossary_id": self.glossary_ids.get(target)}
        send = partial(self._send_all, fields=fields, on_progress=on_progress)
        translate = partial(translate_as_strings, options=options, send=send)
        if memory:
            return await translate_with_memory(memory, texts, (source, target), options, translate)
        return await translate(texts)

    async def _send_all(
        self,
        texts: Sequence[str],
        options: TextOptions,
        *,
        fields: dict[str, Any],
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        fields = fields | {name: getattr(options, name) for name in _OPTIONS}
        fields["glossary"] = dict(options.glossary) if options.glossary else None
        fields = {name: value for name, value in fields.items() if value is not None}
        done = 0

        async def send(batch: list[str]) -> list[DocumentTranslation]:
            nonlocal done
            async with self._turns:
                reply = await self._request("POST", "/translate", {"q": batch, **fields})
            done += len(batch)
            if on_progress:
                on_progress(done, len(texts))
            warnings: list[list[TextWarning]] = [[] for _ in batch]
            for each in reply["warnings"]:
                warning = TextWarning(each["code"], each["message"], quality=each.get("quality"))
                warnings[each["item"]].append(warning)
            return [
                DocumentTranslation(text, warnings=tuple(own))
                for text, own in zip(reply["translatedText"], warnings, strict=True)
            ]

        replies = await all_or_none(send(batch) for batch in self._batches(texts))
        return [result for reply in replies for result in reply]

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in texts:
            if batch and (
                len(batch) == self._most_items or size + len(text) > self._most_characters
            ):
                yield batch
                batch, size = [], 0
            batch.append(text)
            size += len(text)
        if batch:
            yield batch

    async def _request(self, method: str, path: str, body: object = None) -> Any:
        waited = 0
        async with self._connect() as client:
            while True:
                try:
                    reply = await client.request(method, self._url + path, json=body)
                except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                    reason = str(error) or type(error).__name__
                    raise DragomanError(f"cannot reach the server: {reason}") from None
                pause = _pause_asked_for(reply)
                if not pause or waited > _LONGEST_WAIT:
                    return _content(reply)
                await asyncio.sleep(pause)
                waited += pause


def _pause_asked_for(reply: httpx2.Response) -> int:
    seconds = reply.headers.get("retry-after", "")
    if reply.status_code in (429, 503) and seconds.isdecimal() and int(seconds) <= _LONGEST_PAUSE:
        return max(int(seconds), 1)
    return 0


def _content(reply: httpx2.Response) -> Any:
    try:
        content = reply.json()
    except ValueError:
        raise DragomanError(f"--server answered {reply.status_code}, and not in JSON") from None
    if reply.is_success:
        return content
    reason = content.get("error", content.get("message")) if isinstance(content, dict) else None
    message = f"the server refused: {reason or reply.status_code}"
    # What is wrong with one file need not stop the others.
    raise InputError(message) if reply.status_code == 413 else DragomanError(message)
