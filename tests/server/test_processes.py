"""`dragoman serve --processes 2`: limits, counts and health hold for the whole."""

import json
import os
import signal
import socket
import threading
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import httpx
import psutil
import pytest

from dragoman.cli.main import run
from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.errors import InputError
from dragoman.server import starting
from dragoman.server.settings import ServerSettings
from tests.support.large_model import ScriptedLargeModel
from tests.support.server import free_port, server_process, wait_until


@pytest.fixture(scope="module")
def large():
    """A remote model, which holds its answers back while its gate is shut."""
    model = ScriptedLargeModel()
    model.gate = threading.Event()
    model.answer = lambda _: model.gate.wait(120) and "Bonjour."
    yield model
    model.gate.set()
    model.stop()


@pytest.fixture(autouse=True)
def _open_the_gate(large):
    large.gate.set()


@pytest.fixture(scope="module")
def server(parrot, large, tmp_path_factory):
    folder, metrics_port = tmp_path_factory.mktemp("processes"), free_port()
    with closing(Database(locate(f"sqlite:///{folder}/dragoman.db"))) as database:
        keys = {
            "any": database.keys.add("any"),
            "counted": database.keys.add("counted"),
            "quota": database.keys.add("quota", quota=10),
            "slow": database.keys.add("slow", rate_limit=3),
        }
    options = ["--model", str(parrot.path), "--model", large.ref("languages=en+fr")]
    options += ["--processes", "2", "--threads", "2", "--cache-size", "0", "--device", "cpu"]
    options += ["--queue-characters", "8000", "--metrics-port", str(metrics_port)]
    with server_process(folder, *options) as started:
        started.metrics_url, started.keys = f"http://127.0.0.1:{metrics_port}/metrics", keys
        yield started


def members(server):
    return psutil.Process(server.process.pid).children()


def holder(server, connection):
    """The process that has accepted a connection."""
    port = connection.sock.getsockname()[1]
    for member in members(server):
        if any(each.raddr and each.raddr.port == port for each in member.net_connections()):
            return member
    raise AssertionError("no process holds it")


@contextmanager
def one_connection_to_each(server):
    with ExitStack() as stack:
        by_member = {}
        for _ in range(100):
            connection = HTTPConnection("127.0.0.1", server.client.base_url.port, timeout=120)
            stack.enter_context(closing(connection)).request("GET", "/ready")
            assert reply_to(connection)[0] == 200
            by_member[holder(server, connection)] = connection
            if len(by_member) == 2:
                break
        yield tuple(by_member.values())


def send(server, connection, key, q="Hello.", target="de"):
    asked = {"q": q, "source": "en", "target": target, "api_key": server.keys.get(key, key)}
    connection.request("POST", "/translate", json.dumps(asked))
    return connection


def reply_to(connection):
    reply = connection.getresponse()
    return reply.status, json.loads(reply.read())


def status(*arguments, **options):
    return reply_to(send(*arguments, **options))[0]


def test_connections_are_spread_evenly(server):
    with ExitStack() as stack:
        for _ in range(40):
            connection = HTTPConnection("127.0.0.1", server.client.base_url.port)
            stack.enter_context(closing(connection)).request("GET", "/ready")
            reply_to(connection)
        held = [len(member.net_connections()) for member in members(server)]
    assert min(held) >= 10


def test_each_has_threads_for_every_core_and_both_models(server):
    info = server.client.get("/info").json()
    assert (info["processes"], info["workers"], info["limits"]["queue_characters"]) == (2, 2, 8000)
    with one_connection_to_each(server) as both:
        replies = [reply_to(send(server, each, "any", target="fr"))[1] for each in both]
    assert [each["translatedText"] for each in replies] == ["Bonjour."] * 2


def test_a_rate_limit_holds_for_the_whole(server):
    with one_connection_to_each(server) as both:
        assert [status(server, each, "slow") for each in both * 3] == [200] * 3 + [429] * 3


def test_a_quota_counts_the_work_that_another_process_has_in_hand(server, large):
    large.gate.clear()
    with one_connection_to_each(server) as (first, second):
        send(server, first, "quota", target="fr")
        wait_until(lambda: large.in_flight)
        assert status(server, second, "quota", "Hello") == 429
        large.gate.set()
        assert reply_to(first)[0] == 200
        assert [status(server, second, "quota", q) for q in ("Hello", "Help")] == [429, 200]
        assert status(server, first, "quota", "A") == 429


def test_the_queue_is_one(server, large):
    large.gate.clear()
    with one_connection_to_each(server) as (first, second):
        send(server, first, "any", "Hello." + " " * 1000, target="fr")
        wait_until(lambda: large.in_flight)
        assert status(server, second, "any") == 429
        assert server.metric("dragoman_queue_characters") == 1022
        large.gate.set()
        assert reply_to(first)[0] == 200


