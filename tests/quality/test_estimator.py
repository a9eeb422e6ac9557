"""The real encoder, which is pulled once into a store that later runs of the tests use again."""

import os

import pytest
from platformdirs import user_cache_path

from dragoman.cli.main import run
from dragoman.translating.quality.estimator import Estimator
from dragoman.translating.quality.score import LOW_QUALITY, SentencePair, mean_log_probability

SOURCE = "The baker opened his shop early, because the whole village wanted fresh bread."
GERMAN = "Der Bäcker öffnete seinen Laden früh, weil das ganze Dorf frisches Brot wollte."


@pytest.fixture(scope="module", autouse=True)
def _lasting_store():
    with pytest.MonkeyPatch.context() as patch:
        folder = os.environ.get("DRAGOMAN_TEST_HOME") or user_cache_path("dragoman-tests")
        patch.setenv("DRAGOMAN_HOME", str(folder))
        yield


@pytest.fixture(scope="module")
def estimate(_lasting_store):
    estimator = Estimator.load(threads=1)
    return lambda *pair: estimator.estimate([SentencePair(*pair)])[0]


@pytest.mark.parametrize(
    "translation",
    [
        GERMAN,
        "Пекарь рано открыл свой магазин, потому что вся деревня хотела свежего хлеба.",
        "面包师很早就开了店，因为全村都想要新鲜的面包。",
    ],
)
def test_a_good_translation_gets_no_warning(estimate, translation):
    result = estimate(SOURCE, translation)
    assert LOW_QUALITY < result.score < 1
    assert result.warning(SOURCE) is None


@pytest.mark.parametrize(
    "translation",
    [
        "Morgen soll es im Norden stark regnen.",
        "Der Bäcker öffnete seinen Laden früh.",
        GERMAN.replace("Brot", "Benzin").replace("Dorf", "Raumschiff"),
        "Der Bäcker öffnete" + " seinen Laden" * 9,
        SOURCE,
        "",
    ],
    ids=["another", "dropped", "swapped", "loop", "untranslated", "empty"],
)
def test_a_fault_gets_a_warning(estimate, translation):
    assert estimate(SOURCE, translation).warning(SOURCE).code == "low_quality"


def test_the_score_does_not_follow_length(estimate):
    once, often = estimate(SOURCE, GERMAN), estimate(f"{SOURCE} " * 3, f"{GERMAN} " * 3)
    assert often.score == pytest.approx(once.score, abs=0.1)


def test_the_models_confidence_counts(estimate):
    unsure, unknown, sure = (estimate(SOURCE, GERMAN, each).score for each in (-2.0, None, -0.05))
    assert 0 < unsure < unknown < sure < 1


@pytest.mark.parametrize("source", ["Empty", "Delete {name} at https://example.org/a/b", "42 %"])
def test_a_few_words_are_too_short_to_judge(estimate, source):
    result = estimate(source, "Empörung")
    assert not result.doubtful
    assert result.warning(source).code == "too_short_to_judge"


def test_undoing_the_length_penalty():
    assert mean_log_probability(-14 / 2**0.6, 7, 0.6) == pytest.approx(-2)


def test_the_command_prints_one_score_a_line(tmp_path, estimate, capsys):
    (tmp_path / "a").write_text(f"{SOURCE}\r\n\r\nEmpty\r\n{SOURCE}\r\n", "utf-16")
    (tmp_path / "b").write_text(f"{GERMAN}\n\nLeer\n\n", "utf-8")
    command = ["estimate", str(tmp_path / "a"), str(tmp_path / "b"), "--from", "en", "--to", "de"]
    assert run(command) == 0
    printed = capsys.readouterr()
    expected = [estimate(SOURCE, GERMAN).score, 1, estimate("Empty", "Leer").score, 0]
    assert [*map(float, printed.out.splitlines())] == pytest.approx(expected, abs=1e-3)
    assert "too short to judge" in printed.err and "line 2, 3" in printed.err

    (tmp_path / "b").write_text("one line")
    assert run(command) == 1
    assert "has 4 lines" in capsys.readouterr().err
