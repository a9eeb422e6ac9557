"""One function for each target that the server is held to. Each yields (finding, whether met)."""

import contextlib
import random
import signal
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence

import gevent
from harness import Reply, traffic
from locust import User, constant, task
from locust.exception import StopUser
from locustfile import DocumentSender, ListSender, Typist
from raw_users import Flood, Quitter
from team_user import Reviewer, TeamMember
from user import TranslationUser

from benchmarks.server_process import ServerProcess

Findings = Iterator[tuple[str, bool]]

_SATURATING_USERS = 256  # enough to fill the batches on a CPU, and too few to fill the queue
_WARM_UP_SHARE = 0.25


class Hurried(TranslationUser):
    @task
    def sentence(self) -> None:
        self.translate("sentence", self.texts.sentence())


class Prober(TranslationUser):
    wait_time = constant(0.5)

    @task
    def health(self) -> None:
        self.client.get("/health", name="health")


def overload(server: ServerProcess, seconds: float) -> Findings:
    """Ten times capacity. Capacity is measured first, for up to another minute."""
    with traffic(server, {Hurried: _SATURATING_USERS, TeamMember: 1}) as outcomes:
        peak = _translations_a_second(outcomes, min(seconds, 60))
    if not peak:
        raise SystemExit("nothing was translated while capacity was measured; run for longer")
    server.work_held()
    Flood.per_second = 10 * peak
    with traffic(server, {Flood: 1, Prober: 1, TeamMember: 1}) as outcomes:
        cpu_before = time.process_time()
        rate = _translations_a_second(outcomes, seconds)
        own_cores = (time.process_time() - cpu_before) / seconds
    probes = [each for each in outcomes if each.name == "health"]
    asked = [each for each in outcomes if each.name != "health"]
    offered = len(asked) / seconds / peak
    yield f"offered {offered:.1f} times capacity; Locust used {own_cores:.2f} cores", offered >= 9
    yield _no_faults(asked)
    yield _files_done(asked)
    yield (
        f"{rate:.1f} translations/s, {rate / peak:.0%} of the peak of {peak:.1f}; target over 85%",
        rate > 0.85 * peak,
    )
    slowest = max(each.seconds for each in probes)
    healthy = all(each.status == 200 for each in probes)
    yield f"slowest /health {slowest:.3f} s; target 200 within 1 s", healthy and slowest < 1


def document(server: ServerProcess, seconds: float) -> Findings:
    """Single sentences, for half the time alone and for half beside a long document."""
    sentences = [TranslationUser.texts.sentence() for _ in range(10_000)]

    class Reader(TranslationUser):
        @task
        def the_same_sentences_each_time(self) -> None:
            for sentence in sentences:
                self.translate("sentence", sentence)
                gevent.sleep(random.uniform(0.1, 0.9))

    class Publisher(TranslationUser):
        @task
        def document(self) -> None:
            self.translate("document", self.texts.document(100_000))

    with traffic(server, {Reader: 1}) as alone:
        time.sleep(seconds / 2)
    server.work_held()
    with traffic(server, {Publisher: 1}) as documents:
        while not server.metric("dragoman_sentences_running") and not documents:
            time.sleep(0.1)
        decoded_before = server.metric("dragoman_sentences_total")
        with traffic(server, {Reader: 1}) as beside:
            time.sleep(seconds / 2)
        decoded = server.metric("dragoman_sentences_total") - decoded_before - len(beside)
    count = min(len(alone), len(beside))
    if count < 2:
        raise SystemExit("too few sentences were answered for a percentile; run for longer")
    idle, busy = _p95(alone[:count]), _p95(beside[:count])
    yield _no_faults(alone + beside + documents, allowed=(200,))
    yield (
        f"p95 of {count} sentences {busy:.2f} s, {busy / idle:.1f} times the idle {idle:.2f} s; "
        "target at most 4 times",
        busy <= 4 * idle,
    )
    yield f"the document went on at {decoded / (seconds / 2):.1f} sentences/s", decoded > 0


