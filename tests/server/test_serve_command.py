"""`dragoman serve`: its options, its start, its log and its end."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from dragoman.cli.main import run
from dragoman.engine.settings import EngineSettings
from dragoman.server import running
from dragoman.server.accounts.key_ring import name_of_fixed_key
from dragoman.server.logs import JsonFormatter
from dragoman.server.settings import ServerSettings
from tests.support.scripted_service import ScriptedService
from tests.support.server import (
    DRAGOMAN,
    free_port,
    read_reply,
    running_server,
    server_process,
    wait_until,
)

SECRET = "marmalade"


def test_an_option_wins_over_its_variable(monkeypatch):
    started = []
    monkeypatch.setattr(running, "run", started.append)
    variables = {"PORT": "1", "THREADS": "3", "MODEL": "a, b", "SHORTLIST": "0", "DEVICE": ""}
    for name, value in variables.items():
        monkeypatch.setenv(f"DRAGOMAN_{name}", value)
    assert run(["serve", "--port", "2", "--pairs", "en-de,en-fr", "--pairs", "de-en"]) == 0
    [settings] = started
    assert (settings.port, settings.model) == (2, ["a", "b"])
    assert settings.pairs == ["en-de", "en-fr", "de-en"]
    assert settings.engine == EngineSettings(threads=3, shortlist=False)


def test_the_variables_that_kubernetes_sets_for_a_service_are_not_ports(monkeypatch):
    monkeypatch.setenv("DRAGOMAN_PORT", "tcp://10.0.0.11:80")
    monkeypatch.setenv("DRAGOMAN_METRICS_PORT", "tcp://10.0.0.12:8001")
    assert (ServerSettings().port, ServerSettings().metrics_port) == (8000, None)


def test_every_engine_setting_is_offered_and_every_option_documented():
    assert {field.name for field in fields(EngineSettings)} <= set(ServerSettings.model_fields)
    manual = "".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/*.md"))
    for name in ServerSettings.model_fields:
        flag = name.replace("_", "-")
        assert f"`--{flag}" in manual or f"`--no-{flag}" in manual


@pytest.mark.parametrize(
    ("options", "variables", "words"),
    [
        (["--max-items", "0"], {}, "--max-items must be greater"),
        (["--threads", "2000"], {}, "--threads must be less than or equal to 1024"),
        (["--deadline", "nan"], {}, "--deadline must be"),
        (["--allowed-host", "*"], {}, "must be a host name"),
        (["--api-key", ""], {}, "--api-key is blank"),
        ([], {"DRAGOMAN_PORT": "eighty"}, "DRAGOMAN_PORT must be a valid integer"),
        (["--api-key-file", "nowhere.txt"], {}, "cannot read nowhere.txt"),
    ],
)
def test_a_bad_setting_is_one_line(monkeypatch, capsys, options, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert run(["serve", "--model", "./missing", *options]) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert words in line


def test_a_port_in_use_is_reported_before_any_model_is_looked_at(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert run(["serve", "--port", str(port), "--model", "./missing"]) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert f"port {port} is already in use" in line


def test_a_newer_bundle_is_one_line(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    command = [DRAGOMAN, "serve", "--port", "0", "--model", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "99" in line


def test_it_answers_503_until_the_models_have_loaded():
    loaded = threading.Event()

    def load(gateway):
        loaded.wait()
        return ScriptedService()(gateway)

    with running_server(load, wait=False) as server:
        replies = [server.translate(), *map(server.client.get, ("/ready", "/health", "/languages"))]
        assert {(each.status_code, each.headers["retry-after"]) for each in replies} == {(503, "1")}
        assert server.client.get("/metrics").status_code == 200
        loaded.set()
        wait_until(lambda: server.translate().is_success)


def test_sigterm_finishes_accepted_work_and_the_log_is_private(t5_small, tmp_path):
    options = ("--model", str(t5_small.path), "--device", "cpu", "--log-level", "debug")
    options += ("--metrics-port", str(metrics_port := free_port()))
    with server_process(tmp_path, *options, DRAGOMAN_API_KEY=f"key-{SECRET}") as server:
        server.metrics_url = f"http://127.0.0.1:{metrics_port}/metrics"
        asked = {"q": SECRET, "source": "en", "target": "de", "api_key": f"key-{SECRET}"}
        first = server.client.post("/translate", params=asked)
        server.client.post("/translate", json=asked | {"target": SECRET})
        server.client.post("/translate", json=asked | {"api_key": SECRET})
        as_deeplx = {"text": SECRET, "source_lang": "EN", "target_lang": "DE"}
        for path in ("/deeplx", "/translate", "/imme", "/v2/translate"):
            for token in (asked["api_key"], SECRET):
                server.client.post(path, params={"token": token}, json=as_deeplx)
        server.client.request(SECRET.upper(), f"/{SECRET}")
        server.client.get(f"/{SECRET}", headers={"x-request-id": "from-a-proxy"})
        multipart = {"content-type": f"multipart/form-data; boundary={SECRET}"}
        server.client.post("/translate", content=SECRET, headers=multipart)
        assert SECRET not in server.all_metrics().lower()

        texts = [f"We planted {count} apple trees behind the old school." for count in range(40)]
        with server.send_only(texts, api_key=asked["api_key"]) as accepted:
            wait_until(lambda: server.metric("dragoman_queue_characters"))
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: server.client.get("/ready").status_code == 503)
            assert server.client.post("/translate", json=asked).status_code == 503
            assert server.client.get("/health").status_code == 200
            status, body = read_reply(accepted)
        assert (status, len(json.loads(body)["translatedText"])) == (200, 40)
        assert server.process.wait(120) == 0

    log = server.log.read_text()
    assert SECRET not in log.lower()
    lines = {each.get("request_id"): each for each in map(json.loads, log.splitlines())}
    caller = name_of_fixed_key(asked["api_key"])
    expected = {"route": "/translate", "status": 200, "caller": caller, "characters": len(SECRET)}
    assert expected.items() <= lines[first.headers["x-request-id"]].items()
    assert lines["from-a-proxy"]["status"] == 404


STOPPED_WHILE_LOADING = """
import os, signal, sys
from pathlib import Path
from dragoman.engine.loading.forced_decoding import forced_log_probs
from dragoman.models.bundle import open_bundle
from dragoman.server import running, settings

