"""Start a server on loopback, put it under load with Locust, and compare it with a target.

    python loadtest/scenarios.py overload --seconds 300 --model google-t5/t5-small

Options that are not listed here go to `dragoman serve`. Exits with 1 if a target is missed.
"""

import locust  # noqa: F401 - first, since it patches the standard library for gevent

# isort: split

import argparse
import logging
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).resolve().parents[1]))  # the checkout, for `benchmarks`

import targets
from texts import Texts
from user import TranslationUser

from benchmarks.server_process import ServerProcess, launch_server
from dragoman.errors import DragomanError
from dragoman.server.http.connections import allow_many_connections

# Each with its default duration in seconds.
TARGETS = {
    "overload": (targets.overload, 300),
    "document": (targets.document, 240),
    "soak": (targets.soak, 1200),
    "sigterm": (targets.sigterm, 20),
}
# These run locustfile.py, with these options.
MIXES = {
    "mixed": [],
    # During a spike the server is meant to be slow or to refuse, but never to fail.
    "spike": ["--spike", "10", "--max-p95", "60", "--max-refused", "0.5"],
}
MIX_SECONDS = 120


def main() -> int:
    options, serve_options = _read_arguments()
    logging.getLogger().setLevel(logging.ERROR)
    options.reports.mkdir(parents=True, exist_ok=True)
    scenario: Callable[[ServerProcess, int], targets.Findings]
    if options.scenario in MIXES:
        scenario, seconds = partial(_run_mix, options), MIX_SECONDS
    else:
        scenario, seconds = TARGETS[options.scenario]
    # The soak keeps the cache, whose growth is part of what it looks for.
    cache = [] if options.scenario == "soak" else ["--cache-size", "0"]
    log = options.reports / f"{options.scenario}-server.log"
    with TemporaryDirectory() as folder:
        own_database = {"DRAGOMAN_DATABASE_URL": f"sqlite:///{folder}/dragoman.db"}
        with launch_server([*cache, *serve_options], log, own_database) as server:
            findings = list(scenario(server, options.seconds or seconds))
    report = "".join(f"{'met   ' if met else 'MISSED'} {finding}\n" for finding, met in findings)
    (options.reports / f"{options.scenario}.txt").write_text(report)
    print(report, end="")
    return 0 if all(met for _, met in findings) else 1


def _read_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("scenario", choices=[*MIXES, *TARGETS])
    parser.add_argument("--seconds", type=int, help="by default, the length that the target names")
    parser.add_argument("--users", type=int, default=20, help="for mixed and spike")
    parser.add_argument("--text", type=Path, help="English sentences, one a line; else invented")
    parser.add_argument("--target", default="de", help="the language to translate English into")
    parser.add_argument("--reports", type=Path, default=Path("reports"), help="a folder")
    options, serve_options = parser.parse_known_args()
    TranslationUser.fields = TranslationUser.fields | {"target": options.target}
    try:
        TranslationUser.texts = Texts.from_file(options.text, seed=0)
    except (OSError, ValueError) as error:
        parser.error(f"cannot use --text: {error}")
    return options, serve_options


def _run_mix(options: argparse.Namespace, server: ServerProcess, seconds: int) -> targets.Findings:
    report = options.reports / f"{options.scenario}.html"
    command = [
        *(sys.executable, "-m", "locust", "--headless", "--only-summary", "--loglevel", "ERROR"),
        *("--locustfile", str(Path(__file__).with_name("locustfile.py"))),
        *("--host", server.url, "--target", options.target),
        *("--users", str(options.users), "--spawn-rate", "5", "--run-time", str(seconds)),
        *("--html", str(report), "--text", str(options.text or ""), *MIXES[options.scenario]),
    ]
    yield f"Locust's objectives; its report is {report}", subprocess.call(command) == 0


if __name__ == "__main__":
    allow_many_connections()
    try:
        sys.exit(main())
    except DragomanError as error:
        sys.exit(f"error: {error}")
