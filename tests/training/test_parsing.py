import io
import json
import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.errors import InputError
from dragoman.models.bundle import open_bundle
from dragoman.models.manifest import SearchDefaults
from dragoman.models.vocabulary import Vocabulary
from dragoman_training.borrowed_encoder import (
    around_encoder,
    encoder_weights,
    parser_spec,
    source_vocabulary_files,
)
from dragoman_training.model.pacing import OFFSETS
from dragoman_training.model.pair_batch import Sentences
from dragoman_training.model.transformer import Transformer
from dragoman_training.parsing.linear import linearise, restore
from dragoman_training.parsing.parser import words_of
from dragoman_training.parsing.scoring import BracketScore, right_branching, score_trees
from dragoman_training.parsing.trees import Tree, parse_trees, read_treebank
from dragoman_training.recipes import pretrained_parser
from tests.support.bundles import ENGLISH, tiny_bundle, tiny_spec
from tests.support.reference import ARCHITECTURES, T5_STYLE, ReferenceModel
from tests.support.training import CPU, TOY_SETTINGS, dragoman, random_sentences, set_options

WE_WON = "(ROOT (S (NP (PRP We)) (VP (VBD won)) (. .)))"


def tree(text: str) -> Tree:
    (only,) = parse_trees(text)
    return only


def test_function_tags_and_empty_elements_are_dropped() -> None:
    penn = "( (S (NP-SBJ-1 (PRP We))\r\n   (VP (VBD won) (NP=2 (-NONE- *T*)))\r\n   (. .)) )"
    assert str(tree(penn)) == WE_WON


def test_a_tree_survives_linearising() -> None:
    assert linearise(tree(WE_WON)) == "(S (NP PRP )NP (VP VBD )VP . )S"
    assert restore(linearise(tree(WE_WON)), ["We", "won", "."]) == tree(WE_WON)


@pytest.mark.parametrize("text", ["", "words", "(S (NN a)", "(NN a))", "(S a b)", "(" * 5000])
def test_a_malformed_treebank_is_refused(text: str, tmp_path: Path) -> None:
    (tmp_path / "trees").write_text(text)
    with pytest.raises(InputError, match=r"is not a treebank|holds no trees"):
        read_treebank(tmp_path / "trees")


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(["(S", "(NP", ")NP", ")VP", "NN", ".", "⁇", "(", ")"]), max_size=25),
    st.lists(st.sampled_from(["a", "b", "-LRB-"]), min_size=1, max_size=8),
)
def test_any_output_becomes_a_tree_over_the_words(symbols: list[str], words: list[str]) -> None:
    restored = restore(" ".join(symbols), words)
    assert words_of(restored) == words
    assert tree(str(restored)) == restored


def test_untagged_words_go_before_the_final_mark() -> None:
    restored = restore("(S (NP PRP )NP (VP VBD )VP . )S", ["We", "won", "(again)", "."])
    assert str(restored) == WE_WON.replace("won)", "won) (XX -LRB-again-RRB-)")


def test_endless_opening_brackets_do_no_harm() -> None:
    assert words_of(tree(str(restore("(S " * 2000, ["word"])))) == ["word"]


def test_brackets_are_counted_as_evalb_counts_them() -> None:
    gold = "(S (NP (NP (NN a))) (VP (VB b) (PRT (RP c)) (NP (DT d) (NN e))) (. .))"
    guess = "(S (NP (XX a)) (VP (XX b) (ADVP (XX c)) (PP (XX d) (XX e)) (X (XX .))))"
    # S, one of the two NPs, VP and ADVP match. The mark is no word, so X spans nothing.
    score = score_trees([tree(guess)], [tree(gold)])
    assert score == BracketScore(matched=4, predicted=5, gold=6)
    assert (score.precision, round(score.recall, 1), round(score.f1, 1)) == (80, 66.7, 72.7)


def test_the_baseline_branches_to_the_right() -> None:
    assert linearise(right_branching(list("abcd"))) == "(S XX (VP XX (VP XX XX )VP )VP )S"


def toy_tree(generator: random.Random) -> str:
    def noun_phrase() -> str:
        if generator.random() < 0.4:
            return f"(NP (NNP {generator.choice(['Ada', 'Bob', 'Eve'])}))"
        return f"(NP (DT the) (NN {generator.choice(['cat', 'dog', 'owl'])}))"

    action = "(VBZ sleeps)" if generator.random() < 0.3 else f"(VBZ sees) {noun_phrase()}"
    return f"(ROOT (S {noun_phrase()} (VP {action}) (. .)))"


