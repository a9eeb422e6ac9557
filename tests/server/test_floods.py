"""More clients than the queue holds, which ask again at once."""

import asyncio

import pytest

from benchmarks.speed.flood import keep_asking
from dragoman.server.http import intake
from dragoman.server.http.pushback import Pushback
from tests.support.bundles import ENGLISH
from tests.support.firefox import real_firefox_bundle
from tests.support.server import server_process


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = ["--model", str(real_firefox_bundle().path), "--cache-size", "0", "--threads", "1"]
    with server_process(
        tmp_path_factory.mktemp("flood"), *options, "--queue-characters", "8000"
    ) as it:
        yield it


@pytest.mark.parametrize("reconnect", [False, True], ids=["kept alive", "new connections"])
def test_a_flood_gets_only_translations_and_refusals(server, reconnect):
    bodies = [{"q": text, "source": "en", "target": "pt"} for text in ENGLISH]
    outcome = keep_asking(server.client.base_url.port, bodies, 2000, 1.5, reconnect=reconnect)
    assert set(outcome.replies) == {200, 429}
    assert server.client.get("/health").status_code == 200
    assert server.metric("dragoman_queue_characters") == 0


def holds(pushback, clients):
    return [pushback.seconds_to_hold(client, retry_after=1) for client in clients]


def test_a_connection_that_asks_too_soon_is_paced_and_a_patient_one_is_not():
    now = 100.0
    pushback = Pushback(lambda: now)
    held = holds(pushback, [("a", 1)] * 2000)
    assert (held[200], held[501], held[-1]) == pytest.approx((0, 1, 3), abs=0.01)
    assert holds(pushback, [("a", 2), ("a", 2)]) == [0, 3]
    assert holds(pushback, [("a", 3)]) == [0]
    now += 1
    assert holds(pushback, [("a", 3)]) == [0]


def test_an_address_that_keeps_connecting_is_paced_and_another_is_not():
    pushback = Pushback(lambda: 100.0)
    held = holds(pushback, [("a", port) for port in range(2000)])
    assert (held[200], held[-1]) == (0, 3)
    assert holds(pushback, [("b", 1)]) == [0]


def test_a_crowd_starts_in_order_over_many_turns_and_what_would_wait_too_long_is_surplus(
    monkeypatch,
):
    monkeypatch.setattr(intake, "_LONGEST_WAIT_SECONDS", 0)
    started = []

    async def crowd():
        line = intake.Intake()
        assert not any(line.add(lambda n=n: started.append(n)) for n in range(100))
        await asyncio.sleep(0)
        assert 0 < len(started) < 20
        await asyncio.sleep(0)
        assert line.add(lambda: started.append("surplus"))
        while len(started) < 101:
            await asyncio.sleep(0)
        assert not line.add(lambda: None)

    asyncio.run(crowd())
    assert started.index("surplus") < 90
    assert [each for each in started if each != "surplus"] == list(range(100))
