"""Mixed traffic for sizing a server. Exits with 1 if an objective is missed.

locust -f loadtest/locustfile.py --headless --users 20 --run-time 2m
locust -f loadtest/locustfile.py --headless --users 20 --run-time 2m --spike 10
locust -f loadtest/locustfile.py --headless --users 50 --run-time 2m Typist
"""

import random
from pathlib import Path

import gevent
from locust import between, events, task
from locust.argument_parser import LocustArgumentParser
from locust.env import Environment
from locust.runners import Runner, WorkerRunner
from texts import Texts
from user import REFUSED, TranslationUser


class PoliteUser(TranslationUser):
    """Waits for as long as a refusal asks."""

    abstract = True
    host = "http://127.0.0.1:8000"

    def ask(self, name: str, q: str | list[str]) -> None:
        _, retry_after = self.translate(name, q)
        gevent.sleep(retry_after)


class Typist(PoliteUser):
    """Someone at a web page or in a chat."""

    weight = 16
    wait_time = between(1, 5)

    @task
    def sentence(self) -> None:
        self.ask("sentence", self.texts.sentence())


class ListSender(PoliteUser):
    """A localisation tool that sends a page of strings."""

    weight = 3
    wait_time = between(5, 20)

    @task
    def strings(self) -> None:
        self.ask("list", self.texts.sentences(5, 20))


class DocumentSender(PoliteUser):
    weight = 1
    wait_time = between(10, 30)

    @task
    def document(self) -> None:
        self.ask("document", self.texts.document(random.randint(3_000, 15_000)))


@events.init_command_line_parser.add_listener  # type: ignore[untyped-decorator]
def add_options(parser: LocustArgumentParser) -> None:
    parser.add_argument("--source", default="en")
    parser.add_argument("--target", default="de")
    parser.add_argument("--text", default="", help="a file of sentences, one a line")
    parser.add_argument("--api-key", default="", env_var="LOCUST_API_KEY", is_secret=True)
    parser.add_argument("--max-p95", type=float, default=2.0, help="seconds, for one sentence")
    parser.add_argument("--max-refused", type=float, default=0.01, help="share that may get 429")
    parser.add_argument(
        "--spike", type=int, default=1, help="multiply the users for the middle third of the run"
    )


@events.init.add_listener  # type: ignore[untyped-decorator]
def refresh_clock(**_: object) -> None:
    """gevent's clock stands still during imports, which would count towards the run time."""
    gevent.get_hub().loop.update_now()


@events.test_start.add_listener  # type: ignore[untyped-decorator]
def start(environment: Environment, **_: object) -> None:
    options = environment.parsed_options
    if options is None:  # used as a library, by scenarios.py
        return
    TranslationUser.texts = Texts.from_file(Path(options.text) if options.text else None)
    TranslationUser.fields = {
        "source": options.source,
        "target": options.target,
        "api_key": options.api_key,
    }
    if options.spike > 1 and not isinstance(environment.runner, WorkerRunner):
        gevent.spawn(_spike, environment.runner, options.spike, (options.run_time or 180) / 3)


def _spike(runner: Runner, factor: int, seconds: float) -> None:
    gevent.sleep(seconds)
    users = runner.target_user_count
    runner.start(users * factor, spawn_rate=users * factor)
    gevent.sleep(seconds)
    runner.start(users, spawn_rate=users * factor)


@events.quitting.add_listener  # type: ignore[untyped-decorator]
def judge(environment: Environment, **_: object) -> None:
    stats, options = environment.stats, environment.parsed_options
    if options is None or isinstance(environment.runner, WorkerRunner):
        return
    refused = sum(each.num_requests for each in stats.entries.values() if REFUSED in each.name)
    share = refused / max(1, stats.total.num_requests)
    answered = stats.total.num_requests - stats.total.num_failures - refused
    p95 = (stats.get("sentence", "POST").get_response_time_percentile(0.95) or 0) / 1000
    objectives = {
        f"requests translated: {answered}, at least 1": answered > 0,
        f"wrong or failed replies: {stats.total.num_failures}, none": not stats.total.num_failures,
        f"refused: {share:.1%}, at most {options.max_refused:.1%}": share <= options.max_refused,
        f"p95 of a sentence: {p95:.2f} s, at most {options.max_p95:g} s": p95 <= options.max_p95,
    }
    for objective, met in objectives.items():
        print(f"{'met   ' if met else 'MISSED'} {objective}")
    environment.process_exit_code = 0 if all(objectives.values()) else 1
