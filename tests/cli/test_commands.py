import io
import json
import os
import re
import sys
from pathlib import Path

import pytest
import sacrebleu

from dragoman.cli.main import run
from dragoman.errors import EngineError
from dragoman.text.results import TextWarning
from dragoman.translating.as_strings import translate_as_strings
from dragoman.translating.results import DocumentTranslation
from tests.support.bundles import parrot_bundle

PAIR = ("--from", "en", "--to", "de", "--device", "cpu", "--threads", "1")


@pytest.fixture(autouse=True)
def _folder_and_model(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parrot_bundle(store / "parrot", name="parrot")


@pytest.fixture
def shouting(monkeypatch):
    """Translate by writing capitals. Returns the options that each call was given."""
    calls = []

    async def shout(translator, cache, texts, options, *_):
        return await translate_as_strings(texts, options, capitals)

    async def capitals(texts, options):
        calls.append(options)
        lost = (TextWarning("lost", "something was lost"),)
        return [DocumentTranslation(t.upper(), warnings=lost * ("lose" in t)) for t in texts]

    monkeypatch.setattr("dragoman.translating.service.translate_texts", shout)
    return calls


@pytest.fixture
def dragoman(capsysbinary, monkeypatch):
    def command(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        code = run([str(argument) for argument in arguments])
        output, errors = capsysbinary.readouterr()
        return code, output.decode(), errors.decode()

    return command


def test_a_real_model_translates_standard_input(dragoman, t5_small):
    text = b"The house is wonderful.\r\n\r\nThank you.\r\n"
    code, output, _ = dragoman("translate", *PAIR, "--model", t5_small.path, stdin=text)
    assert code == 0
    assert re.fullmatch(r"Das Haus ist wunderbar\.\r\n\r\n.*Dank.*\r\n", output)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_gives_utf8_and_a_guess_names_the_option(dragoman, shouting, encoding):
    Path("in.txt").write_bytes("the café is “ok”\r\n".encode(encoding))
    code, output, errors = dragoman("translate", "in.txt", *PAIR, "-o", "out.txt")
    assert (code, output) == (0, "")
    assert Path("out.txt").read_bytes() == "THE CAFÉ IS “OK”\r\n".encode()
    assert ("--encoding" in errors) == (encoding == "cp1252")


def test_the_encoding_option_leaves_a_unicode_glossary_alone(dragoman, shouting):
    Path("terms.csv").write_text("дом,Häuschen\n", encoding="utf-8")
    options = ("--encoding", "cp1251", "--glossary", "terms.csv")
    result = dragoman("translate", *PAIR, *options, stdin="дом".encode("cp1251"))
    assert result == (0, "ДОМ", "")
    assert shouting[0].glossary == {"дом": "Häuschen"}


def test_the_format_comes_from_the_extension_unless_it_is_given(dragoman, shouting):
    Path("page.HTML").write_text('<meta charset="iso-8859-1">a')
    assert dragoman("translate", "page.HTML", *PAIR)[1] == '<meta charset="utf-8">A'
    as_text = dragoman("translate", "page.HTML", *PAIR, "--format", "text")[1]
    assert as_text == '<META CHARSET="ISO-8859-1">A'


def test_lines_stay_lines_and_warnings_name_theirs(dragoman, shouting):
    text = "One. Two.\n\nlose\u2028it\nno line end"
    code, output, errors = dragoman("translate", *PAIR, "--lines", stdin=text.encode())
    assert (code, output) == (0, "ONE. TWO.\n\nLOSE\u2028IT\nNO LINE END\n")
    assert errors == "warning: line 3: something was lost (lost)\n"
    assert not shouting[0].split_sentences


def test_auto_finds_the_models_in_the_store(dragoman, shouting):
    arguments = ("translate", "--from", "auto", "--to", "de", "--device", "cpu")
    assert dragoman(*arguments, stdin=b"the house is wonderful")[1] == "THE HOUSE IS WONDERFUL"


def test_a_failure_leaves_the_output_file_as_it_was(dragoman, monkeypatch):
    async def fail(*_):
        raise EngineError("decoding failed")

    monkeypatch.setattr("dragoman.translating.service.translate_texts", fail)
    Path("out.txt").write_text("earlier")
    result = dragoman("translate", *PAIR, "-o", "out.txt", stdin=b"Hello")
    assert result == (1, "", "error: decoding failed\n")
    assert Path("out.txt").read_text() == "earlier"


def test_a_pipe_is_written_to_and_not_replaced(dragoman, shouting):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        dragoman("translate", *PAIR, "-o", "pipe", stdin=b"hello")
        assert pipe.read() == b"HELLO"


def test_evaluate_prints_sacrebleus_scores_and_signatures(dragoman, shouting):
    lines = ["the house is very wonderful", "we bought it on friday morning"]
    references = ["THE HOUSE IS VERY NICE", "WE BOUGHT IT ON FRIDAY"]
    Path("src").write_text("\n".join(lines))
    Path("ref").write_bytes("\r\n".join([*references, ""]).encode("utf-16"))
    code, output, _ = dragoman("evaluate", "--model", "parrot", *PAIR, "src", "ref", "-o", "out")
    translations = [line.upper() for line in lines]
    bleu = sacrebleu.corpus_bleu(translations, [references]).score
    chrf = sacrebleu.corpus_chrf(translations, [references]).score
    assert code == 0
    assert f"BLEU = {bleu:.2f}  nrefs:1|case:mixed|eff:no|tok:13a" in output
    assert f"chrF2 = {chrf:.2f}  nrefs:1|case:mixed|eff:yes|nc:6" in output
    assert Path("out").read_text().splitlines() == translations


def test_models_lists_the_store_and_names_what_it_cannot_open(dragoman, store):
    (parrot_bundle(store / "new").path / "manifest.json").write_text(
        json.dumps({"format_version": 9})
    )
    code, output, errors = dragoman("models")
    assert code == 0
    assert [line.split()[:2] for line in output.splitlines()[1:]] == [["parrot", "en-de"]]
    assert "upgrade Dragoman" in errors


def test_pull_says_where_a_model_is(dragoman, store):
    assert dragoman("pull", "parrot") == (0, f"parrot is in {store / 'parrot'}\n", "")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["translat"], "No such command"),
        (["translate", "--to", "de"], "--from"),
        (["translate", "missing.txt", *PAIR], "cannot read missing.txt"),
        (["translate", ".", *PAIR], "a project needs"),
        (["translate", "binary", *PAIR], "--encoding"),
        (["translate", *PAIR, "--encoding", "klingon"], "klingon"),
        (["translate", *PAIR, "--format", "rtf"], "format must be one of"),
        (["translate", *PAIR, "--beam-size", "0"], "--beam-size"),
        (["translate", *PAIR, "--precision", "int4"], "--precision"),
        (["translate", *PAIR, "--glossary", "one"], "glossary line 1"),
        (["translate", *PAIR, "--model", "typo"], "holds parrot"),
        (["translate", *PAIR, "--model", "parrot", "--to", "fr"], "pairs served are en-de"),
        (["translate", *PAIR, "--to", "German"], "language"),
        (["translate", *PAIR, "--to", "EN"], "same language"),
        (["translate", *PAIR, "-o", "no/such/out"], "no folder"),
        (["evaluate", *PAIR, "one", "two"], "one has 1 lines, but two has 2"),
        (["evaluate", *PAIR, os.devnull, os.devnull], "is empty"),
        (["pull"], "REF"),
    ],
)
def test_a_mistake_gets_one_line(dragoman, arguments, complaint):
    Path("binary").write_bytes(b"\x81\x00\x00\x90")
    Path("one").write_text("a\n")
    Path("two").write_text("a\nb\n")
    code, output, errors = dragoman(*arguments, stdin=b"Hello")
    assert code != 0
    assert output == ""
    assert errors.startswith("error: ")
    assert errors.count("\n") == 1
    assert complaint in errors
