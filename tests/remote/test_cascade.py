"""The quality score and the cascade, with a scripted judge."""

import pytest

from dragoman import Translator
from dragoman.errors import InputError
from dragoman.server.running import load_service
from dragoman.translating.quality.score import Estimate
from tests.support.large_model import Reply
from tests.support.server import running_server

# The local model writes "The" for each of these.
TEXT = "Good\nWeak\nHard\nTiny"
FIRST_SCORES = {"Good": 0.9, "Weak": 0.2, "Hard": 0.3, "Tiny": 0.0}
SECOND = {"Weak": ("Schwach", 0.8), "Hard": ("Falsch", 0.1)}


class ScriptedEstimator:
    def __init__(self):
        self.pairs = []

    def estimate(self, pairs):
        self.pairs += pairs
        second = dict(SECOND.values())
        return [
            Estimate(second.get(p.translation, FIRST_SCORES[p.source]), p.source == "Tiny")
            for p in pairs
        ]


@pytest.fixture(autouse=True)
def estimator(monkeypatch):
    scripted = ScriptedEstimator()
    monkeypatch.setattr(
        "dragoman.translating.review.judge._load_estimator", lambda threads: scripted
    )
    return scripted


@pytest.mark.parametrize(("source", "evidence"), [("en", True), ("fr", False)])
def test_quality_scores_each_segment_from_end_to_end(serve, parrot, estimator, source, evidence):
    result = serve(parrot)(TEXT, source=source, quality=True)
    assert [segment.quality for segment in result.segments] == [0.9, 0.2, 0.3, None]
    assert [each.code for each in result.warnings] == ["low_quality"] * 2 + ["too_short_to_judge"]
    assert {pair.log_probability is not None for pair in estimator.pairs} == {evidence}


def test_a_sentence_is_judged_once(serve, parrot, estimator):
    translate = serve(parrot)
    for text in ("Good\nGood", "Good\nWeak"):
        translate(text, quality=True)
    assert [pair.source for pair in estimator.pairs] == ["Good", "Weak"]


def test_one_owners_answers_and_scores_are_not_anothers(large, serve, parrot, estimator):
    large.answer = lambda text: SECOND[text][0]
    translate = serve(parrot, escalate_to=large.ref())
    work = []
    for owner in "aab":
        translate("Weak", quality=True, owner=owner)
        work.append((len(large.calls), len(estimator.pairs)))
    assert work == [(1, 3), (1, 3), (2, 6)]


def test_a_doubt_says_if_scores_run_low_for_its_language(large, serve):
    large.answer = lambda _: "Dhaifu"
    translate = serve(large.ref("languages=en+de+sw"))
    for target, is_said in (("sw", True), ("de", False)):
        [warning] = translate("Weak", target=target, quality=True).warnings
        assert warning.message.endswith("scores run low for Swahili") == is_said


def test_only_doubtful_sentences_are_escalated_and_the_better_answer_stays(large, serve, parrot):
    large.answer = lambda text: SECOND[text][0]
    translate = serve(parrot, escalate_to=large.ref())
    result = translate(TEXT, quality=True)
    assert (result.text, result.model) == ("The\nSchwach\nThe\nThe", "parrot, big")
    assert [segment.model for segment in result.segments] == ["parrot", "big", "parrot", "parrot"]
    assert result.segments[1].quality == 0.8
    assert len(large.calls) == 2
    assert translate.service.reviser.written == {"parrot": 3, "big": 1}
    assert translate.service.reviser.escalations == {"replaced": 1, "kept": 1}


def test_the_second_model_wins_a_near_tie(large, serve, parrot, monkeypatch):
    monkeypatch.setitem(SECOND, "Hard", ("Schwer", 0.28))
    large.answer = lambda text: SECOND[text][0]
    assert serve(parrot, escalate_to=large.ref())("Hard").text == "Schwer"


def test_a_second_model_that_is_down_costs_no_sentence(large, serve, parrot):
    large.answer = lambda _: Reply(status=500)
    translate = serve(parrot, escalate_to=large.ref(), escalate_below=0.25)
    assert translate(TEXT).text == "The\nThe\nThe\nThe"
    assert translate.service.reviser.escalations == {"failed": 1}


def test_the_second_model_may_be_local(large, serve, parrot):
    large.answer = lambda _: "Falsch"
    result = serve(large.ref(), escalate_to=parrot)("Good")
    assert (result.text, result.model) == ("The", "parrot")


def test_a_threshold_needs_a_second_model(serve, parrot):
    with pytest.raises(InputError, match="needs a model"):
        serve(parrot, escalate_below=0.5)


def test_the_reply_and_the_metrics_say_who_wrote_what(large, parrot):
    large.answer = lambda text: SECOND[text][0]
    with running_server(load_service, model=[parrot], escalate_to=large.ref()) as server:
        reply = server.translate(["Good", "Weak\nHard"], quality=True).json()
        assert (reply["translatedText"], reply["model"]) == (["The", "Schwach\nThe"], "parrot, big")
        written = [(each["model"], each["quality"]) for each in reply["segments"][1]]
        assert written == [("big", 0.8), ("parrot", 0.3)]
        [warning] = reply["warnings"]
        assert (warning["item"], warning["code"], warning["quality"]) == (1, "low_quality", 0.3)
        assert server.metric("dragoman_sentences_written_total", model="parrot") == 2
        assert server.metric("dragoman_escalations_total", outcome="replaced") == 1
        assert server.metric("dragoman_remote_calls_total", model="big", outcome="ok") == 2


def test_the_cascade_from_python(large, parrot):
    large.answer = lambda text: SECOND[text][0]
    with Translator(parrot, threads=1, escalate_to=large.ref(), escalate_below=0.25) as translator:
        result = translator.translate("Weak\nHard", source="en", target="de", quality=True)
    assert result.text == "Schwach\nThe"
    assert [(each.code, each.quality) for each in result.warnings] == [("low_quality", 0.3)]
