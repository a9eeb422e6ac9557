import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.models.bundle import open_bundle
from dragoman.models.importers.firefox import import_firefox
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.memory_names import MemoryFiles
from dragoman.translating.memory.tmx import write_tmx
from dragoman_training.adapting.as_shown import EntryShaper
from dragoman_training.adapting.memory_pairs import read_pairs
from dragoman_training.model.transformer import Transformer
from dragoman_training.run import open_run
from dragoman_training.validation_scores import losses
from tests.support.bundles import ENGLISH, GERMAN
from tests.support.firefox import write_firefox_model
from tests.support.training import (
    TOY_SETTINGS,
    dragoman,
    newest,
    saved_steps,
    set_options,
    toy_pairs,
    write_pairs,
)

PAIRS = list(dict.fromkeys(toy_pairs(200, seed=5)))


def write_memory(path: Path, pairs, target: str = "de") -> Path:
    if path.suffix == ".tmx":
        path.write_bytes(b"".join(write_tmx(Entry("en", target, *pair) for pair in pairs)))
    elif path.suffix == ".po":
        messages = [("", f"Language: {target}\\n"), *pairs]
        path.write_text("".join(f'msgid "{s}"\nmsgstr "{t}"\n\n' for s, t in messages), "utf-8")
    else:
        units = "".join(
            f'<trans-unit id="{n}"><source>{s}</source><target>{t}</target></trans-unit>'
            for n, (s, t) in enumerate(pairs)
        )
        path.write_text(
            f'<xliff version="1.2"><file source-language="en" target-language="{target}">'
            f"<body>{units}</body></file></xliff>",
            "utf-8",
        )
    return path


def train_new(out: Path, *data: object, steps: int = 1) -> int:
    arguments = ["--from", "en", "--to", "de", "--out", out, "--max-steps", steps]
    return dragoman("train", *arguments, *set_options(**TOY_SETTINGS), *data, "tiny")


def tune(init: Path, out: Path, *options: object, **settings: object) -> int:
    arguments = ["train", "fine-tune", "--init", init, "--from", "en", "--to", "de", "--out", out]
    return dragoman(*arguments, *options, *set_options(**settings))


def written(run: Path, name: str) -> list[tuple[str, str]]:
    sides = ((run / "pairs" / f"{name}.{side}").read_text("utf-8") for side in ("src", "tgt"))
    return list(zip(*(side.splitlines() for side in sides), strict=True))


def test_memories_of_every_kind_are_read_together(tmp_path: Path) -> None:
    names = ("a.tmx", "b.po", "c.xlf")
    files = [write_memory(tmp_path / name, PAIRS[n::3]) for n, name in enumerate(names)]
    assert train_new(tmp_path / "run", "--train", *files, files[0]) == 0
    train, valid = (written(tmp_path / "run", name) for name in ("train", "valid"))
    assert sorted(train + valid) == sorted(PAIRS)
    assert len(valid) == len(PAIRS) // 10


def test_what_is_held_back_is_not_learned_in_another_spelling(tmp_path: Path) -> None:
    twins = [(f"{source.capitalize()}!", target) for source, target in PAIRS]
    files = write_pairs(tmp_path / "text", PAIRS + twins)
    for steps in (1, 2):
        assert train_new(tmp_path / "run", f"--train={files[0]}", files[1], steps=steps) == 0

    train, valid = ({t for _, t in written(tmp_path / "run", name)} for name in ("train", "valid"))
    assert valid and not train & valid and len(train | valid) == len(PAIRS)
    assert saved_steps(tmp_path / "run") == [1, 2]


def test_a_run_on_a_stored_memory_resumes_after_the_memory_has_grown(tmp_path, store, capsys):
    store.mkdir(exist_ok=True)
    with closing(Database(locate(None))) as database:
        database.memories.add("ana", "shop", [Entry("en", "de", *pair) for pair in PAIRS[:50]])
        assert train_new(tmp_path / "run", "--train", "memory:shop") == 1
        assert "is named memory:KEY/NAME" in capsys.readouterr().err
        assert train_new(tmp_path / "run", "--train", "memory:ana/shop") == 0
        database.memories.add("ana", "shop", [Entry("en", "de", *pair) for pair in PAIRS[50:]])

    assert train_new(tmp_path / "run", "--train", "memory:ana/shop", steps=2) == 0
    assert len(open_run(tmp_path / "run").train) == 45


def test_a_catalogue_and_its_translation_are_data(tmp_path):
    files = [tmp_path / f"{language}.json" for language in ("en", "de")]
    for side, file in enumerate(files):
        file.write_text(json.dumps({f"m{n}": pair[side] for n, pair in enumerate(PAIRS)}))
    assert train_new(tmp_path / "run", "--train", *files) == 0
    learned = [pair for name in ("train", "valid") for pair in written(tmp_path / "run", name)]
    assert sorted(map(tuple, learned)) == sorted(PAIRS)