def test_usage_and_metrics_are_added_up(server):
    names = "dragoman_characters_total", "dragoman_request_duration_seconds_count"
    with one_connection_to_each(server) as both:
        before = [server.metric(name) for name in names]
        assert [status(server, each, "counted") for each in both] == [200, 200]
    assert [server.metric(name) for name in names] == [before[0] + 12, before[1] + 2]
    usage = server.client.get("/v2/usage", params={"api_key": server.keys["counted"]})
    assert usage.json()["character_count"] == 12
    public = server.client.get("/metrics").text
    assert "dragoman_translating_processes 2.0" in public and "characters" not in public


def test_a_killed_process_is_replaced_even_as_it_starts_and_no_count_falls(server):
    with one_connection_to_each(server) as both:
        assert [status(server, each, "any") for each in both] == [200, 200]
    counted, (victim, survivor) = server.metric("dragoman_sentences_total"), members(server)
    victim.kill()
    wait_until(lambda: set(members(server)) - {victim, survivor})
    (set(members(server)) - {victim, survivor}).pop().kill()
    assert server.metric("dragoman_sentences_total") == counted

    def is_whole():
        connection = HTTPConnection("127.0.0.1", server.client.base_url.port, timeout=120)
        with closing(connection):
            assert status(server, connection, "any") == 200
            connection.request("GET", "/health")
            assert reply_to(connection)[0] == 200
        return server.metric("dragoman_translating_processes") == 2

    wait_until(is_whole, pause=0.2)
    assert server.metric("dragoman_sentences_total") > counted


def test_wrong_keys_are_counted_for_the_whole(server):
    with one_connection_to_each(server) as both:
        assert [status(server, each, "wrong") for each in both * 5] == [403] * 10
        # A few more would wait for their turns, so they are all sent at once.
        with ExitStack() as stack:
            port = server.client.base_url.port
            more = [
                stack.enter_context(closing(HTTPConnection("127.0.0.1", port))) for _ in "123456"
            ]
            for each in more:
                send(server, each, "wrong")
            assert 429 in {reply_to(each)[0] for each in more}


def test_sigterm_to_all_of_them_finishes_accepted_work_and_leaves_no_process(server, large):
    """The last test of this server."""
    large.gate.clear()
    children = members(server)
    with one_connection_to_each(server) as (first, _):
        send(server, first, "any", target="fr")
        wait_until(lambda: large.in_flight)
        for process in (server.process, *children):
            os.kill(process.pid, signal.SIGTERM)
        wait_until(lambda: sum(child.is_running() for child in children) == 1)
        with httpx.Client(base_url=server.url, trust_env=False) as client:
            assert [client.get(path).status_code for path in ("/ready", "/health")] == [503, 200]
        large.gate.set()
        assert reply_to(first)[0] == 200
    assert server.process.wait(60) == 0
    assert not any(child.is_running() for child in children)
    assert [json.loads(line)["message"] for line in server.log.open()].count("ready") == 1


def test_the_processes_end_with_a_killed_supervisor(parrot, tmp_path):
    with server_process(tmp_path, "--model", str(parrot.path), "--processes", "2") as server:
        port = server.client.base_url.port

    def is_closed():
        with socket.socket() as connection:
            return connection.connect_ex(("127.0.0.1", port))

    wait_until(is_closed, pause=0.1)


def test_a_model_that_cannot_be_loaded_is_one_line(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(starting, "configure_logs", lambda _: None)
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    assert run(["serve", "--port", "0", "--processes", "2", "--model", str(tmp_path)]) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert "99" in line


def test_the_default_follows_the_cores_and_the_memory():
    def count(threads, memory_mb=100_000, **more):
        settings = ServerSettings(threads=threads, memory_mb=memory_mb, processes=None, **more)
        return starting.process_count(settings)

    cores = starting.CORES_A_PROCESS
    assert [count(threads) for threads in (1, 4, cores, 4 * cores)] == [1, 1, 1, 4]
    assert count(20 * cores, memory_mb=2100) == 2
    assert count(4 * cores, escalate_to="openai:http://127.0.0.1:1/v1#big") == 1


def test_a_gpu_is_used_by_one_process(monkeypatch):
    started = []
    monkeypatch.setattr(starting, "configure_logs", lambda _: None)
    monkeypatch.setattr(starting, "choose_device", lambda _: ("cuda", "float16"))
    monkeypatch.setattr("dragoman.server.running.run", started.append)
    starting.serve(settings := ServerSettings(threads=64, memory_mb=100_000, processes=None))
    assert started == [settings]
    with pytest.raises(InputError, match="a GPU is used by one process"):
        starting.serve(ServerSettings(processes=2))
