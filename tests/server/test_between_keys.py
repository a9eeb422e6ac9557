"""No key learns what another has sent, and none can hold up or crowd out another's files."""

import asyncio
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from dragoman.database.stored_documents import StoredDocuments
from dragoman.database.stored_memories import StoredMemories
from dragoman.server.document_jobs.job_request import JobRequest
from tests.support.scripted_service import HOLD
from tests.support.server import running_server, wait_until

PAIR = {"source": "en", "target": "de"}
KEYS = {"api_key": "a,b"}
REFUSED_UPLOADS = 'route="/documents",status="429"'


def key(name):
    return {"authorization": f"Bearer {name}"}


def upload(server, name, content="Hello.", file="a.txt", path="/documents"):
    return server.client.post(path, data=PAIR, files={"file": (file, content)}, headers=key(name))


def start_upload(server, name, content, file="a.txt", path="/documents", held_back=0):
    """Sends an upload, but for its last `held_back` bytes, and returns the connection."""
    asked = server.client.build_request("POST", path, data=PAIR, files={"file": (file, content)})
    head = "".join(f"{a}: {b}\r\n" for a, b in (dict(asked.headers) | key(name)).items())
    data = f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + asked.read()
    connection = server.connect()
    connection.sendall(data[: len(data) - held_back])
    return connection


def used(server, name):
    return server.client.get("/v2/usage", headers=key(name)).json()["character_count"]


@pytest.fixture
def slow_reads(monkeypatch):
    """Lists the files named slow.txt that are being read, which takes until they are given up."""
    reading, prepare = [], JobRequest.prepare

    async def prepare_slowly(asked, *arguments):
        if asked.name == "slow.txt":
            reading.append(asked)
            try:
                await asyncio.Event().wait()
            finally:
                reading.remove(asked)
        return await prepare(asked, *arguments)

    monkeypatch.setattr(JobRequest, "prepare", prepare_slowly)
    return reading


def test_a_sentence_is_decoded_and_aligned_anew_for_each_key(parrot):
    with running_server([parrot], guesses=False, **KEYS) as server:
        cache, misses = server.gateway.service.cache, []
        for name in "aabb":
            server.translate("Hello there.", api_key=name, details=True).raise_for_status()
            misses.append(cache.misses)
        assert misses == [1, 1, 2, 2]
        misses = []
        for name in "aab":
            upload(server, name, "Good day.", path="/translate_file").raise_for_status()
            misses.append(cache.misses)
        assert misses == [3, 3, 4]


def test_keys_that_send_a_sentence_at_once_do_not_share_the_work(parrot):
    texts = [f"We planted {'many ' * count}trees." for count in range(30)]
    with running_server([parrot], guesses=False, **KEYS) as server, ThreadPoolExecutor() as threads:
        list(threads.map(lambda name: server.translate(texts, api_key=name), "ab"))
        assert server.metric("dragoman_sentences_total") == 60


def test_the_open_routes_do_not_change_with_what_a_key_sends(parrot):
    def published():
        lines = server.client.get("/metrics", headers=key("b")).text.splitlines()
        return server.client.get("/info").json(), [x for x in lines if "memory_bytes" not in x]

    with running_server([parrot], **KEYS) as server:
        before = published()
        server.translate(api_key="a").raise_for_status()
        wait_until(lambda: not server.metric("dragoman_engine_stalled_seconds"))
        assert published() == before
    assert "dragoman_engine_alive 1.0" in before[1]


@pytest.mark.parametrize(("keys", "count"), [("a,b", 1), ([], 2)])
def test_with_keys_info_leaves_out_the_models_that_requests_pulled(capitals, parrots, keys, count):
    bundles = parrots.gateway.service.bundles
    with running_server(capitals, api_key=keys) as server:
        capitals.bundles, capitals.provided_bundles = bundles[:2], bundles[:1]
        assert len(server.client.get("/info").json()["models"]) == count


def test_slow_files_hold_up_neither_another_key_nor_a_small_file(capitals, slow_reads):
    large = "Hello. " * 10_000
    with running_server(capitals, **KEYS) as server, ExitStack() as connections:
        for _ in range(10):
            connections.enter_context(start_upload(server, "a", large, "slow.txt"))
        wait_until(lambda: slow_reads and server.gateway.in_progress == 10)
        assert upload(server, "b", large).status_code == 202
        assert upload(server, "a").status_code == 202