def soak(server: ServerProcess, seconds: float) -> Findings:
    """Mixed load with disconnects. The first quarter is the warm-up."""
    megabytes = []
    users: dict[type[User], int] = {
        Typist: 16,
        ListSender: 3,
        DocumentSender: 1,
        TeamMember: 2,
        Reviewer: 2,
        Quitter: 2,
    }
    with traffic(server, users) as outcomes:
        # The attention caches become resident only as they are used, so fill the batches once.
        with traffic(server, {Hurried: _SATURATING_USERS}):
            time.sleep(seconds * _WARM_UP_SHARE / 5)
        time.sleep(seconds * _WARM_UP_SHARE * 4 / 5)
        end = time.monotonic() + seconds * (1 - _WARM_UP_SHARE)
        while time.monotonic() < end:
            megabytes.append(server.metric("dragoman_process_resident_memory_bytes") / 1e6)
            time.sleep(min(5, seconds / 20))
    warm, most = megabytes[0], max(megabytes)
    yield _no_faults(outcomes)
    yield _files_done(outcomes)
    yield (
        f"memory {warm:.0f} MB after warm-up, {megabytes[-1]:.0f} MB at the end, "
        f"{most / warm - 1:+.1%} at most; target within 5%",
        most <= 1.05 * warm,
    )
    held = server.work_held()
    yield f"rows, sentences and queue held when idle: {held:g}; target 0", held == 0


def sigterm(server: ServerProcess, seconds: float) -> Findings:
    """Stops a server that has sentences and documents in progress."""

    class Steady(TranslationUser):
        @task
        def until_turned_away(self) -> None:
            text = self.texts.document(3_000) if random.random() < 0.05 else self.texts.sentence()
            if self.translate("text", text)[0] not in (200, 429):
                raise StopUser

    users = 48
    with traffic(server, {Steady: users}) as outcomes:
        time.sleep(seconds)
        signalled = time.monotonic()
        server.process.send_signal(signal.SIGTERM)
        time.sleep(0.1)
        ready = 0
        with contextlib.suppress(OSError):
            ready, _ = server.get("/ready")
        code = server.process.wait(timeout=TranslationUser.network_timeout)
        drained = time.monotonic() - signalled
        time.sleep(1)
    # Each user ends at a 503, which says that its request was not accepted. All else is a loss.
    turned_away = [each for each in outcomes if each.status == 503 and each.answered > signalled]
    lost = sum(bool(each.fault) for each in outcomes) - len(turned_away)
    finished = sum(each.status == 200 and each.answered > signalled for each in outcomes)
    yield f"/ready answered {ready} after the signal; target 503", ready == 503
    yield (
        f"{finished} requests finished after the signal, {lost} lost; target none lost",
        finished > 0 and not lost and len(turned_away) == users,
    )
    yield f"exit code {code} after {drained:.1f} s; target 0", code == 0


def _translations_a_second(outcomes: list[Reply], seconds: float) -> float:
    """Lets the traffic run for this long, and counts what comes after the warm-up."""
    time.sleep(seconds * _WARM_UP_SHARE)
    start = time.monotonic()
    time.sleep(seconds * (1 - _WARM_UP_SHARE))
    good = [each for each in outcomes if each.name == "sentence" and not each.fault]
    return sum(each.answered > start for each in good) / (time.monotonic() - start)


def _no_faults(
    outcomes: Sequence[Reply], allowed: Sequence[int] = (200, 201, 202, 204, 429)
) -> tuple[str, bool]:
    counts = Counter(each.fault or each.status for each in outcomes)
    seen = ", ".join(f"{count} x {what}" for what, count in counts.most_common())
    target = " or ".join(map(str, allowed))
    return f"replies: {seen}; target only {target}", bool(counts) and set(counts) <= set(allowed)


def _files_done(outcomes: Sequence[Reply]) -> tuple[str, bool]:
    done = sum(each.name == "result" and each.status == 200 for each in outcomes)
    saved = sum(each.name == "saved" and each.status == 200 for each in outcomes)
    finding = f"{done} files translated with a stored glossary, and {saved} PDFs reviewed"
    return f"{finding}; target at least 1 of each", done > 0 and saved > 0


def _p95(outcomes: Sequence[Reply]) -> float:
    return statistics.quantiles([each.seconds for each in outcomes], n=20, method="inclusive")[-1]
