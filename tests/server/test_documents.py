"""Files over HTTP, with a scripted translator. tests/clients runs DeepL's real clients."""

import gc
import os
import tracemalloc
from dataclasses import replace

import httpx
import pytest

from dragoman.database import stored_documents
from dragoman.errors import EngineError, InputError, UnavailableError
from dragoman.server.document_jobs import job_queue, job_runner
from tests.support.scripted_service import HOLD
from tests.support.server import read_reply, running_server, wait_until

PAIR = {"source": "en", "target": "de"}


@pytest.fixture(autouse=True)
def _quick_rounds(monkeypatch):
    monkeypatch.setattr(job_runner, "_POLL_SECONDS", 0.05)
    monkeypatch.setattr(job_runner, "_RENEWAL_SECONDS", 0.05)


def upload(server, content="Hello.", name="a.txt", path="/documents", **fields):
    return server.client.post(path, data=PAIR | fields, files={"file": (name, content)})


def wait_for(server, id, status):
    wait_until(lambda: server.client.get(f"/documents/{id}").json()["status"] == status)
    return server.client.get(f"/documents/{id}").json()


def test_a_file_comes_back_from_any_replica(capitals, database_url, monkeypatch):
    monkeypatch.setattr(stored_documents, "CHUNK_BYTES", 1000)
    text = "".join(f"Line {number} is grün.\r\n" for number in range(2000))
    with (
        running_server(capitals, database_url=database_url, max_body_bytes=1000) as first,
        running_server(capitals, database_url=database_url) as second,
    ):
        reply = upload(first, text.encode("utf-16"), "C:\\Briefe\\Grüße.txt")
        assert reply.status_code == 202
        state = wait_for(second, reply.json()["id"], "done")
        result = second.client.get(f"/documents/{state['id']}/result")
        assert first.client.get("/v2/usage").json()["character_count"] == state["characters"]
    assert (state["filename"], state["progress"], state["error"]) == ("Grüße.de.txt", 1, None)
    assert result.content.decode("utf-8-sig") == text.upper()
    assert result.headers["content-disposition"].endswith("UTF-8''Gr%C3%BC%C3%9Fe.de.txt")
    assert all(call["options"].bulk for call in capitals.calls)


def test_only_its_maker_can_reach_a_job(capitals):
    with running_server(capitals, api_key="mine,theirs") as server:
        server.client.headers["authorization"] = "Bearer mine"
        id = wait_for(server, upload(server).json()["id"], "done")["id"]
        deepl = upload(server, path="/v2/document", source_lang="EN", target_lang="DE").json()
        status = f"/v2/document/{deepl['document_id']}"
        assert server.client.post(status, json=deepl).json()["status"] == "done"
        refused = [
            server.client.post(status, json={"document_key": "wrong"}),
            server.client.get(f"/documents/{deepl['document_id']}/result"),
            server.client.get("/download_file/{document_id}.{document_key}".format(**deepl)),
            server.client.get(f"/download_file/{id}"),
        ]
        server.client.headers["authorization"] = "Bearer theirs"
        refused += [
            server.client.post(f"{status}/result", json=deepl),
            server.client.get(f"/documents/{id}"),
            server.client.get(f"/documents/{id}/result"),
            server.client.delete(f"/documents/{id}"),
        ]
    assert [reply.status_code for reply in refused] == [404] * 8


def test_libretranslate_gets_a_link_that_needs_no_key(capitals):
    with running_server(capitals, api_key="key") as server:
        assert upload(server, path="/translate_file").status_code == 400
        reply = upload(server, "Hello.", "my page.html", "/translate_file", api_key="key")
        link = reply.json()["translatedFileUrl"]
        result = httpx.get(link, trust_env=False, verify=False)
    assert link.startswith(f"{server.url}/download_file/")
    assert link.endswith(".my%20page.de.html")
    assert result.text == "HELLO."
    assert result.headers["content-disposition"].startswith("attachment")


def test_deleting_a_job_stops_its_work_and_gives_the_characters_back(capitals):
    with running_server(capitals) as server:
        id = upload(server, HOLD).json()["id"]
        wait_until(lambda: capitals.held)
        assert server.client.get(f"/documents/{id}/result").status_code == 409
        assert server.client.delete(f"/documents/{id}").status_code == 204
        wait_until(lambda: capitals.cancelled)
        assert server.client.get(f"/documents/{id}").status_code == 404
        assert server.client.get("/v2/usage").json()["character_count"] == 0


def test_translate_file_stops_at_the_deadline(capitals):
    with running_server(capitals, deadline=0.5) as server:
        assert upload(server, HOLD, path="/translate_file").status_code == 504
        wait_until(lambda: capitals.cancelled)


def test_a_job_outlives_its_server(capitals, database_url):
    with running_server(capitals, database_url=database_url) as server:
        id = upload(server, HOLD).json()["id"]
        wait_until(lambda: capitals.held)
    with running_server(capitals, database_url=database_url) as server:
        wait_for(server, id, "done")
        assert server.client.get(f"/documents/{id}/result").text == HOLD.upper()


def test_a_failure_is_reported(capitals):
    capitals.error = EngineError("decoding failed")
    with running_server(capitals) as server:
        assert wait_for(server, upload(server).json()["id"], "error")["error"] == "decoding failed"
        failed = {"error": "decoding failed", "code": "translation_failed"}
        assert upload(server, path="/translate_file").json() == failed
        assert failed.items() <= wait_for(server, upload(server).json()["id"], "error").items()


