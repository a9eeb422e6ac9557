"""POST /translate, through the real engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bundles import ENGLISH
from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server, wait_until

FORM = {"q": "Größe & Maß\r\n", "source": "en", "target": "de", "beam_size": "2"}


@pytest.fixture(scope="module")
def real(t5_small):
    with running_server([t5_small], cache_size=0, threads=2) as server:
        yield server


def test_translates_both_sentences(real):
    reply = real.translate("The house is wonderful. My brother bought it on Friday.").json()
    assert reply["translatedText"].startswith("Das Haus ist wunderbar. Mein Bruder")
    assert reply["model"] == "google-t5/t5-small"
    assert reply["warnings"] == []
    assert len(reply) == 3


def test_a_literal_end_mark_is_text(real):
    text = real.translate("The house </s> is wonderful.").json()["translatedText"]
    assert "</s>" in text
    assert "wunder" in text


def test_the_answer_is_the_same_under_concurrent_load(real):
    sentences = ENGLISH[:6]
    alone = [real.translate(each).json()["translatedText"] for each in sentences]
    with ThreadPoolExecutor(12) as pool:
        replies = pool.map(real.translate, sentences * 2)
    assert [each.json()["translatedText"] for each in replies] == alone * 2


def test_alternatives_and_details_have_an_entry_for_each_item(real):
    reply = real.translate(["Please close the window.", ""], alternatives=2, details=True).json()
    (best, empty), (others, none) = reply["translatedText"], reply["alternatives"]
    assert others
    assert len({best, *others}) == 1 + len(others) <= 3
    assert (empty, none) == ("", [])
    [segment], [] = reply["segments"]
    assert (segment["source"], segment["translation"]) == ("Please close the window.", best)
    assert segment["score"] < 0
    assert segment["alignment"]


def test_a_client_that_leaves_frees_the_engine(real):
    finished = real.metric("dragoman_sentences_total")
    texts = [f"We planted {count} apple trees behind the old school." for count in range(1000)]
    with real.send_only(texts):
        wait_until(lambda: real.metric("dragoman_sentences_running"))
    wait_until(lambda: not real.metric("dragoman_sentences_running"))
    for level in ("batch_rows", "sentences_waiting", "queue_characters"):
        wait_until(lambda name=level: not real.metric(f"dragoman_{name}"))
    assert real.metric("dragoman_sentences_total") - finished < 500


@pytest.mark.parametrize("q", ["", " \n", [], ["", ""]])
def test_nothing_comes_back_as_nothing(parrots, q):
    assert parrots.translate(q).json()["translatedText"] == q


def test_a_model_can_be_chosen(parrots):
    replies = [parrots.translate(model=model).json() for model in (None, "second")]
    assert [each["model"] for each in replies] == ["parrot", "second"]
    assert replies[0]["translatedText"] != replies[1]["translatedText"]


def test_a_pivot_is_reported_and_listed(parrots):
    reply = parrots.translate("Hello.", source="FR-ca").json()
    assert (reply["via"], reply["model"]) == ("en", "french+parrot")
    assert parrots.client.get("/languages").json() == [
        {"code": "de", "name": "German", "targets": []},
        {"code": "en", "name": "English", "targets": ["de"]},
        {"code": "fr", "name": "French", "targets": ["de", "en"]},
    ]
    assert parrots.client.post("/languages").json() == parrots.client.get("/languages").json()


def test_info_tells_what_is_in_use(parrots):
    info = parrots.client.get("/info").json()
    assert (info["device"], info["precision"]) == ("cpu", "int8")
    assert [model["pairs"] for model in info["models"]] == [["en-de"], ["en-de"], ["fr-en"]]
    assert info["limits"]["max_characters"] == 200_000


@pytest.mark.parametrize(
    "sent",
    [
        {"data": FORM},
        {"params": FORM},
        {"files": {name: (None, value) for name, value in FORM.items()}},
        {"files": {"q": ("a.txt", FORM["q"].encode("utf-8-sig"))}, "params": FORM | {"q": "no"}},
        {"json": FORM | {"beam_size": 2, "format": "", "glossary": None, "unknown": 1}},
        {"json": {"text": FORM["q"], "source": "en", "target": "de", "beam_size": 2}},
    ],
)
def test_every_way_of_sending_parameters_means_the_same(sent):
    service = ScriptedService()
    with running_server(service) as server:
        assert server.client.post("/translate", **sent).status_code == 200
    [call] = service.calls
    assert (call["texts"], call["options"].beam_size) == ([FORM["q"]], 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_editors_save_it(encoding):
    body = '{"q": "é \\ud83d\\ude00", "source": "en", "target": "de"}'.encode(encoding)
    with running_server(ScriptedService()) as server:
        headers = {"content-type": "application/json"}
        reply = server.client.post("/translate", content=body, headers=headers)
    assert reply.json()["translatedText"] == "É 😀"


def test_options_reach_the_translator():
    service = ScriptedService()
    options = {"length_penalty": 1, "split_sentences": False, "translate_hashtags": True}
    with running_server(service, max_depth=9) as server:
        server.translate(format="HTML", alternatives="3", glossary={"a": "b"}, **options)
    expected = options | {"format": "html", "alternatives": 3, "glossary": {"a": "b"}}
    assert (expected | {"max_depth": 9}).items() <= vars(service.calls[0]["options"]).items()
