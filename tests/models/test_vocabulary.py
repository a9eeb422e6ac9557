from dragoman.models.vocabulary import Vocabulary
from tests.support.bundles import GERMAN, tiny_sentencepiece


def test_t5_ids_are_the_published_ones(t5_small):
    german = next(each for each in t5_small.manifest.directions if each.target == "de")
    assert t5_small.prefix_ids(german) == (13959, 1566, 12, 2968, 10)


def test_control_tokens_in_a_text_are_text(t5_small):
    ids = t5_small.source_vocabulary.encode("one </s> two <pad>")
    assert not {t5_small.spec.end_id, t5_small.spec.pad_id} & set(ids)


def test_a_control_token_made_of_unknown_characters_is_still_text():
    model = tiny_sentencepiece(("ein rotes Tor", "nur ein Ton"), 20)  # none of "<pad>" is known
    ids = {**Vocabulary(model).ids, "<pad>": 99}
    assert 99 not in Vocabulary(model, ids).encode("<pad>")


def test_spare_rows_decode_to_nothing(t5_small):
    vocabulary = t5_small.target_vocabulary
    assert vocabulary.decode([*vocabulary.encode("Das Haus"), 32099, 32127]) == "Das Haus"


def test_a_table_may_know_pieces_that_sentencepiece_does_not():
    model = tiny_sentencepiece(GERMAN, 80)
    vocabulary = Vocabulary(model, {**Vocabulary(model).ids, "é": 80, "▁café": 81})
    assert vocabulary.encode("é")[-1] == 80
    assert vocabulary.decode([*vocabulary.encode("Das"), 81]) == "Das café"
