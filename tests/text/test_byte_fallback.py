"""Vocabularies that spell unknown characters as bytes, as Mozilla's current ones do."""

import pytest

from dragoman.engine.tasks import Hypothesis
from dragoman.translating.translators.lexicon import VocabularyLexicon
from tests.support.handles import ScriptedHandle, translate


@pytest.fixture
def lexicon(with_bytes):
    return VocabularyLexicon(with_bytes.source_vocabulary, "en")


def byte_ids(bundle, content):
    return [bundle.target_vocabulary.id_of(f"<0x{byte:02X}>") for byte in content]


@pytest.mark.parametrize(
    ("target", "text", "shown"),
    [
        ("de", "It costs ¥ or ₹ now.", "It costs X1 or X2 now."),
        ("de", "We flew to Łódź and Москва.", "We flew to X1 and X2."),
        ("de", "He said “no” – twice.", 'He said "no" - twice.'),
        ("de", "A naïve façade at 30°C.", "A naïve façade at 30°C."),
        ("de", "Naïve, but Tom & Jerry won.", "Naïve, but Tom & Jerry won."),
        ("de", "We saw Úna there.", "We saw Úna there."),  # its small letter has a piece
        ("zh", "We flew to Łódź and Москва.", "We flew to Łódź and X1."),
        ("en", "好的鸭子名字。", "好的鸭子名字。"),
        ("en", "好的Erdoğan名字。", "好的X1名字。"),
    ],
)
def test_only_the_languages_own_words_reach_the_model_as_bytes(with_bytes, target, text, shown):
    handle = ScriptedHandle(with_bytes)
    assert translate(handle, text, target, guesses=False).text == text
    assert handle.seen == [shown]


@pytest.mark.parametrize(
    ("target", "text", "shown"),
    [
        ("ar", "من می\u200cخواهم بروم.", "من می خواهم بروم."),
        ("ta", "അവന്\u200d വന്നു 👩\u200d🚀 ഇന്ന്", "അവന് വന്നു X1 ഇന്ന്"),
    ],
)
def test_a_word_with_a_joiner_is_shown_as_in_training(with_bytes, target, text, shown):
    handle = ScriptedHandle(with_bytes)
    assert translate(handle, text, target, guesses=False).text == text
    assert handle.seen == [shown]


@pytest.mark.parametrize("content", [b"\xe5\xa5", b"\xa5", b"\0", "\ufffd".encode()])
def test_bytes_that_make_no_character_are_left_out_with_a_warning(with_bytes, lexicon, content):
    tokens = (*lexicon.encode("Das Haus"), *byte_ids(with_bytes, content), *lexicon.encode("ist"))
    handle = ScriptedHandle(with_bytes)
    handle._search = lambda text: [Hypothesis(tokens, -1.0, True)]
    result = translate(handle, "The house is")
    assert result.text == "Das Haus ist"
    assert [warning.code for warning in result.warnings] == ["missing_character"]


def test_bytes_are_unlikely(lexicon):
    assert lexicon.likelihood("ǂ") < lexicon.likelihood("q") < lexicon.likelihood("the")


@pytest.mark.parametrize("broken", [b"", b"\xe5\xa5", b"\xa5\xe9\xb8\xad", b" "])
def test_each_token_is_found_in_the_text_after_bytes(with_bytes, lexicon, broken):
    vocabulary = with_bytes.target_vocabulary
    last = [vocabulary.id_of(piece) for piece in "好的名字"]
    ids = [*lexicon.encode("a 𠮷 ï"), *byte_ids(with_bytes, broken), *last]
    text = lexicon.decode(ids)
    found = [text[start:end] for start, end in lexicon.token_ranges(ids, text)]
    assert found[-4:] == list("好的名字")
    assert (found.count("𠮷"), found.count("ï")) == (5, 3)  # a word start, and each byte


def test_a_tag_stays_on_its_word_after_bytes(with_bytes):
    handle = ScriptedHandle(with_bytes, lambda text: "𠮷鸭𠮷" + text.replace("the ", ""))
    result = translate(handle, "See the <b>house</b> now", "zh", format="html", guesses=False)
    assert result.text == "𠮷鸭𠮷See <b>house</b> now"
