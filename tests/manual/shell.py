"""Runs a script in a real bash, which hands each program that it would start to Python."""

import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

_MOST_COMMANDS = 200  # ends a loop that would poll for ever

# With an empty PATH, bash calls this function for every program. Input is read before the call is
# announced, so the commands of a pipeline arrive one at a time, in order.
_PRELUDE = r"""
set -e -o pipefail
PATH=/nonexistent
command_not_found_handle() {
    local call=$CALLS/$BASHPID-$RANDOM status
    command -p mkdir "$call"
    command -p mkfifo "$call/status"
    command -p cat > "$call/input"
    command -p env -0 > "$call/variables"
    printf '%s\0' "$PWD" "$@" > "$call/words"
    echo "$call" >&"$ANNOUNCE"
    read -r status < "$call/status"
    command -p cat "$call/output"
    return "$status"
}
"""


@dataclass(frozen=True)
class Command:
    words: list[str]  # as bash expanded them
    variables: dict[str, str]  # those that the script has set
    folder: Path
    input: bytes


def run_script(script, perform):
    """Return the script's output. `perform` takes a `Command`, and gives its status and output."""
    # bash doesn't look a name with a slash up in PATH, but a function may have such a name.
    paths = re.findall(r"^\s*([\w.-]*/[\w./-]+)", script, re.MULTILINE)
    functions = "".join(f'{path}() {{ command_not_found_handle {path} "$@"; }}\n' for path in paths)
    reader, writer = os.pipe()
    with TemporaryDirectory() as calls, os.fdopen(reader) as announced:
        output = Path(calls, "output")
        with output.open("wb") as stdout:
            bash = subprocess.Popen(
                ["bash", "-c", f"CALLS={calls} ANNOUNCE={writer}\n{_PRELUDE}{functions}{script}"],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                pass_fds=[writer],
                start_new_session=True,
            )
        os.close(writer)
        try:
            for count, line in enumerate(announced):
                assert count < _MOST_COMMANDS, "the example does not end"
                _answer(Path(line.rstrip()), perform)
        except BaseException:
            os.killpg(bash.pid, signal.SIGKILL)
            raise
        finally:
            bash.wait()
        assert bash.returncode == 0, f"the example ended with status {bash.returncode}"
        return output.read_text(encoding="utf-8")


def _answer(call, perform):
    folder, *words = (call / "words").read_text(encoding="utf-8").split("\0")[:-1]
    pairs = (each.split("=", 1) for each in (call / "variables").read_text().split("\0")[:-1])
    variables = {name: value for name, value in pairs if name not in os.environ}
    status, output = perform(Command(words, variables, Path(folder), (call / "input").read_bytes()))
    (call / "output").write_bytes(output)
    (call / "status").write_text(f"{status}\n")