def test_long_jobs_hold_up_neither_another_key_nor_a_short_job(capitals):
    long = "x" * 50_001
    with running_server(capitals, **KEYS) as server:
        for _ in range(6):
            upload(server, "a", HOLD + long)
        wait_until(lambda: capitals.held == 4)
        assert upload(server, "b", long, path="/translate_file").status_code == 200
        assert upload(server, "a", path="/translate_file").status_code == 200
        assert capitals.held == 4


def test_a_key_cannot_fill_the_room_with_files_that_hold_no_text(capitals, database_url):
    room = {"document_bytes": 1_000_000, "database_url": database_url}
    with running_server(capitals, **room, **KEYS) as server:
        assert "500,000 bytes" in upload(server, "a", " " * 900_000).json()["error"]
        replies = [upload(server, "a", " " * 100_000) for _ in range(6)]
        assert [reply.status_code for reply in replies] == [202] * 4 + [429] * 2
        assert "this key's share" in replies[-1].json()["error"]
        assert upload(server, "b", "Hello. " * 30_000).status_code == 202


def test_a_key_cannot_fill_the_temporary_folder_with_unfinished_uploads(capitals):
    sizes = {"max_file_bytes": 300_000, "max_import_bytes": 1}
    with running_server(capitals, **sizes, **KEYS) as server, ExitStack() as connections:
        for _ in range(6):
            connection = start_upload(server, "a", os.urandom(200_000), held_back=10)
            connections.enter_context(connection)
        wait_until(lambda: REFUSED_UPLOADS in server.all_metrics())
        assert upload(server, "b", "Hello. " * 10_000).status_code == 202


@pytest.mark.parametrize("path", ["/documents", "/translate_file"])
def test_an_upload_abandoned_while_it_is_read_stops_and_costs_nothing(capitals, slow_reads, path):
    with running_server(capitals, **KEYS) as server:
        with start_upload(server, "a", "Hello.", "slow.txt", path):
            wait_until(lambda: slow_reads)
        wait_until(lambda: not server.gateway.in_progress)
        assert (slow_reads, used(server, "a")) == ([], 0)


def test_an_upload_abandoned_while_it_is_stored_is_taken_back(capitals, monkeypatch):
    stored, has_left, add = [], threading.Event(), StoredDocuments.add

    def add_slowly(documents, job, *arguments):
        add(documents, job, *arguments)
        stored.append(job.id)
        has_left.wait()

    monkeypatch.setattr(StoredDocuments, "add", add_slowly)
    with running_server(capitals, **KEYS) as server:
        with start_upload(server, "a", "Hello.") as connection:
            wait_until(lambda: stored and capitals.calls)  # even translated, by now
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(1) == b""
        has_left.set()
        wait_until(lambda: not server.gateway.in_progress)
        assert server.client.get(f"/documents/{stored[0]}", headers=key("a")).status_code == 404
        assert used(server, "a") == 0


def test_an_import_holds_up_no_other_key_and_is_undone_if_abandoned(capitals, monkeypatch):
    po = "".join(f'msgid "Open {word}"\nmsgstr "{word} auf"\n\n' for word in ("one", "two"))
    path, add = "/memories/shop/import", StoredMemories.add
    has_begun, has_left, has_ended = threading.Event(), threading.Event(), threading.Event()

    def pausing(entries):
        yield next(entries)
        has_begun.set()
        has_left.wait(20)
        yield from entries

    def add_slowly_at_first(memories, caller, name, entries):
        if has_begun.is_set():
            return add(memories, caller, name, entries)
        try:
            return add(memories, caller, name, pausing(entries))
        finally:
            has_ended.set()

    monkeypatch.setattr(StoredMemories, "add", add_slowly_at_first)
    with running_server(capitals, **KEYS) as server:
        with start_upload(server, "a", po, "a.po", path):
            wait_until(has_begun.is_set)
            assert upload(server, "b", po, "b.po", path).json()["entry_count"] == 2
            assert not has_ended.is_set()
        wait_until(lambda: not server.gateway.in_progress)
        has_left.set()
        wait_until(has_ended.is_set)
        assert server.client.get("/memories", headers=key("a")).json() == []
