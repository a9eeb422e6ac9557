"""Counts the Python calls of a request that the cache answers, which stand for its CPU time."""

import json
import sys
from itertools import pairwise
from statistics import median

import pytest

from dragoman.server.running import Server
from tests.support.server import read_reply, running_server


@pytest.mark.parametrize(
    ("path", "asked", "most_calls"),
    [
        ("/translate", {"q": "Hello.", "source": "en", "target": "de"}, 135),
        ("/v2/translate", {"text": ["Hello."], "source_lang": "EN", "target_lang": "DE"}, 145),
        ("/deeplx", {"text": "Hello.", "source_lang": "EN", "target_lang": "DE"}, 135),
        ("/imme", {"text_list": ["Hello."], "source_lang": "en", "target_lang": "de"}, 135),
    ],
)
def test_a_cached_request_takes_few_calls(parrot, monkeypatch, path, asked, most_calls):
    calls, starts = [], []

    def count(frame, event, _):
        if event == "call":
            calls.append(frame.f_code.co_name)
            if calls[-1] == "data_received":
                starts.append(len(calls))

    def serve_on(server, listener, serve_on=Server.serve_on):
        sys.setprofile(count)  # for the event loop's thread alone
        serve_on(server, listener)

    monkeypatch.setattr(Server, "serve_on", serve_on)
    body = json.dumps(asked)
    request = f"POST {path} HTTP/1.1\r\nhost: x\r\ncontent-length: {len(body)}\r\n\r\n{body}"
    with running_server([parrot]) as server, server.connect() as connection:
        for _ in range(50):
            connection.sendall(request.encode())
            assert read_reply(connection)[0] == 200
    # The median leaves out the server's timers.
    assert median(after - before for before, after in pairwise(starts[-40:])) <= most_calls
