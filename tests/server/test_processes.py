"""`dragoman serve --processes 2`, beside the same server in one process."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.model.manifest import SearchDefaults
from dragoman.pipeline.hosting.starting import process_count, share_out
from tests.support.bundles import tiny_bundle
from tests.support.server import running_server, server_process, wait_until

TEXTS = [
    f"The house {'is very ' * (number % 7)}old, says number {number}." for number in range(150)
]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes") / "tiny"
    return tiny_bundle(folder, search=SearchDefaults(extra_length=3))


def start(bundle, folder):
    options = ["--model", str(bundle.path), "--processes", "2", "--cache-size", "0"]
    return server_process(folder, *options)


@pytest.fixture(scope="module")
def server(bundle, tmp_path_factory):
    with start(bundle, tmp_path_factory.mktemp("server")) as started:
        yield started


def metric(server, name):
    return server.metric(f"dragoman_{name}")


def translating_processes(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def test_replies_and_counts_are_those_of_one_process(server, bundle):
    asked = {"details": True, "glossary": {"house": "Haus"}}
    with running_server([bundle], cache_size=0) as single:
        expected = single.translate(TEXTS, **asked).json()
        sentences = metric(single, "sentences_total")
    before = metric(server, "sentences_total")
    assert server.translate(TEXTS, **asked).json() == expected
    wait_until(lambda: metric(server, "sentences_total") == before + sentences)
    assert server.client.get("/info").json()["processes"] == 2


def test_a_refusal_from_a_translating_process_keeps_its_status(server):
    reply = server.translate("<b>" * 300 + "deep", format="html")
    assert reply.status_code == 400 and "256" in reply.json()["error"]


def test_stored_glossaries_stay_apart_when_there_are_more_than_a_process_keeps(server):
    ids = []
    for number in range(10):
        glossary = {"name": "terms", "source_lang": "en", "target_lang": "de"}
        glossary |= {"entries": f"house\tHaus{number}", "entries_format": "tsv"}
        ids.append(server.client.post("/v2/glossaries", json=glossary).json()["glossary_id"])
    for number in [*range(10), 0, 9, 1]:
        reply = server.translate("house", glossary_id=ids[number])
        assert reply.json()["translatedText"] == f"Haus{number}"


def test_the_work_of_a_client_that_leaves_is_stopped(server):
    before = metric(server, "sentences_total")
    with server.send_only(TEXTS * 6, beam_size=8):
        wait_until(lambda: metric(server, "sentences_waiting"))
    wait_until(lambda: not metric(server, "sentences_waiting") + metric(server, "batch_rows"))
    assert metric(server, "sentences_total") - before < len(TEXTS) * 6


def test_a_killed_process_loses_no_request_and_no_count_and_is_replaced(server):
    expected = server.translate(TEXTS).json()
    with ThreadPoolExecutor(1) as client:
        victim = translating_processes(server)[0]
        victim.suspend()  # so that it surely dies with work in hand
        reply = client.submit(server.translate, TEXTS)
        wait_until(lambda: metric(server, "queue_characters"))
        wait_until(lambda: metric(server, "engine_stalled_seconds") > 1)
        counted = metric(server, "sentences_total")
        victim.kill()
        assert reply.result().json() == expected
    assert metric(server, "sentences_total") >= counted
    assert server.client.get("/health").status_code == 200
    wait_until(lambda: victim not in translating_processes(server))
    wait_until(lambda: metric(server, "translating_processes") == 2)


def test_sigterm_to_all_of_them_finishes_accepted_work_and_leaves_no_process(bundle, tmp_path):
    with start(bundle, tmp_path) as server, ThreadPoolExecutor(1) as client:
        children = translating_processes(server)
        for child in children:
            child.suspend()
        reply = client.submit(server.translate, TEXTS)
        wait_until(lambda: metric(server, "queue_characters"))
        for process in (server.process, *children):
            os.kill(process.pid, signal.SIGTERM)
        for child in children:
            child.resume()
        assert len(reply.result().json()["translatedText"]) == len(TEXTS)
        assert server.process.wait(60) == 0
        assert len(children) == 2 and not psutil.wait_procs(children, timeout=60)[1]


def test_threads_and_memory_are_shared_out_whole():
    shares = share_out(EngineSettings(threads=16, memory_mb=5000), 5)
    assert sorted(share.threads for share in shares) == [3, 3, 3, 3, 4]
    assert {share.memory_mb for share in shares} == {1000}


def test_a_large_machine_gets_more_processes_for_a_smaller_model(bundle, t5_small):
    def count(bundles, threads, memory_mb=100_000):
        settings = EngineSettings(device="cpu", threads=threads, memory_mb=memory_mb)
        return process_count(None, bundles, settings)

    assert [count([bundle], threads) for threads in (1, 2, 4, 16, 64)] == [1, 1, 1, 5, 21]
    assert [count([t5_small], threads) for threads in (2, 16, 64)] == [1, 1, 4]
    assert count([], 64, memory_mb=1100) == 2
