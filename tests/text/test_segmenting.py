"""Which sentences the model is given."""

import pytest

from tests.support.handles import ScriptedHandle, TextModel, translate, word_for_word


def segments(bundle, text, **options):
    handle = ScriptedHandle(bundle)
    translate(handle, text, **options)
    return handle.first_asked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Mrs. Ode, e.g. at three p.m. today. Fine!",
            ["Mrs. Ode, e.g. at three p.m. today.", "Fine!"],
        ),
        ('"Stop. It is late." We left.', ["Stop.", "It is late.", "We left."]),
        ("It is imag(x). The rest is real.", ["It is imag(x).", "The rest is real."]),
        ('Take plan "B". It is open.', ['Take plan "B".', "It is open."]),
        ("Ask (Mr. J. Ode) for it.", ["Ask (Mr. J. Ode) for it."]),
        ('"Why?" she asked.', ['"Why?" she asked.']),
        ("OK. I see. No. I am No. 1.", ["OK.", "I see.", "No.", "I am No. 1."]),
        ("hi there. all good? yes", ["hi there.", "all good?", "yes"]),
        ("Well done 🎉 See you soon 👋", ["Well done", "See you soon"]),
        ("- Buy milk\n2. Call home\na) rest", ["Buy milk", "Call home", "rest"]),
        ("Name\tHome town    Age", ["Name", "Home town", "Age"]),
        ("apples\npears\nplums", ["apples", "pears", "plums"]),
        ("When the light is\nred, you stop.", ["When the light is red, you stop."]),
        ("Dear friends of ours,\n\nwe are back.", ["Dear friends of ours,", "we are back."]),
        ("[Update] The shop is open.", ["Update", "The shop is open."]),
        ("Line one\\nLine two | Help", ["Line one", "Line two", "Help"]),
        ("〔Update〕 The shop is open.", ["Update", "The shop is open."]),
        ("The Indo-\nEuropean words", ["The Indo-European words"]),
        ("Type this::", ["Type this:"]),
        (
            "Ask for infor-\nmation or well-\nknown facts",
            ["Ask for information or well-known facts"],
        ),
        ("Ask for infor\u00ad\nmation today.", ["Ask for information today."]),
        ("Run `a. B` now.", ["Run X1 now."]),
    ],
)
def test_sentences(t5_small, text, expected):
    assert segments(t5_small, text) == expected


def test_without_splitting_a_text_is_one_segment_and_keeps_its_line_ends(bundle):
    handle = word_for_word(bundle, {"cat": "dog"})
    result = translate(handle, " One cat.\r\nTwo more.\n", split_sentences=False)
    assert handle.seen == ["One cat. Two more."]
    assert result.text == " One dog.\r\nTwo more.\n"


@pytest.mark.parametrize(
    "space", ["\n", "\r\n", "\r", "\u2028", "\x85", "\t", "  ", "\u00a0", "\f"]
)
def test_each_kind_of_white_space_is_kept_wherever_it_is(bundle, space):
    text = f"\ufeff{space}The cat{space}runs.{space}A cat.{space * 2}"
    result = translate(word_for_word(bundle, {"cat": "dog"}), text)
    assert result.text == text.replace("cat", "dog")


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("It is f(x). The end.", "É f(x).O fim.", "É f(x). O fim."),
        ("It rains. We stay.", "Chove.Nós ficamos.", "Chove. Nós ficamos."),
        ("It rains. Use os.Open.", "Chove. Use os.Open.", "Chove. Use os.Open."),
    ],
)
def test_sentences_within_one_segment_keep_their_space(text, answer, expected):
    assert TextModel("en>pt", {text: answer})(text, split_sentences=False).text == expected