def test_entries_serve_both_directions_and_only_the_variety_asked_for(tmp_path: Path) -> None:
    files = [
        write_memory(tmp_path / f"{tag}.po", [("File", word)], tag)
        for tag, word in {"pt_BR": "Arquivo", "pt_PT": "Ficheiro", "de": "Datei"}.items()
    ]
    files = list(map(MemoryFiles, files))
    assert list(read_pairs(files, "en", "pt-BR")) == [("File", "Arquivo")]
    assert list(read_pairs(files, "pt", "en")) == [("Arquivo", "File"), ("Ficheiro", "File")]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "Delete <b>%(name)s</b>? This is\nfinal.",
            "<b>%(name)s</b> löschen? Das ist\nendgültig.",
            [("Delete X1?", "X1 löschen?"), ("This is final.", "Das ist endgültig.")],
        ),
        ("{user} sent {file}", "{file} kam von {user}", [("X1 sent X2", "X2 kam von X1")]),
        ("%d new files", "%d neue Dateien", [("27 new files", "27 neue Dateien")]),
        ("Save &as", "Speichern &unter", [("Save as", "Speichern unter")]),
        ("Wait. Try again.", "Später erneut.", [("Wait. Try again.", "Später erneut.")]),
        ("Hello, {name}", "Hallo", []),
        ("One file", "%d Datei", []),
        ("%s: %s", "%s: %s", []),
    ],
)
def test_an_entry_is_learned_as_serving_shows_it(source, target, expected) -> None:
    assert list(EntryShaper(None, "en", "de").shape(source, target)) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["--train", "few.po"], "2 pairs are too few to hold any back; give --valid"),
        (["--train", "french.tmx"], "nothing for en-de in french.tmx; it holds en-fr"),
        (["--train", "missing.po"], "cannot read missing.po"),
        (["--train", "memory:shop"], "there is no memory:shop"),
        (["--train", "text.en", "few.po"], "--train cannot take text.en few.po"),
        (["--train", "few.po", "--general", "few.po"], "needs an --init"),
        (["--train", "few.po", "--valid", "more.po", "--set", "init_share=0.5"], "needs an --init"),
    ],
)
def test_unusable_data_is_named(data, message, tmp_path, monkeypatch, capsys) -> None:
    monkeypatch.chdir(tmp_path)
    write_memory(Path("few.po"), PAIRS[:2])
    write_memory(Path("more.po"), PAIRS[2:4])
    write_memory(Path("french.tmx"), PAIRS, "fr")
    assert train_new(Path("run"), *data) == 1
    assert message in capsys.readouterr().err


def test_the_scores_show_what_was_gained_and_say_what_was_lost(toy, toy_bundle, tmp_path, capsys):
    house_style = [(source, target.replace("zwei", "eins")) for source, target in PAIRS]
    data = ["--train", write_memory(tmp_path / "ours.tmx", house_style), "--general", *toy.valid]

    assert tune(toy_bundle, tmp_path / "run", *data, learning_rate=0.01, batch_tokens=160) == 0

    output = capsys.readouterr()
    rows = [line.split()[-4:-2] for line in output.out.splitlines()[1:]]
    (before, after), (general_before, general_after) = (map(float, row) for row in rows)
    assert after > before + 10
    assert general_before == 100 > general_after
    (warning,) = (line for line in output.err.splitlines() if line.startswith("warning"))
    assert "On general text, the tuned model is worse" in warning
    run = open_run(tmp_path / "run")
    epochs = saved_steps(run.path)[-1] * 160 / run.train.target.tokens
    assert epochs == pytest.approx(run.recipe.max_epochs, abs=0.3)


def test_a_firefox_model_is_tuned_and_keeps_its_search(tmp_path: Path) -> None:
    init = import_firefox(write_firefox_model(tmp_path / "ende"), tmp_path / "init", name="fox")
    files = write_pairs(tmp_path / "text", [*zip(ENGLISH, GERMAN, strict=False)])
    data = ["--train", *files, "--valid", *files, "--max-steps", 12]

    assert tune(init.path, tmp_path / "run", *data, learning_rate=0.01, bleu_sentences=0) == 0
    assert dragoman("export", tmp_path / "run", tmp_path / "tuned") == 0

    run, tuned = open_run(tmp_path / "run"), open_bundle(tmp_path / "tuned")
    assert (tuned.spec, tuned.manifest.search) == (init.spec, init.manifest.search)
    before, after = (losses(Transformer.from_bundle(each), run)[0] for each in (init, tuned))
    assert after < before - 0.3
    start, end, share = init.read_weights(), newest(run.path).weights(), run.recipe.init_share
    assert 0 < share < 1
    for name, blended in tuned.read_weights().items():
        expected = share * start[name] + (1 - share) * end[name].numpy()
        np.testing.assert_allclose(blended, expected, atol=1e-6)
    np.testing.assert_array_equal(end["source_embedding.weight"], start["source_embedding.weight"])
