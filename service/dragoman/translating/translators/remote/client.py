"""Calls a server of OpenAI's protocol: a bounded number at a time, and not while it is down."""

import asyncio
import json
import logging
import re
import threading
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from dragoman.errors import EngineError
from dragoman.text.core.requests import Candidate
from dragoman.translating.translators.remote.endpoint import Endpoint

logger = logging.getLogger(__name__)

REST_SECONDS = 5  # for which a server that is down gets no calls
_ATTEMPTS = 3
_FIRST_PAUSE_SECONDS = 0.25  # doubled for each further attempt
_LONGEST_PAUSE_SECONDS = 10  # a server that asks for more counts as down for that long
_LONGEST_REST_SECONDS = 300
_CONNECT_SECONDS = 3
_LARGEST_REPLY_BYTES = 1_000_000
_FAULTS_OF_ONE_SENTENCE = (400, 413, 422)  # such as being too long for the model's context
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class _CallError(Exception):
    """One call failed. The message never quotes the reply, which may quote the user's text."""

    def __init__(
        self, outcome: str, cause: str, *, again: bool, down: bool = True, pause: float = 0
    ) -> None:
        super().__init__(cause)
        self.outcome = outcome
        self.again = again  # another attempt may succeed
        self.down = down  # other sentences would fail too
        self.pause = pause  # seconds that the server asked for


class CompletionClient:
    """Sends completion requests, on an event loop of its own, for callers on any thread."""

    def __init__(self, endpoint: Endpoint, api: str) -> None:
        self.calls: Counter[str] = Counter()  # by outcome
        self.last_failure = ""
        self._endpoint = endpoint
        self._url = endpoint.url + ("/chat/completions" if api == "chat" else "/completions")
        places = endpoint.options.concurrency
        self._places = asyncio.Semaphore(places)
        self._bulk_places = asyncio.Semaphore(places)  # so other work queues behind few calls
        self._paused_until = 0.0  # calls wait
        self._down_until: float | None = None  # calls fail; afterwards one is let through to see
        self._probing = False
        self._http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            # With a transport of its own it uses no proxy, and it follows no redirect: the text
            # goes to the named host alone.
            transport=httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_connections=places)),
        )
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._closing = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="dragoman-remote", daemon=True)
        self._thread.start()

    def complete(self, body: dict[str, Any], *, bulk: bool) -> Future[list[Candidate]]:
        """Get the reply, or an empty list if none can be had. Cancelling drops the connection."""
        with self._closing:
            if self._closed:
                raise EngineError("the remote model has been closed")
            return asyncio.run_coroutine_threadsafe(self._complete(body, bulk), self._loop)

    def close(self) -> None:
        with self._closing:
            if not self._closed:
                self._closed = True
                self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stopping.wait())
            for task in asyncio.all_tasks(self._loop):
                task.cancel()
            runner.run(self._http.aclose())

    async def _complete(self, body: dict[str, Any], bulk: bool) -> list[Candidate]:
        if not self._is_down():
            async with self._bulk_places if bulk else nullcontext(), self._places:
                if not self._is_down():  # it may have gone down while this call waited
                    is_probe = self._probing = self._down_until is not None
                    try:
                        return await self._attempts(body)
                    finally:
                        self._probing = self._probing and not is_probe
        self.calls["skipped"] += 1
        return []

    def _is_down(self) -> bool:
        until = self._down_until
        return until is not None and (self._probing or time.monotonic() < until)

    async def _attempts(self, body: dict[str, Any]) -> list[Candidate]:
        for attempt in range(_ATTEMPTS):
            await asyncio.sleep(max(0, self._paused_until - time.monotonic()))
            try:
                candidate = await self._call(body)
            except _CallError as error:
                self.calls[error.outcome] += 1
                self.last_failure = str(error)
                is_last = attempt == _ATTEMPTS - 1 or self._down_until is not None
                if is_last or not error.again or error.pause > _LONGEST_PAUSE_SECONDS:
                    self._note(error if error.down else None)
                    return []
                self._paused_until = max(self._paused_until, time.monotonic() + error.pause)
                await asyncio.sleep(_FIRST_PAUSE_SECONDS * 2**attempt)
            else:
                self.calls["ok"] += 1
                self._note(None)
                return [candidate]
        return []

    def _note(self, outage: _CallError | None) -> None:
        """Record whether the server is down, and log each change."""
        name = self._endpoint.name
        if outage and self._down_until is None:
            logger.warning("the remote model %s is not available: %s", name, outage)
        elif not outage and self._down_until is not None:
            logger.info("the remote model %s answers again", name)
        rest = min(max(REST_SECONDS, outage.pause), _LONGEST_REST_SECONDS) if outage else 0
        self._down_until = time.monotonic() + rest if outage else None

    async def _call(self, body: dict[str, Any]) -> Candidate:
        seconds, content = self._endpoint.options.timeout, b""
        try:
            async with (
                asyncio.timeout(seconds),
                self._http.stream("POST", self._url, json=body) as response,
            ):
                _check_status(response)
                async for chunk in response.aiter_bytes():
                    if len(content := content + chunk) > _LARGEST_REPLY_BYTES:
                        raise _CallError("malformed", "its reply is too large", again=False)
        except TimeoutError:
            raise _CallError("timeout", f"no reply within {seconds:g} s", again=False) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise _CallError("unreachable", "its server cannot be reached", again=False) from None
        except httpx2.HTTPError:
            raise _CallError("unreachable", "the connection broke", again=True) from None
        return _read_reply(content)


def _check_status(response: httpx2.Response) -> None:
    status = response.status_code
    if status == 200:
        return
    cause = f"its server answered HTTP {status}"
    if status == 429 or status >= 500:
        pause = _seconds(response.headers.get("retry-after", ""))
        outcome = "rate_limited" if status == 429 else "server_error"
        raise _CallError(outcome, cause, again=True, pause=pause)
    hints = {401: "; check the key", 403: "; check the key", 404: "; check the URL and the name"}
    down = status not in _FAULTS_OF_ONE_SENTENCE
    raise _CallError("refused", cause + hints.get(status, ""), again=False, down=down)


def _seconds(retry_after: str) -> float:
    """Read Retry-After, which is a number of seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0


def _read_reply(content: bytes) -> Candidate:
    try:
        choice = json.loads(content)["choices"][0]
        text = choice["message"].get("content") if "message" in choice else choice["text"]
        text = _THOUGHTS.sub("", text or "")
        text.encode()  # JSON can spell a lone surrogate
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cause = "its reply is not in OpenAI's format"
        raise _CallError("malformed", cause, again=False, down=False) from None
    finished = choice.get("finish_reason") not in ("length", "content_filter", "abort")
    if finished and not text.strip():
        raise _CallError("empty", "its reply was empty", again=True, down=False)
    return Candidate(text, 0.0, finished)
