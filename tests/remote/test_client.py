"""A large model's server that is busy, broken or gone, and a real one."""

import asyncio
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

from dragoman.errors import UnavailableError
from tests.support.large_model import Reply, write_random_llama

PATIENCE = 60  # seconds; only a hang takes this long


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.mark.parametrize("trouble", [Reply(status=429), Reply(status=503), Reply("")])
def test_passing_trouble_is_tried_again(large, serve, trouble):
    replies = iter([trouble, trouble, "Hallo"])
    large.answer = lambda _: next(replies)
    assert serve(large.ref())("Hello").text == "Hallo"


def test_a_short_retry_after_is_waited_for(large, serve):
    arrivals = []

    def answer(_):
        arrivals.append(time.monotonic())
        return "Hallo" if arrivals[1:] else Reply(status=429, headers={"Retry-After": "0.3"})

    large.answer = answer
    assert serve(large.ref())("Hello").text == "Hallo"
    assert arrivals[1] - arrivals[0] >= 0.29


@pytest.mark.parametrize(
    ("trouble", "calls", "cause"),
    [
        (Reply(status=500), 3, "HTTP 500"),
        (Reply(status=401), 1, "check the key"),
        (Reply(status=429, headers={"Retry-After": "120"}), 1, "HTTP 429"),
        (Reply(status=307, headers={"Location": "/elsewhere"}), 1, "HTTP 307"),
        (Reply(hang=True), 1, "no reply within 2 s"),
    ],
)
def test_a_server_that_is_down_is_left_alone(large, serve, trouble, calls, cause):
    large.answer = lambda _: trouble
    translate = serve(large.ref(f"concurrency=1&timeout={2 if trouble.hang else PATIENCE}"))
    for text in ("Hello. Good morning. Good night.", "Thank you."):
        with pytest.raises(UnavailableError, match=cause):
            translate(text)
    assert len(large.calls) == calls


def test_a_server_that_comes_back_is_used_again(large, serve, parrot, monkeypatch):
    monkeypatch.setattr("dragoman.translating.translators.remote.client.REST_SECONDS", 0)
    translate = serve(large.ref(), parrot)
    large.answer = lambda _: Reply(status=502)
    assert translate("Hello").model == "parrot"
    large.answer = lambda _: "Hallo"
    assert translate("Hello").text == "Hallo"


def test_calls_are_bounded_hold_up_no_other_model_and_end_with_their_request(large, serve, parrot):
    large.answer = lambda _: Reply(hang=True)
    translate = serve(large.ref("concurrency=3"), parrot)

    async def scenario():
        request = asyncio.create_task(translate.work([f"Open door {n}." for n in range(20)]))
        await until(lambda: large.in_flight == 3)
        assert (await translate.work(["Hello"], model="parrot"))[0].text == "The"
        assert large.most_in_flight == 3
        request.cancel()
        await until(lambda: large.in_flight == 0)

    asyncio.run(scenario())
    assert len(large.calls) < 20


def test_no_proxy_sees_the_text(large, serve, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        large.answer = lambda _: "Hallo"
        assert serve(large.ref())("Hello").text == "Hallo"


@pytest.fixture(scope="module")
def llama_server(tmp_path_factory):
    pytest.importorskip("gguf")
    if not (program := shutil.which("llama-server")):
        pytest.skip("needs llama.cpp's llama-server")
    model = write_random_llama(tmp_path_factory.mktemp("llama") / "random.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "-m", model, "--host", "127.0.0.1", "--port", str(port), "-t", "1"]
    command += ["--api-key", "secret", "--chat-template", "chatml"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:

        def is_ready():
            assert process.poll() is None
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                return True
            return False

        try:
            asyncio.run(until(is_ready))
            yield f"openai:http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.parametrize("prompt", ["general", "hy-mt", "translategemma"])
def test_a_real_llama_server(llama_server, serve, parrot, monkeypatch, prompt):
    ref = f"{llama_server}?prompt={prompt}#random"
    with pytest.raises(UnavailableError, match="HTTP 401"):
        serve(ref)("Hello")
    monkeypatch.setenv("DRAGOMAN_OPENAI_API_KEY", "secret")
    result = serve(ref, parrot)("Hello")
    assert result.text == "The"
    assert "the reply of random was cut off" in result.warnings[-1].message
