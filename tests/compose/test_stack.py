"""The image and the Compose files, running. `make test-compose` gets the images first."""

import io
import json
import os
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest

from tests.compose import podman
from tests.compose.stack import ENGINE_VARIABLE, new_stack, wait_for
from tests.support import office, pdf

pytestmark = pytest.mark.compose

PAIR = {"source": "en", "target": "pt"}
ENGLISH, PORTUGUESE = "The house is wonderful.", "A casa é maravilhosa."
POSTGRESQL = {
    "COMPOSE_PROFILES": "postgres",
    "POSTGRES_PASSWORD": "chosen",
    "DRAGOMAN_DATABASE_URL": "postgresql://dragoman:${POSTGRES_PASSWORD}@postgres/dragoman",
}


@pytest.fixture(scope="module")
def engine():
    name = os.environ[ENGINE_VARIABLE]
    if name == "docker":
        yield name
        return
    with podman.service() as socket, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", socket)
        yield name


@pytest.fixture(scope="class")
def stack(engine, tmp_path_factory):
    """What `docker compose up` gives without any choices."""
    with new_stack(tmp_path_factory.mktemp("stack"), engine) as stack:
        stack.up()
        yield stack


def translate(stack, q=ENGLISH, **fields):
    return stack.api.post("/translate", json=PAIR | {"q": q} | fields)


def translate_file(stack, name, content, **fields):
    """Gives the path of the result."""
    reply = stack.api.post("/documents", data=PAIR | fields, files={"file": (name, content)})
    assert reply.status_code == 202, reply.text
    job = f"/documents/{reply.json()['id']}"
    wait_for(lambda: stack.api.get(job).json()["status"] in ("done", "error"))
    assert stack.api.get(job).json()["error"] is None
    return f"{job}/result"


def remember(stack, source, target):
    entries = PAIR | {"entries": [{"source": source, "target": target}]}
    stack.api.post("/memories/shop/entries", json=entries).raise_for_status()


def add_key(stack, name):
    key = stack.inside("dragoman", "keys", "add", name).strip()
    stack.api.headers["Authorization"] = f"Bearer {key}"
    wait_for(lambda: stack.api.get("/key").json().get("name") == name)


class TestWithoutChoices:
    def test_a_model_is_pulled_at_its_first_request(self, stack):
        assert translate(stack).json()["translatedText"] == PORTUGUESE
        assert list((stack.folder / "models").glob("*en-pt"))

    def test_a_word_file_is_translated(self, stack):
        path = translate_file(stack, "a.docx", office.word_file(office.run(ENGLISH, "<w:b/>")))
        [paragraph] = docx.Document(io.BytesIO(stack.api.get(path).content)).paragraphs
        assert [(run.text, run.bold) for run in paragraph.runs] == [(PORTUGUESE, True)]

    def test_a_pdf_is_translated_with_fonts_for_every_script(self, stack):
        others = {"Sign in.": "ログイン", "Good morning.": "नमस्ते", "Thank you.": "ขอบคุณ"}
        for source, target in others.items():
            remember(stack, source, target)
        content = pdf.flowed([pdf.paragraph(text, spaceAfter=30) for text in (ENGLISH, *others)])
        path = translate_file(stack, "a.pdf", content, memory="shop")
        result = stack.api.get(path).content
        assert pdf.extracted(result) == " ".join([PORTUGUESE, *others.values()])

    def test_the_image_is_small_and_has_both_runners(self, stack):
        size = int(stack.inside("du", "--summarize", "--block-size=1", "/opt/dragoman").split()[0])
        assert size < 450e6
        assert "compiled, for" in stack.inside("dragoman", "doctor")
        stack.inside("sh", "-c", f"echo {ENGLISH} > /tmp/a.txt")
        options = ("--from=en", "--to=pt", "--precision=float32")  # which takes ONNX Runtime
        assert stack.inside("dragoman", "translate", "/tmp/a.txt", *options).strip() == PORTUGUESE

    def test_other_websites_and_host_names_are_refused(self, stack):
        foreign = {"Origin": "https://shop.example"}
        assert (
            stack.api.post("/translate", data=PAIR | {"q": "a"}, headers=foreign).status_code == 403
        )
        assert stack.api.get("/memories", headers={"Host": "shop.example"}).status_code == 403
        assert stack.api.get("/memories").status_code == 200

    def test_prometheus_scrapes_a_port_that_is_not_published(self, stack):
        translate(stack).raise_for_status()
        prometheus = stack.client("PROMETHEUS_PORT")
        query = {"query": 'dragoman_requests_total{route="/translate", status="200"} > 0'}
        wait_for(lambda: prometheus.get("/api/v1/query", params=query).json()["data"]["result"])
        assert prometheus.get("/api/v1/rules").json()["data"]["groups"]
        ports = stack.state("dragoman")["Publishers"]
        published = [(each["URL"], each["TargetPort"]) for each in ports if each["PublishedPort"]]
        assert published == [("127.0.0.1", 8000)]

    def test_grafana_has_the_dashboard_and_its_data(self, stack, engine):
        if engine == "stand-ins":
            pytest.skip("Debian has no Grafana")
        grafana = stack.client("GRAFANA_PORT")
        dashboard = json.loads(
            (stack.folder / "deploy/grafana/dashboards/dragoman.json").read_text()
        )
        wait_for(lambda: grafana.get(f"/api/dashboards/uid/{dashboard['uid']}").is_success)
        query = "/api/datasources/proxy/uid/prometheus/api/v1/query?query=up"
        wait_for(lambda: grafana.get(query).json()["data"]["result"])

    def test_locust_sends_load_from_its_page(self, stack):
        stack.compose("--profile=loadtest", "up", "--detach", "--no-build")
        locust = stack.client("LOCUST_PORT")
        wait_for(lambda: locust.get("/").is_success)
        form = {"user_count": 20, "spawn_rate": 20, "run_time": "60", "target": "pt"}
        assert locust.post("/swarm", data=form).json()["success"]

        def total():
            return locust.get("/stats/requests").json()["stats"][-1]

        wait_for(lambda: total()["num_requests"] >= 50)
        assert total()["num_failures"] == 0
        locust.post("/stop").raise_for_status()


