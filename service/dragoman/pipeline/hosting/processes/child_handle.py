"""The first process's end of one translating process."""

import asyncio
import multiprocessing
import socket
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from dragoman.errors import EngineError
from dragoman.pipeline.hosting.model_host import HostReport
from dragoman.pipeline.hosting.processes.channel import Channel
from dragoman.pipeline.hosting.processes.child import run_child
from dragoman.pipeline.hosting.processes.messages import (
    Cancel,
    Finished,
    KeepGlossary,
    Progressed,
    Setup,
    Translate,
)
from dragoman.pipeline.progress import OnProgress
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation

_GLOSSARY_SLOTS = 8

_Call = tuple[asyncio.Future[list[DocumentTranslation]], OnProgress | None]


class ProcessLostError(EngineError):
    def __init__(self) -> None:
        super().__init__("a translating process ended; the server's log may have the cause")


class ChildHandle:
    """Starts the process. `on_exit` is called, on a thread of its own, if it ends once ready."""

    report: HostReport  # the latest, once `ready` is done

    def __init__(self, setup: Setup, on_exit: Callable[["ChildHandle"], None]) -> None:
        self.ready: Future[None] = Future()
        self.has_ended = False
        self.reported_at = 0.0
        self.characters = 0  # that it has been sent, and has not answered
        self._calls: dict[int, _Call] = {}
        self._numbers = count()
        self._glossaries: OrderedDict[int, tuple[int, Glossary]] = OrderedDict()  # by id
        self._channel: Channel | None = None

        context = multiprocessing.get_context("spawn")  # a fork would inherit locks that are held
        self._socket, their_socket = socket.socketpair()
        self._reports, their_reports = context.Pipe(duplex=False)
        with their_socket, their_reports:
            arguments = setup, their_socket, their_reports
            self._process = context.Process(target=run_child, args=arguments)
            self._process.start()
        threading.Thread(target=self._listen, args=[on_exit], daemon=True).start()

    async def translate(
        self,
        model: tuple[Path, int, int],  # folder, revision and direction
        texts: Sequence[str],
        options: TextOptions,
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        if self.has_ended:
            raise ProcessLostError
        if self._channel is None:
            self._channel = Channel(self._socket, self._receive, self._fail_calls)
        slot = None
        if isinstance(options.glossary, Glossary):
            slot = self._slot_of(options.glossary, self._channel)
            options = replace(options, glossary=None)
        call, characters = next(self._numbers), sum(map(len, texts)) + len(texts)
        self._channel.send(Translate(call, *model, texts, options, slot, bool(on_progress)))
        answer = asyncio.get_running_loop().create_future()
        self._calls[call] = answer, on_progress
        self.characters += characters
        try:
            translations: list[DocumentTranslation] = await answer
        finally:
            self.characters -= characters
            if self._calls.pop(call, None):
                self._channel.send(Cancel(call))
        return translations

    def kill(self) -> None:
        """It holds nothing that must be saved."""
        self._process.kill()

    def _slot_of(self, glossary: Glossary, channel: Channel) -> int:
        """Sends a compiled glossary once, so that the process too compiles it once."""
        if id(glossary) not in self._glossaries:
            slot = len(self._glossaries)
            if slot == _GLOSSARY_SLOTS:
                _, (slot, _) = self._glossaries.popitem(last=False)
            self._glossaries[id(glossary)] = slot, glossary  # held, so that its id stays its own
            channel.send(KeepGlossary(slot, dict(glossary)))
        self._glossaries.move_to_end(id(glossary))
        return self._glossaries[id(glossary)][0]

    def _receive(self, message: Progressed | Finished) -> None:
        answer, on_progress = self._calls.get(message.call, (None, None))
        if answer is None or answer.done():
            return
        if isinstance(message, Progressed):
            if on_progress:
                on_progress(message.done, message.total)
            return
        del self._calls[message.call]
        if isinstance(message.outcome, Exception):
            answer.set_exception(message.outcome)
        else:
            answer.set_result(message.outcome)

    def _fail_calls(self) -> None:
        self.has_ended = True
        calls, self._calls = self._calls, {}
        for answer, _ in calls.values():
            if not answer.done():
                answer.set_exception(ProcessLostError())

    def _listen(self, on_exit: Callable[["ChildHandle"], None]) -> None:
        failure: Exception = ProcessLostError()
        with self._reports, suppress(EOFError, OSError):
            while isinstance(message := self._reports.recv(), HostReport):
                self.report, self.reported_at = message, time.monotonic()
                if not self.ready.done():
                    self.ready.set_result(None)
            failure = message
        self.has_ended = True
        self._process.join()
        if self.ready.done():
            on_exit(self)
        else:
            self.ready.set_exception(failure)