def test_a_parser_is_trained_exported_and_scored(tmp_path: Path, toy_bundle: Path, capsys) -> None:
    generator = random.Random(0)
    trees, words, symbols = (tmp_path / name for name in ("trees", "words", "symbols"))
    trees.write_text("\n".join(toy_tree(generator) for _ in range(40)))
    data = ["--from", "en", "--to", "tree", "--train", words, symbols, "--valid", words, symbols]
    small = set_options(**(TOY_SETTINGS | {"max_steps": 200, "bleu_sentences": 40}))

    assert dragoman("linearise", trees, words, symbols) == 0
    assert dragoman("train", "tiny-parser", *data, "--out", tmp_path / "run", *small) == 0
    assert "f1 100.00" in capsys.readouterr().err
    assert dragoman("export", tmp_path / "run", tmp_path / "parser") == 0
    capsys.readouterr()

    assert dragoman("parse", "--model", tmp_path / "parser", "--score", trees) == 0
    assert capsys.readouterr().out.startswith("model: F1 = 100.00")

    words.write_text("the owl sees Ada .\n\n( nothing ) like it\n")
    assert dragoman("parse", "--model", tmp_path / "parser", words) == 0
    known, blank, strange = capsys.readouterr().out.splitlines()
    assert known == "(ROOT (S (NP (DT the) (NN owl)) (VP (VBZ sees) (NP (NNP Ada))) (. .)))"
    assert blank == ""
    assert words_of(tree(strange)) == ["-LRB-", "nothing", "-RRB-", "like", "it"]

    assert dragoman("parse", "--model", toy_bundle, words) == 1
    assert "not a parser" in capsys.readouterr().err


def test_a_parser_is_built_on_a_borrowed_encoder(tmp_path: Path, capsys) -> None:
    generator = random.Random(0)
    trees, words, symbols = (tmp_path / name for name in ("trees", "words", "symbols"))
    trees.write_text("\n".join(toy_tree(generator) for _ in range(40)))
    lender = tiny_bundle(tmp_path / "lender", **T5_STYLE)
    data = ["--from", "en", "--to", "tree", "--train", words, symbols, "--valid", words, symbols]
    small = set_options(batch_tokens=400, learning_rate=0.01, dropout=0, warmup_steps=10)
    train = ["train", "pretrained-parser", *data, "--out", tmp_path / "run", *small]

    assert dragoman("linearise", trees, words, symbols) == 0
    assert dragoman(*train) == 1
    assert "add --init REF" in capsys.readouterr().err
    assert dragoman(*train, "--init", lender.path, "--set", "d_model=64") == 1
    assert "fixes d_model" in capsys.readouterr().err
    assert dragoman(*train, "--init", lender.path, "--max-steps", 20) == 0
    assert dragoman(*train, "--init", lender.path, "--max-steps", 150) == 0
    log = capsys.readouterr().err
    assert "Resuming at step 20" in log and "f1 100.00" in log
    assert dragoman("export", tmp_path / "run", tmp_path / "parser") == 0
    capsys.readouterr()
    assert dragoman("parse", "--model", tmp_path / "parser", words) == 0
    assert capsys.readouterr().out == trees.read_text() + "\n"

    before, after = lender.read_weights(), open_bundle(tmp_path / "parser").read_weights()
    frozen, trained = (f"encoder.layers.{layer}.feed_forward.expand.weight" for layer in (0, 1))
    assert np.array_equal(before[frozen], after[frozen])
    assert not np.array_equal(before[trained], after[trained])

    tune = ["train", "fine-tune", "--init", tmp_path / "parser", *data, "--max-steps", 1]
    assert dragoman(*tune, "--out", tmp_path / "tuned") == 0
    assert "f1 100.00" in capsys.readouterr().err


