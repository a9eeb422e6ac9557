"""Which cues make one sentence, and speakers' labels."""

import pytest

from tests.support.handles import translate, word_for_word


def srt(cues):
    cue = "{0}\n00:00:{0:02},000 --> 00:00:{0:02},900\n{1}\n"
    return "\n".join(cue.format(number, text) for number, text in enumerate(cues, 1))


@pytest.mark.parametrize(
    ("cues", "sentences"),
    [
        (
            ["we saw the cat", "it ran\naway", "did you"],
            ["we saw the cat", "it ran away", "did you"],
        ),
        (["We saw the cat", "and it ran"], ["We saw the cat", "and it ran"]),
        (["we saw the cat", "did you see it?"], ["we saw the cat", "did you see it?"]),
        (
            ["I saw a cat", "I fed the cat", "Tom's cat."],
            ["I saw a cat", "I fed the cat", "Tom's cat."],
        ),
        (["I think", "I saw a cat."], ["I think I saw a cat."]),
        (["[cat purrs]", "We saw Mr.", "Smith's cat."], ["cat purrs", "We saw Mr. Smith's cat."]),
        (["We saw", *["the cat"] * 9, "run."], ["We saw", *["the cat"] * 9, "run."]),
        (["ANNA: My cat.\n- MAN 2 (V.O.): A cat?"], ["My cat.", "A cat?"]),
        (["<i>DR. LEE:</i> We saw", "the cat."], ["We saw the cat."]),
        (["Bill: A cat.", "Bill: My cat.", "Look: a cat."], ["A cat.", "My cat.", "Look: a cat."]),
        (["We {b}saw the cat{/b} run."], ["We saw the cat run."]),
    ],
)
def test_the_model_is_shown_whole_sentences_and_no_more(t5_small, cues, sentences):
    handle = word_for_word(t5_small, {"cat": "dog"})
    assert translate(handle, srt(cues), format="srt").text == srt(cues).replace("cat", "dog")
    assert handle.first_asked == sentences


def test_italics_do_not_move_into_a_line_that_is_all_in_italics(t5_small):
    handle = word_for_word(t5_small, {"cat": "dog"}, reverse=True)
    result = translate(
        handle, srt(["<i>We saw the cat</i>\nnear a <i>small</i> house."]), format="srt"
    )
    assert result.text == srt(["<i>House</i>\n<i>small</i> a near dog the saw We."])