@pytest.mark.parametrize(
    "choices",
    [{}, POSTGRESQL, {"DRAGOMAN_PROCESSES": "2"}],
    ids=["sqlite", "postgresql", "two processes"],
)
def test_new_containers_have_the_keys_memories_jobs_and_models(tmp_path, engine, choices):
    with new_stack(tmp_path, engine, **choices) as stack:
        stack.up()
        add_key(stack, "wiki")
        remember(stack, "Sign in", "Entre já")
        result = translate_file(stack, "a.txt", ENGLISH)
        assert (tmp_path / "models/dragoman.db").exists() == (choices != POSTGRESQL)

        stack.compose("down")
        stack.up("dragoman")  # without the mirror
        reply = translate(stack, ["Sign in", ENGLISH], memory="shop")
        assert reply.json()["translatedText"] == ["Entre já", PORTUGUESE]
        assert stack.api.get(result).text == PORTUGUESE
        del stack.api.headers["Authorization"]
        assert translate(stack).status_code == 400
        stack.compose("stop")
        assert stack.state("dragoman")["ExitCode"] == 0


def test_a_stop_answers_what_was_accepted_and_exits_with_0(tmp_path, engine):
    texts = [f"{pdf.SENTENCES[0]} It has done so {count} times. " * 2 for count in range(400)]
    slow = {"DRAGOMAN_CACHE_SIZE": "0", "DRAGOMAN_PROCESSES": "1", "DRAGOMAN_THREADS": "1"}
    with (
        new_stack(tmp_path, engine, **slow) as stack,
        ThreadPoolExecutor() as pool,
    ):
        stack.up()
        translate(stack).raise_for_status()
        reply = pool.submit(translate, stack, texts, beam_size=8)
        wait_for(lambda: "dragoman_sentences_waiting 0.0" not in stack.api.get("/metrics").text)
        stack.compose("stop")
        assert len(reply.result().json()["translatedText"]) == len(texts)
        assert '"draining", "requests": 1' in stack.compose("logs", "dragoman")
        assert stack.state("dragoman")["ExitCode"] == stack.state("prometheus")["ExitCode"] == 0


def test_a_chosen_host_needs_a_key(tmp_path, engine):
    with new_stack(tmp_path, engine, DRAGOMAN_HOST="127.0.0.1") as stack:
        stack.up()
        assert translate(stack).status_code == 503
        add_key(stack, "wiki")
        assert translate(stack).json()["translatedText"] == PORTUGUESE


def test_a_server_that_had_keys_stays_closed_when_its_store_is_lost(tmp_path, engine):
    with new_stack(tmp_path, engine) as stack:
        stack.up()
        add_key(stack, "wiki")
        stack.compose("down")
        stack.empty_the_store()
        stack.up()
        del stack.api.headers["Authorization"]
        assert translate(stack).status_code == 503