@pytest.mark.parametrize("family", ["t5", "flan", "marian", "firefox", "pre-norm"])
def test_a_borrowed_encoder_computes_what_it_did(family: str, tmp_path: Path) -> None:
    lender = tiny_bundle(tmp_path / "lender", **ARCHITECTURES[family])
    model = Transformer(parser_spec(around_encoder(pretrained_parser(), lender), lender, 20))
    model.load_weights({**model.weights(), **encoder_weights(lender)})
    pieces, ids = source_vocabulary_files(lender)
    vocabulary = Vocabulary(pieces, json.loads(ids))
    text = " ".join(ENGLISH[:3])

    source = Sentences.of([[*vocabulary.encode(text), model.spec.end_id]], CPU)
    kept = slice(-model.spec.pace_width)
    found = model.encode(source).detach().numpy()[:, kept]
    original = [*lender.source_vocabulary.encode(text), lender.spec.end_id]
    expected = ReferenceModel(lender).stack("encoder", original)[:, kept]
    # But for its overall size.
    np.testing.assert_allclose(found / found.std(), expected / expected.std(), atol=1e-3)


def test_a_new_decoder_looks_at_the_token_that_it_has_reached(tmp_path: Path) -> None:
    fields = T5_STYLE | {"pace": 2, "d_model": 256, "heads": 8, "d_k": 64, "decoder_layers": 1}
    weights = Transformer(tiny_spec(**fields)).weights()
    model = ReferenceModel(tiny_bundle(tmp_path / "new", weights=weights, **fields))
    model.log_probs(*random_sentences(256, 511))
    looked_at = model.attention["decoder.layers.0.cross_attention"].argmax(2)  # [heads, target]
    reached = np.arange(512) // 2
    assert ((looked_at - reached)[:, 4:-4].T == OFFSETS).all()


def test_a_treebank_that_was_not_linearised_is_refused(tmp_path: Path, capsys) -> None:
    files = tmp_path / "words", tmp_path / "trees"
    files[0].write_text("We won .\n")
    files[1].write_text(WE_WON)
    data = ["--from", "en", "--to", "tree", "--train", *files, "--valid", *files]
    assert dragoman("train", "tiny-parser", *data, "--out", tmp_path / "run", "--max-steps", 1) == 1
    assert "as `dragoman linearise` writes it" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["pipe", "-"])
def test_linearise_writes_only_ordinary_files(name: str, tmp_path: Path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("trees").write_text(WE_WON)
    os.mkfifo("pipe")
    assert dragoman("linearise", "trees", name, "symbols") == 1
    assert "must be ordinary files" in capsys.readouterr().err
    assert Path("pipe").is_fifo()


@pytest.fixture
def untrained_parser(tmp_path: Path) -> Path:
    search = SearchDefaults(beam_size=2, extra_length=4)
    return tiny_bundle(tmp_path / "parser", task="parsing", search=search).path


def test_a_treebank_is_scored_from_standard_input(untrained_parser, monkeypatch, capsys) -> None:
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WE_WON.encode("utf-16"))))
    assert dragoman("parse", "--model", untrained_parser, "--score") == 0
    assert "right-branching: F1 = 80.00" in capsys.readouterr().out


def test_trees_are_written_in_utf8_whatever_the_locale(untrained_parser, tmp_path, monkeypatch):
    (tmp_path / "words").write_bytes("Łódź won\r\n".encode("utf-8-sig"))
    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, "cp1252"))
    assert dragoman("parse", "--model", untrained_parser, tmp_path / "words") == 0
    assert words_of(tree(output.getvalue().decode())) == ["Łódź", "won"]


def test_an_encoding_that_cannot_be_recognised_can_be_named(untrained_parser, tmp_path, capsys):
    words = tmp_path / "words"
    words.write_bytes("Łódź won\n".encode("iso-8859-2"))
    assert dragoman("parse", "--model", untrained_parser, "--encoding", "iso-8859-2", words) == 0
    assert words_of(tree(capsys.readouterr().out)) == ["Łódź", "won"]


def test_an_overlong_sentence_is_parsed_in_parts(untrained_parser, tmp_path, capsys) -> None:
    lines = ["We won .", "the house . " * 200 + "the " * 300, "x" * 3000, "\u200b won"]
    (tmp_path / "words").write_text("\n".join(lines))
    assert dragoman("parse", "--model", untrained_parser, tmp_path / "words") == 0
    output = capsys.readouterr()
    assert [words_of(each) for each in parse_trees(output.out)] == [*map(str.split, lines)]
    assert output.err.count("so it is parsed in") == 1