def test_a_job_waits_for_a_dead_engine_instead_of_failing(capitals, monkeypatch):
    monkeypatch.setattr(job_runner, "LEASE_SECONDS", 0.2)
    translate, healthy = capitals.translate, capitals.status

    async def die_once(*_, **__):
        capitals.translate, capitals.status = translate, replace(healthy, alive=False)
        raise EngineError("the engine has been stopped")

    capitals.translate = die_once
    with running_server(capitals) as server:
        id = upload(server).json()["id"]
        wait_until(lambda: not capitals.status.alive)
        later = wait_for(server, upload(server).json()["id"], "queued")
        capitals.status = healthy
        for each in (id, later["id"]):
            wait_for(server, each, "done")


def test_files_are_bounded_in_total_and_expire(capitals):
    with running_server(capitals, document_bytes=50_000, document_seconds=1) as server:
        text = "Hello. " * 4000
        id = upload(server, text).json()["id"]
        full = upload(server, text)
        assert (full.status_code, "room for documents" in full.json()["error"]) == (429, True)
        wait_until(lambda: server.client.get(f"/documents/{id}").status_code == 404, pause=0.1)
        wait_until(lambda: upload(server, text).status_code == 202, pause=0.1)


def test_a_table_s_columns_can_be_chosen(capitals):
    with running_server(capitals) as server:
        id = upload(server, "Name,Text\nann,hello\n", "a.csv", exclude_columns="!Text").json()["id"]
        wait_for(server, id, "done")
        assert server.client.get(f"/documents/{id}/result").text == "Name,Text\nann,HELLO\n"


def test_what_can_be_refused_is_refused_at_the_upload(capitals):
    limits = {"max_file_bytes": 100_000, "max_file_characters": 1000, "max_body_bytes": 10_000}
    with running_server(capitals, **limits) as server:
        post, two = server.client.post, [("file", ("a.txt", b"a"))] * 2
        cut_off = b'--x\r\ncontent-disposition: form-data; name="file"; filename="a"\r\n\r\nHel'
        multipart = {"content-type": "multipart/form-data; boundary=x"}
        for reply, status, words in [
            (upload(server, b"%PDF-1.7\n", "a.pdf"), 400, "PDF"),
            (upload(server, target="ja"), 400, "Japanese"),
            (upload(server, format="wav"), 400, "format"),
            (upload(server, glossary_id="none"), 404, "glossary"),
            (upload(server, encoding="utf\0"), 400, "encoding"),
            (upload(server, "Half +2AA-", encoding="utf-7"), 400, "surrogate"),
            (upload(server, beam_size="9"), 400, "beam_size"),
            (upload(server, "a " * 501), 400, "limit is 1,000"),
            (upload(server, os.urandom(100_001)), 413, "100,000 bytes"),
            (upload(server, glossary="x" * 10_001), 413, "beside the file"),
            (post("/documents", data=PAIR, files=two), 400, "two files"),
            (post("/documents", json=PAIR), 400, "file is required"),
            (post("/documents", content=cut_off, headers=multipart), 400, "not a valid multipart"),
            (post("/documents", content=b"nonsense", headers=multipart), 400, "not a valid"),
        ]:
            assert (reply.status_code, words in reply.json()["error"]) == (status, True), words
    assert not capitals.calls


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (b"content-length: 999999999999", 413),
        (b"content-length: 1000\r\nauthorization: Bearer wrong", 403),
        (b"content-length: 1000", 408),
    ],
)
def test_an_upload_is_refused_without_its_body(capitals, headers, status):
    head = b"POST /documents HTTP/1.1\r\nhost: x\r\ncontent-type: multipart/form-data; boundary=x"
    settings = {"api_key": "key", "read_timeout": 0.3}
    with running_server(capitals, **settings) as server, server.connect() as connection:
        connection.sendall(b"%b\r\n%b\r\n\r\n" % (head, headers))
        assert read_reply(connection)[0] == status


def test_polling_does_not_use_up_the_rate_limit(capitals):
    with running_server(capitals, rate_limit=1) as server:
        wait_for(server, upload(server).json()["id"], "done")
        assert upload(server).status_code == 429


def test_only_an_endless_sentence_is_refused_and_not_an_endless_line(capitals, monkeypatch):
    monkeypatch.setattr(job_queue, "_LONGEST_SENTENCE", 100)
    with running_server(capitals) as server:
        refused = upload(server, "Hello.\n\n" + "東" * 101).json()
        for text in ("A sentence. " * 50, "word\n" * 50, "東京です。" * 50):
            assert upload(server, text).status_code == 202
    assert refused["code"] == "too_large"
    assert refused["error"].startswith("a.txt: line 3 has over 100 characters")


def test_a_refused_file_leaves_memory_without_a_collection(capitals):
    text = "Go on.\n" * 500_000
    with running_server(capitals) as server:
        assert upload(server, text).status_code == 400  # which also imports the readers
        gc.disable()
        tracemalloc.start()
        try:
            assert upload(server, text).status_code == 400
            held = tracemalloc.take_snapshot().filter_traces(
                [tracemalloc.Filter(True, "*/dragoman/*")]
            )
        finally:
            tracemalloc.stop()
            gc.enable()
    assert sum(each.size for each in held.traces) < len(text) / 2


@pytest.mark.parametrize(
    ("error", "status"),
    [(InputError("too long"), 400), (UnavailableError("later", 5), 503), (EngineError("no"), 500)],
)
def test_translate_file_fails_with_the_status_of_the_cause(capitals, error, status):
    capitals.error = error
    with running_server(capitals) as server:
        assert upload(server, path="/translate_file").status_code == status