def load(gateway):
    bundle = open_bundle(Path(sys.argv[1]))
    while True:  # in and out of ONNX Runtime, as when graphs are built
        forced_log_probs(bundle, [5, 6], [5] * 50, gateway.settings.engine)
        if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL and not gateway.draining:
            os.kill(os.getpid(), signal.SIGTERM)

running.load_service = load
running.run(settings.ServerSettings(port=0, precision="float32"))
"""


def test_a_signal_while_the_models_load_is_a_clean_stop(parrot):
    command = [sys.executable, "-c", STOPPED_WHILE_LOADING, parrot.path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stderr.splitlines()[-1])["message"] == "draining"


WITH_A_FAULTY_ENGINE = """
import sys, threading
from dragoman.engine.scheduling.batch import Batch
from dragoman.server import health, running, settings

def fail(*_):
    if sys.argv[2] == "hangs":
        threading.Event().wait()
    raise SystemExit  # which ends the worker's thread

def load(opened):
    service = load_service(opened)
    Batch.step = fail
    return service

load_service, running.load_service = running.load_service, load
running.RECOVERY_SECONDS = health.STALLED_SECONDS = 0.1
running.run(settings.ServerSettings(port=0, model=sys.argv[1], device="cpu", threads=1))
"""


@pytest.mark.parametrize("fault", ["ends", "hangs"])
def test_a_dead_engine_ends_the_process(parrot, tmp_path, fault):
    command = [sys.executable, "-c", WITH_A_FAULTY_ENGINE, parrot.path, fault]
    variables = os.environ | {"DRAGOMAN_HOME": str(tmp_path)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables) as process:
        try:
            url = next(each["url"] for each in map(json.loads, process.stderr) if "url" in each)
            asked = {"q": "Hello.", "source": "en", "target": "de"}
            reply = httpx.post(f"{url}/translate", json=asked, timeout=120, trust_env=False)
            assert (reply.status_code, process.wait(120)) == (500, 1)
            assert "stopping, because" in process.stderr.read()
        finally:
            process.kill()


def test_an_engine_that_recovers_in_time_keeps_its_server(monkeypatch):
    service = ScriptedService()
    with running_server(service) as server:
        watcher = running.Server(server.gateway, service)
        for moment, alive in ((0, False), (14, True), (20, False), (34, False), (36, False)):
            assert not watcher.engine_died
            service.status = replace(service.status, alive=alive)
            with monkeypatch.context() as patch:
                patch.setattr(running, "time", SimpleNamespace(monotonic=lambda at=moment: at))
                watcher._watch_engine()
        assert watcher.engine_died


def test_the_metrics_name_the_device_in_use():
    with running_server(ScriptedService()) as server:
        labels = {"device": "cpu", "precision": "int8", "cuda_graphs": "false"}
        assert server.metric("dragoman_engine_info", **labels) == 1


def test_an_exception_is_logged_without_its_message():
    try:
        {}[SECRET]
    except KeyError:
        record = logging.LogRecord("any", logging.ERROR, "", 0, "failed", (), sys.exc_info())
    line = JsonFormatter().format(record)
    assert json.loads(line)["exception"]["type"] == "KeyError"
    assert SECRET not in line


def test_a_log_that_nobody_reads_blocks_nothing():
    script = (
        "import logging; from dragoman.server import logs; logs.configure_logs('info')\n"
        "logs._FLUSH_SECONDS = 0\n"
        "for _ in range(300): logging.getLogger('dragoman').info('x' * 1000)"
    )
    unread, pipe = os.pipe()
    try:
        subprocess.run([sys.executable, "-c", script], stderr=pipe, timeout=120, check=True)
    finally:
        os.close(unread)
        os.close(pipe)
