"""Runs one part of the report in a process of its own, and reads a part's shared arguments."""

import argparse
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LAST_LINES = 25  # of a failed part's errors
_LAST_WORDS_SECONDS = 3

interrupted = threading.Event()  # set it to end the running parts


@dataclass(frozen=True)
class Part:
    title: str
    command: Sequence[str]  # prints its results as Markdown, as soon as it has them
    verbatim: bool = False  # it prints plain text instead


@dataclass(frozen=True)
class PartResult:
    title: str
    verdict: str
    seconds: float
    text: str

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"


def run_part(part: Part, folder: Path, variables: Mapping[str, str], deadline: float) -> PartResult:
    """Keeps what the part has printed, however it ends. `deadline` is by `time.monotonic`."""
    started = time.monotonic()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            part.command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            verdict = _wait(process, deadline)
            if (
                process.poll() is None
            ):  # pytest then lists its failures, and Python says where it was
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGINT)
                    process.wait(_LAST_WORDS_SECONDS)
        finally:
            with suppress(ProcessLookupError):  # its servers too, which would hold on to the GPU
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        errors.seek(0)
        text, log = (file.read().decode(errors="replace").strip() for file in (output, errors))
    text = _fenced(text) if part.verbatim else text
    if verdict != "passed":
        last_lines = "\n".join(log.split("\n")[-_LAST_LINES:])
        text += f"\n\n**This part {verdict}.**\n\n{_fenced(last_lines)}"
    result = PartResult(part.title, verdict, time.monotonic() - started, text.strip())
    print(f"\n## {result.title}: {verdict}, {result.seconds:.0f} s\n{result.text}", flush=True)
    return result


def _wait(process: subprocess.Popen[bytes], deadline: float) -> str:
    while (code := process.poll()) is None:
        if time.monotonic() > deadline:
            return "ran out of time"
        if interrupted.wait(0.1):
            return "was interrupted"
    return f"failed with exit code {code}" if code else "passed"


def part_parser() -> argparse.ArgumentParser:
    """A parser of the arguments that every part is given."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", choices=["cuda", "cpu"], required=True)
    parser.add_argument("--work", type=Path, required=True, help="where parts leave their files")
    parser.add_argument("--kit", type=Path, required=True)
    return parser


def _fenced(text: str) -> str:
    return f"````\n{text}\n````" if text else ""
