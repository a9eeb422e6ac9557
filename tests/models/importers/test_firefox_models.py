"""Firefox Translations models, against fxtranslate, which is another engine for the same files."""

import math
import struct

import fxtranslate
import numpy as np
import pytest
from sacrebleu import corpus_bleu

from dragoman import Translator
from dragoman.errors import ModelError
from dragoman.models.importers.firefox import import_firefox
from dragoman.models.positions import sinusoids
from tests.support.decoding import SENTENCES, decode, first_handle, start_engine
from tests.support.firefox import (
    marian_sentencepiece,
    real_firefox_bundle,
    real_firefox_folder,
    write_firefox_model,
    write_split_copy,
)

TEXTS = (
    *SENTENCES,
    "We could not find the page that you asked for.",
    "Heavy rain is expected in the north of the country tomorrow afternoon.",
    "She has worked at the hospital for more than twenty years.",
    "Please enter your password to continue.",
    "The museum, which opened in 1998, has a large collection of maps and old photographs.",
    "If you have any questions, you can write to us at any time.",
    "Scientists believe that the island was formed by a volcano.",
    "The children were playing in the garden while their parents cooked dinner.",
)
# Two correct engines round differently, and so disagree on a word here and there.
AGREEMENT = 90


def theirs(folder):
    vocabularies = [path.read_bytes() for path in sorted(folder.glob("*.spm"))]
    model = next(folder.glob("model.*")).read_bytes()
    return list(
        map(fxtranslate.Translator(model, vocabularies[0], vocabularies[-1], None).translate, TEXTS)
    )


def ours(bundle, **settings):
    with start_engine(bundle, **settings) as engine:
        sentences = list(map(bundle.source_vocabulary.encode, TEXTS))
        results = decode(first_handle(engine, bundle), sentences, beam_size=1)
    return [bundle.target_vocabulary.decode(best.tokens) for (best,) in results]


@pytest.fixture(scope="module")
def expected():
    return theirs(real_firefox_folder())


@pytest.mark.parametrize(
    "settings",
    [{}, {"kernels": False}, {"precision": "float32"}, {"precision": "float16"}],
    ids=["kernels", "int8", "float32", "float16"],
)
def test_the_real_model_agrees_with_fxtranslate(expected, settings):
    assert corpus_bleu(ours(real_firefox_bundle(), **settings), [expected]).score > AGREEMENT


def test_split_vocabularies_agree_with_fxtranslate(expected, tmp_path):
    folder = write_split_copy(real_firefox_folder(), tmp_path / "split")
    assert theirs(folder) == expected
    bundle = import_firefox(folder, tmp_path / "bundle", name="split")
    assert bundle.source_vocabulary.encode("house") != bundle.target_vocabulary.encode("house")
    assert corpus_bleu(ours(bundle), [expected]).score > AGREEMENT


@pytest.mark.parametrize(
    ("width", "hidden"), [(384, 1536), (512, 2048)], ids=["base-memory", "base"]
)
def test_the_larger_widths_agree_with_fxtranslate(tmp_path, width, hidden):
    """Random weights soon repeat one token, and many layers of them make every choice a tie."""
    config = {"dim-emb": width, "transformer-dim-ffn": hidden, "transformer-heads": 8}
    config |= {"enc-depth": 1, "dec-depth": 1}
    vocabulary = marian_sentencepiece(90, "unigram")  # the kind that Mozilla uses
    folder = write_firefox_model(
        tmp_path / "ende", vocabulary=vocabulary, config=config, shortlist=False
    )
    found = ours(import_firefox(folder, tmp_path / "bundle", name="fox"))
    same = [a[:4] == b[:4] for a, b in zip(found, theirs(folder), strict=True)]
    assert sum(same) >= len(TEXTS) - 3  # rounding decides near ties


def test_positions_are_marians_own():
    """Dividing by half the width, as transformers does, changes too few words to be noticed."""
    angles = [100 / 10_000 ** (index / 127) for index in range(128)]
    row = [*map(math.sin, angles), *map(math.cos, angles)]
    np.testing.assert_allclose(sinusoids(real_firefox_bundle().spec, 101)[100], row, atol=1e-6)


def test_mozillas_int8_values_are_stored_as_they_are():
    content = next(real_firefox_folder().glob("model.*")).read_bytes()
    weights = real_firefox_bundle().read_stored_weights()
    for name in ("source_embedding.weight", "decoder.layers.1.feed_forward.expand.weight"):
        assert weights[name].dtype == np.int8
        assert weights[name].tobytes() in content


def test_batches_alternatives_and_tags():
    with Translator(real_firefox_bundle().path, device="cpu", threads=1, cache_size=0) as model:

        def translate(text, **options):
            return model.translate(text, source="en", target="pt", **options)

        assert translate(TEXTS) == list(map(translate, TEXTS))
        assert len(translate(TEXTS[-1], alternatives=2).alternatives) == 2
        assert translate(TEXTS[-1], alternatives=2, beam_size=1).alternatives == ()
        tagged = translate("I bought a <b>red</b> car.", format="html")
        assert tagged.text.endswith("um carro <b>vermelho</b>.")


@pytest.mark.parametrize("other", [{"gzipped": True}, {"int8": False}])
def test_other_forms_of_the_file_give_the_same_weights(tmp_path, other):
    plain, changed = (
        import_firefox(
            write_firefox_model(tmp_path / name, **options), tmp_path / f"{name}-out", name="fox"
        ).read_weights()
        for name, options in (("plain", {}), ("changed", other))
    )
    assert plain.keys() == changed.keys()
    for name in plain:
        np.testing.assert_allclose(plain[name], changed[name], rtol=1e-5)


@pytest.mark.parametrize(
    ("pattern", "damage", "cause"),
    [
        ("model.*", lambda content: content[:-300], "is cut short"),
        ("model.*", lambda _: b"<html>Not found</html>", "not a model in Marian's"),
        ("model.*", lambda content: struct.pack("<2Q", 1, 2**40) + content[16:], "is cut short"),
        ("vocab.*", lambda content: content[:100], "is damaged"),
        ("lex.*", lambda content: content[:100], "is cut short"),
    ],
)
def test_a_damaged_file_gets_one_line(tmp_path, pattern, damage, cause):
    path = next(write_firefox_model(tmp_path / "ende").glob(pattern))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=cause) as caught:
        import_firefox(path.parent, tmp_path / "bundle", name="fox")
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "bundle").exists()


def test_another_kind_of_decoder_is_refused(tmp_path):
    config = {"transformer-decoder-autoreg": "self-attention"}
    with pytest.raises(ModelError, match="transformer-decoder-autoreg"):
        import_firefox(write_firefox_model(tmp_path / "a", config=config), tmp_path / "b", name="a")
