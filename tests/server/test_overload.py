"""Admission, deadlines, disconnects and faults, with a translator that waits until told."""

import json
from contextlib import ExitStack
from dataclasses import replace

import pytest

from dragoman.errors import EngineError
from tests.support.scripted_service import HOLD, ScriptedService
from tests.support.server import read_reply, running_server, wait_until

DOCUMENT = "x" * 9_000


@pytest.fixture
def service():
    return ScriptedService()


def test_a_full_queue_refuses_documents_and_still_takes_sentences(service):
    with running_server(service, queue_characters=8_000) as server:
        with server.send_only(HOLD + DOCUMENT) as accepted:
            wait_until(lambda: service.held)
            refused = server.translate(DOCUMENT)
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
            assert len(service.calls) == 1
            assert server.translate("Short.").status_code == 200
            assert server.client.get("/ready").status_code == 200
            service.release.set()
            assert read_reply(accepted)[0] == 200
        assert server.translate(DOCUMENT).status_code == 200
        assert server.metric("dragoman_queue_characters") == 0
        assert server.metric("dragoman_requests_total", status="429") == 1


def test_sentences_cannot_shut_out_a_document(service):
    with (
        running_server(service, queue_characters=8_000) as server,
        server.send_only(HOLD + "x" * 1_000),
    ):
        wait_until(lambda: service.held)
        asked = {"q": "Short.", "source": "en", "target": "de"}
        chunked = server.client.post("/translate", content=iter([json.dumps(asked).encode()]))
        for reply in (server.translate("Short."), chunked):  # refused unread, and after reading
            assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
        assert server.metric("dragoman_requests_total", route="/translate", status="429") == 2
        assert server.client.get("/health").status_code == 200
        assert server.translate(DOCUMENT).status_code == 200


def test_an_idle_server_accepts_the_largest_request_however_small_its_queue(service):
    with running_server(service, queue_characters=1) as server:
        assert server.translate(["é" * 195] * 1024).status_code == 200
        assert server.translate("Short.").status_code == 200


def test_large_bodies_share_a_bounded_memory(service):
    padding = "x" * 99_000
    with running_server(service, max_body_bytes=100_000) as server, ExitStack() as connections:
        while server.translate(padding=padding).status_code == 200:
            held = service.held
            assert held < 50
            connections.enter_context(server.send_only(HOLD, padding=padding))
            wait_until(lambda before=held: service.held > before, pause=0.001)
        assert server.translate(padding=padding).status_code == 429
        assert server.translate().status_code == 200
        connections.close()
        wait_until(lambda: server.translate(padding=padding).is_success)


def test_work_stops_when_its_client_leaves(service):
    with running_server(service) as server:
        with server.send_only(HOLD):
            wait_until(lambda: service.held)
        wait_until(lambda: service.cancelled)
        assert server.metric("dragoman_requests_total", status="499") == 1
        assert server.metric("dragoman_queue_characters") == 0


def test_work_stops_at_its_deadline(service):
    with running_server(service, deadline=0.05) as server:
        reply = server.translate(HOLD)
        assert (reply.status_code, service.cancelled) == (504, 1)
        assert "0.05 s" in reply.json()["error"]
        assert server.metric("dragoman_queue_characters") == 0


@pytest.mark.parametrize("error", [EngineError("a step failed"), KeyError("a bug"), TimeoutError()])
def test_a_failure_ends_one_request_only(service, error):
    with running_server(service) as server:
        service.error = error
        reply = server.translate()
        assert reply.status_code == 500
        assert "a bug" not in reply.json()["error"]
        service.error = None
        assert server.translate().status_code == 200
        assert server.metric("dragoman_queue_characters") == 0


@pytest.mark.parametrize(
    ("change", "status"),
    [({"stalled_seconds": 2}, 200), ({"stalled_seconds": 31}, 503), ({"alive": False}, 503)],
)
def test_health_follows_the_engine(service, change, status):
    with running_server(service) as server:
        service.status = replace(service.status, waiting=5, **change)
        assert server.client.get("/health").status_code == status
        assert server.client.get("/ready").status_code == status
