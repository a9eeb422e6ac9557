"""Clients that are slow, or that send more than they should, on raw sockets."""

import contextlib
import json
import socket
import time

import pytest

from dragoman.server import running
from tests.support.scripted_service import HOLD, ScriptedService
from tests.support.server import read_reply, running_server, wait_until

POST = b"POST /translate HTTP/1.1\r\nhost: x\r\n"


@pytest.fixture(scope="module")
def impatient():
    with running_server(ScriptedService(), read_timeout=0.3, max_body_bytes=1_000) as server:
        yield server


@pytest.fixture(scope="module")
def patient():
    with running_server(ScriptedService(), read_timeout=600) as server:
        yield server


def is_closed(connection) -> bool:
    with contextlib.suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


@pytest.mark.parametrize("sent", [b"", b"POST /transl", POST])
def test_a_head_that_never_ends_is_dropped(impatient, sent):
    with impatient.connect() as connection:
        connection.sendall(sent)
        assert is_closed(connection)


def test_a_body_that_never_ends_gets_408(impatient):
    with impatient.connect() as connection:
        connection.sendall(POST + b"content-length: 100\r\n\r\n{")
        assert read_reply(connection)[0] == 408
        assert is_closed(connection)


def test_a_refused_body_cannot_be_sent_for_ever(impatient):
    with impatient.connect() as connection:
        connection.sendall(POST + b"transfer-encoding: chunked\r\n\r\n800\r\n" + b" " * 0x800)
        assert read_reply(connection)[0] == 413
        with pytest.raises(ConnectionError):
            wait_until(lambda: connection.sendall(b"\r\n1\r\nx"))


def test_a_connection_does_not_outlive_a_body_that_followed_its_refusal(impatient):
    with impatient.connect() as connection:
        connection.sendall(POST + b"content-length: 2000\r\n\r\n")
        assert read_reply(connection)[0] == 413
        connection.sendall(b" " * 2000)
        assert is_closed(connection)


def test_the_time_limit_is_on_sending_and_not_on_waiting():
    service = ScriptedService()
    with running_server(service, read_timeout=0.3) as server, server.send_only(HOLD) as connection:
        wait_until(lambda: service.held)
        time.sleep(0.7)
        service.release.set()
        assert read_reply(connection)[0] == 200


def test_a_declared_size_is_refused_before_the_body_is_sent(patient):
    with patient.connect() as connection:
        connection.sendall(POST + b"content-length: 999999999\r\n\r\n")
        assert read_reply(connection)[0] == 413


@pytest.mark.parametrize(
    ("sent", "status"),
    [(b"GET /?q=" + b"x" * 65_530, 431), (POST + b"a: " + b"x" * 65_500, 431), (b"\x16\x03", 400)],
    ids=["url", "header", "not-http"],
)
def test_a_bad_head_is_refused_in_json(patient, sent, status):
    with patient.connect() as connection:
        connection.sendall(sent)
        received, body = read_reply(connection)
    assert (received, list(json.loads(body))) == (status, ["error", "code"])


def test_pipelined_requests_do_not_pile_up(patient):
    with patient.connect() as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nhost: x\r\n\r\n" * 100)
        assert connection.makefile("rb").read().count(b"HTTP/1.1 200") == 1


@pytest.mark.parametrize("options", [b"Upgrade, HTTP2-Settings", b"close, upgrade"])
@pytest.mark.parametrize("pause", [0, 0.05], ids=["together", "apart"])
def test_an_offer_of_http_2_is_ignored(patient, options, pause):
    """Java's HttpClient makes one by default."""
    body = b'{"q": "a", "source": "en", "target": "de"}'
    head = POST + b"connection: %b\r\nupgrade: h2c\r\ncontent-length: %d\r\n\r\n"
    head %= options, len(body)
    with patient.connect() as connection:
        for part in [head, body] if pause else [head + body]:
            connection.sendall(part)
            time.sleep(pause)
        status, reply = read_reply(connection)
    assert (status, json.loads(reply).get("translatedText")) == (200, "A")


def test_a_request_for_a_tunnel_is_refused(patient):
    """To the parser this is an upgrade too, though it has no such header to drop."""
    with patient.connect() as connection:
        connection.sendall(b"CONNECT /health HTTP/1.1\r\nhost: x\r\n\r\n")
        assert read_reply(connection)[0] == 405


def test_a_reply_with_no_body_reaches_a_client_that_has_stopped_sending(patient):
    for _ in range(20):  # only sometimes does the end of input arrive with the request
        with patient.connect() as connection:
            connection.sendall(b"HEAD /health HTTP/1.1\r\nhost: x\r\n\r\n")
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(12) == b"HTTP/1.1 200"


def test_a_client_that_waits_for_leave_to_send_its_body_gets_it(patient):
    body = json.dumps({"q": "one", "source": "en", "target": "de"}).encode()
    head = b"expect: 100-continue\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
    with patient.connect() as connection:
        connection.sendall(POST + head % len(body))
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body)
        assert read_reply(connection)[0] == 200


def test_an_idle_connection_is_closed_and_a_waiting_one_is_not(monkeypatch):
    monkeypatch.setattr(running, "_KEEP_ALIVE_SECONDS", 0.2)
    service = ScriptedService()
    with running_server(service, read_timeout=600) as server, server.send_only(HOLD) as connection:
        time.sleep(0.5)
        service.release.set()
        assert read_reply(connection)[0] == 200
        assert is_closed(connection)


@pytest.mark.parametrize(("header", "second"), [("x-forwarded-for", 200), ("x-other", 429)])
def test_a_proxy_on_loopback_names_the_client(header, second):
    asked = {"q": "a", "source": "en", "target": "de"}
    with running_server(ScriptedService(), rate_limit=1) as server:
        for address, status in (("192.0.2.1", 200), ("192.0.2.2", second), ("192.0.2.1", 429)):
            reply = server.client.post("/translate", json=asked, headers={header: address})
            assert reply.status_code == status
