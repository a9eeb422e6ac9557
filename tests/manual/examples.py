"""Runs a page's examples in order, in the current folder, against a server on loopback.

    sh       Runs in bash. `why_not_run` says which commands are only checked.
    python   Runs in one namespace for the whole page.
    json     Must parse. Right after a shell example, it must be that example's output.
    toml     Must parse.

`localhost:8000` stands for the test's server.
"""

import ast
import asyncio
import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tomllib
from unittest.mock import patch

from dragoman import Translator
from dragoman.cli.main import run
from tests.manual.options import CHECKS
from tests.manual.pages import ROOT
from tests.manual.shell import run_script
from tests.support.server import server_process

ADDRESS = "localhost:8000"

RUN_HERE = {"dragoman", "curl", "jq", "cat", "head", "mkdir", "sleep"}
THIRD_PARTY = {"llama-server", "pg_dump", "sacrebleu", "sqlite3", "tar", "tensorboard"}
TRAINING = {"train", "distil", "table3", "export", "linearise", "parse"}


def why_not_run(command):
    """The reason why a command is only checked, or None if it runs.

    The rest of its example is then only checked too, since it may need the result.
    """
    program, *arguments = command.words
    text = " ".join([*arguments, *command.variables.values()])
    if program not in RUN_HERE:
        return "it installs, measures or needs another program"
    if re.search(rf"://(?!{ADDRESS}\b)", text):
        return "it names another host"
    if program == "dragoman" and "cuda" in arguments:
        return "it needs a GPU"
    if program == "dragoman" and arguments[0] in TRAINING and "--dry-run" not in arguments:
        return "it is part of a training run"
    return None


class Examples:
    def __init__(self, server):
        self._address = server.url.removeprefix("http://")
        self._namespace = {}
        self._reason = None
        self.not_run = []

    def run(self, blocks):
        output, end = None, None
        try:
            for block in blocks:
                print(f"line {block.line}:\n{block.code}")  # shown if it fails
                if block.language == "sh":
                    self._reason = None
                    output = run_script(block.code, self._perform)
                    end = block.line + block.code.count("\n") + 1
                elif block.language == "python":
                    self._run_python(block.code)
                elif block.language == "json":
                    shown = json.loads(block.code)
                    if block.line - 2 == end:
                        assert json.loads(output) == shown
                elif block.language == "toml":
                    tomllib.loads(block.code)
                else:
                    first_word = block.code.split()[0]
                    assert first_word not in {*RUN_HERE, *CHECKS}, "mark a shell example as sh"
        finally:
            for value in self._namespace.values():
                if isinstance(value, Translator):
                    value.close()

    def _run_python(self, code):
        code = code.replace(ADDRESS, self._address)
        compiled = compile(code, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if coroutine := eval(compiled, self._namespace):
            asyncio.run(coroutine)

    def _perform(self, command):
        self._reason = self._reason or why_not_run(command)
        program, *arguments = command.words
        if self._reason:
            self.not_run.append(f"{' '.join(command.words)}: {self._reason}")
            _check(program, arguments)
            return 0, b""
        arguments = [each.replace(ADDRESS, self._address) for each in arguments]
        with contextlib.chdir(command.folder), patch.dict(os.environ, command.variables):
            if program == "dragoman" and arguments[0] == "serve":
                return _serve(command.folder, arguments[1:])
            if program == "dragoman":
                return _run_in_process(arguments, command.input)
            if program == "curl":  # whatever the URL says, it reaches only the test's server
                arguments += ["--connect-to", f"::{self._address}", "--noproxy", "*"]
                arguments += ["--fail-with-body", "--no-progress-meter"]
            done = subprocess.run(
                [program, *arguments], input=command.input, stdout=subprocess.PIPE
            )
        print(done.stdout[:1000].decode(errors="replace"))
        assert b'"unknown_field"' not in done.stdout
        return done.returncode, done.stdout


def _check(program, arguments):
    if program in CHECKS:
        CHECKS[program](arguments)
    else:
        is_known = program in RUN_HERE | THIRD_PARTY or (ROOT / program).is_file()
        assert is_known, f"{program} is misspelt, or belongs in RUN_HERE or THIRD_PARTY"


def _serve(folder, options):
    with server_process(folder, *options) as server:
        assert server.client.get("/languages").json()
    return 0, b""


def _run_in_process(arguments, stdin):
    output = io.BytesIO()
    stdout = io.TextIOWrapper(output, "utf-8", write_through=True)
    with patch.multiple(sys, stdin=io.TextIOWrapper(io.BytesIO(stdin), "utf-8"), stdout=stdout):
        status = run(arguments)
    print(output.getvalue()[:1000].decode(errors="replace"))
    return status, output.getvalue()
