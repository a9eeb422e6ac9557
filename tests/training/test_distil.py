import gzip
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

from dragoman import Translator
from dragoman.errors import DeviceError
from dragoman_training import processes
from dragoman_training.distilling import pools
from dragoman_training.distilling.journal import Journal, TeacherAnswer
from dragoman_training.distilling.splicing import splice
from dragoman_training.run import open_run
from tests.support.large_model import Reply, ScriptedLargeModel
from tests.support.training import (
    CPU,
    NUMBERS,
    TOY_SETTINGS,
    ToyTask,
    dragoman,
    saved_steps,
    set_options,
    toy_pairs,
    write_pairs,
)

# The large model's replies must be in German to pass its checks.
DAYS = {"Monday": "Montag", "Tuesday": "Dienstag", "Friday": "Freitag", "Sunday": "Sonntag"}
MEETINGS = {
    f"We meet on {day} at {hour}.": f"Wir treffen uns am {tag} um {hour}."
    for day, tag in DAYS.items()
    for hour in range(1, 13)
}


def command(teacher, text, valid, out, *options, **settings) -> list[str]:
    arguments = ["distil", "--teacher", teacher, "--from", "en", "--to", "de", "--text", *text]
    arguments += ["--valid", *valid, "--out", out, "--threads", 1, *options]
    return [*map(str, arguments), *set_options(**TOY_SETTINGS | settings)]


def pairs_of(run: Path) -> dict[str, str]:
    sides = ((run / "distillation" / f"train.{side}").read_text("utf-8") for side in ("src", "tgt"))
    return dict(zip(*(side.splitlines() for side in sides), strict=True))


@pytest.fixture(scope="module")
def student_run(toy: ToyTask, toy_bundle: Path, tmp_path_factory) -> Path:
    out = tmp_path_factory.mktemp("distilled") / "run"
    arguments = command(toy_bundle, toy.train[:1], toy.valid, out, "--max-steps", 500)
    assert dragoman(*arguments) == 0
    return out


@pytest.fixture
def large():
    server = ScriptedLargeModel()
    server.answer = lambda text: MEETINGS.get(text, Reply("", finish_reason="length"))
    yield server
    server.stop()


@pytest.fixture
def meetings(large, tmp_path: Path):
    """Makes the command that distils the scripted large model for two steps."""
    pairs = list(MEETINGS.items())
    valid, (text, _) = write_pairs(tmp_path / "v", pairs[:2]), write_pairs(tmp_path / "t", pairs)

    def make(*options, files=(text,), teacher=None, **settings):
        teacher = teacher or large.ref("languages=en+de&concurrency=1")
        settings = {"max_steps": 2, "extra_length": 0} | settings
        return command(teacher, files, valid, tmp_path / "run", *options, **settings)

    return make


def asked(large) -> Counter[str]:
    return Counter(call["messages"][-1]["content"] for call in large.calls)


def test_a_student_learns_from_source_text_and_keeps_tags_on_their_words(student_run, tmp_path):
    assert dragoman("export", student_run, tmp_path / "student") == 0
    texts, expected = [], []
    for source, target in toy_pairs(40, seed=3):
        word = sorted(source.split())[0]
        texts.append(source.replace(word, f"<b>{word}</b>"))
        expected.append(target.replace(NUMBERS[word], f"<b>{NUMBERS[word]}</b>"))

    with Translator(tmp_path / "student", threads=1) as translator:
        results = translator.translate(texts, source="en", target="de", format="html")

    assert open_run(student_run).model.spec.history == "ssru"
    assert sum(r.text == e for r, e in zip(results, expected, strict=True)) >= 38


def test_the_words_are_aligned_against_the_diagonal(student_run) -> None:
    run = open_run(student_run)
    pieces, right, links = run.model.source_vocabulary.pieces, 0, 0
    for index in range(200):
        batch = run.train.batch(np.array([index]), CPU)
        source = [pieces[token].lstrip("▁") for token in batch.source.ids.tolist()]
        for token, link in zip(batch.target.ids.tolist(), batch.links.tolist(), strict=True):
            if (word := pieces[token].lstrip("▁")) in NUMBERS.values():
                links += 1
                right += link >= 0 and NUMBERS.get(source[link]) == word
    assert right > 0.98 * links > 500


def test_a_finished_job_is_only_compared_again(toy, toy_bundle, student_run, tmp_path, capsys):
    run = shutil.copytree(student_run, tmp_path / "run")
    assert dragoman(*command(toy_bundle, toy.train[:1], toy.valid, run, "--max-steps", 500)) == 0

    headings, teacher, student = (line.split() for line in capsys.readouterr().out.splitlines())
    assert headings == ["Model", "BLEU", "chrF", "Sentences/s", "Parameters", "MB"]
    assert teacher[:3] == ["Teacher", "numbers", "100.0"]
    assert student[:2] == ["Student", "student-micro"]
    assert float(student[2]) > 90 and float(student[4]) > 0 and float(teacher[4]) > 0
    assert saved_steps(run) == [500]
    assert not pairs_of(run).keys() & set(toy.valid[0].read_text("utf-8").splitlines())


def test_a_large_model_teaches_and_no_work_is_done_twice(large, meetings, tmp_path, capsys):
    scripted, chatty = large.answer, "We meet on Friday at 3."

    def fail_later(text: str):
        if len(large.calls) > 20:
            return Reply(status=401)
        return scripted(text)

    large.answer = fail_later
    assert dragoman(*meetings()) == 1
    assert "big is not available" in capsys.readouterr().err
    journals = (tmp_path / "run" / "distillation" / "answers").iterdir()
    answered = {source for path in journals for source in Journal(path).read()}
    assert len(answered) >= 15

    large.calls.clear()
    large.answer = lambda text: "Gern!\nHier ist es." if text == chatty else scripted(text)
    assert dragoman(*meetings()) == 0
    output = capsys.readouterr()
    assert not answered & asked(large).keys()
    assert "for not_translated" in output.err
    assert re.search(r"Teacher +big +100.0 +100.0 +[\d.]+ +- +-", output.out)
    wanted = dict(list(MEETINGS.items())[2:])
    assert pairs_of(tmp_path / "run") == {s: t for s, t in wanted.items() if s != chatty}

    large.calls.clear()
    assert dragoman(*meetings(d_ff=16)) == 1
    assert "which keeps the teacher's work" in capsys.readouterr().err
    more = tmp_path / "more.en"
    more.write_text("We meet on Monday at 5.\nSee you there.\n")
    assert dragoman(*meetings(files=[tmp_path / "t.en", more])) == 1
    assert "a student of other text" in capsys.readouterr().err
    shutil.rmtree(tmp_path / "run" / "checkpoints")
    assert dragoman(*meetings(files=[tmp_path / "t.en", more], d_ff=16)) == 0
    assert list(asked(large)) == ["See you there."]

    assert dragoman(*meetings(teacher=large.ref().replace("#big", "#other"))) == 1
    assert "holds the work of big" in capsys.readouterr().err


def test_a_slow_teacher_leaves_half_of_the_time_to_the_student(
    large, meetings, tmp_path, monkeypatch, capsys
):
    """An hour passes with the twentieth call, which is never answered."""
    real, scripted, late = time.monotonic, large.answer, threading.Event()
    monkeypatch.setattr(time, "monotonic", lambda: real() + 3600 * late.is_set())

    def answer(text: str):
        if len(large.calls) == 20:
            late.set()
        return scripted(text) if len(large.calls) <= 20 else Reply(hang=True)

    large.answer = answer
    teacher = large.ref("languages=en+de&concurrency=1&timeout=3599")
    assert dragoman(*meetings("--max-minutes", 100, teacher=teacher)) == 0

    assert "--max-minutes left no time for" in capsys.readouterr().err
    assert 10 < len(pairs_of(tmp_path / "run")) < 20
    record = json.loads((tmp_path / "run" / "distillation" / "distillation.json").read_text())
    assert record["seconds"] > 3600


def test_a_student_whose_time_is_up_is_not_trained_again(meetings, tmp_path) -> None:
    assert dragoman(*meetings()) == 0
    for _ in range(2):
        assert dragoman(*meetings("--max-minutes", 0.001, max_steps=10**6)) == 0
    assert len(saved_steps(tmp_path / "run")) == 2


def test_two_processes_share_the_teachers_work(large, meetings, tmp_path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "dragoman"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}

    result = subprocess.run(
        [*torchrun, *meetings()],
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert result.returncode == 0, result.stderr
    assert "on 2 x cpu" in result.stderr
    assert result.stdout.count("Teacher") == 1
    assert [asked(large)[source] for source in MEETINGS] == [1] * len(MEETINGS)
    assert len(pairs_of(tmp_path / "run")) == len(MEETINGS) - 2


def test_each_process_gives_the_teacher_its_own_gpu(monkeypatch) -> None:
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    monkeypatch.setenv("LOCAL_RANK", "2")
    with pytest.raises(DeviceError, match="more processes than GPUs"):
        processes.hide_other_gpus()
    monkeypatch.setenv("LOCAL_RANK", "1")
    processes.hide_other_gpus()
    assert (os.environ["CUDA_VISIBLE_DEVICES"], os.environ["LOCAL_RANK"]) == ("6", "0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text", "missing.txt"], "cannot read missing.txt"),
        (["--recipe", "tiny-parser"], "trains a parser"),
        (["--recipe", "small"], "no recipe 'small'"),
        (["--set", "dropuot=1"], "did you mean dropout"),
        (["--to", "en-GB"], "the same language"),
        (["--to", "fr"], "French"),
        (["--max-minutes", 0], "above zero"),
    ],
)
def test_a_mistake_is_refused_before_any_work(options, message, large, meetings, tmp_path, capsys):
    assert dragoman(*meetings(*options)) == 1
    assert message in capsys.readouterr().err
    assert not large.calls and not (tmp_path / "run").exists()


def test_text_is_dealt_as_different_sentences(tmp_path: Path) -> None:
    plain, packed = tmp_path / "a.txt", tmp_path / "b.gz"
    plain.write_bytes("It is 5. We go.\r\n\r\n123\r\nWe  go.\r\nNot me.\r\n".encode("utf-16"))
    packed.write_bytes(gzip.compress(b"caf\xe9 ole\nSo be it.\n" + b"a, " * 400))

    assert pools.deal([plain, packed], "en", tmp_path / "text", withheld=["Not me."]) == 3

    found = [s for pool in range(pools.POOLS) for s in pools.read_pool(tmp_path / "text", pool)]
    assert sorted(found) == ["It is 5.", "So be it.", "We go."]


def test_some_sentences_also_come_with_stand_ins(tmp_path: Path) -> None:
    (tmp_path / "a").write_text("".join(f"Then {n} elephants came.\n" for n in range(500)))
    count = pools.deal([tmp_path / "a"], "en", tmp_path / "text", withheld=[])
    found = [s for pool in range(pools.POOLS) for s in pools.read_pool(tmp_path / "text", pool)]
    assert 5 < sum(bool(re.fullmatch(r"Then \d+ X1 came\.", s)) for s in found) == count - 500 < 50


def test_splices_join_two_sentences_at_a_shared_word() -> None:
    sentences = ["A cat sits on the mat.", "Two dogs sleep on a sofa.", "Nothing shared here."]
    expected = {"A cat sits on a sofa.", "Two dogs sleep on the mat."}
    assert set(splice(sentences, 20)) == expected


def test_splices_are_added_to_the_text_but_none_that_is_withheld(tmp_path: Path) -> None:
    (tmp_path / "a").write_text("".join(f"Cat {n} saw dog {n}.\n" for n in range(500)))

    def dealt(name, withheld, splices):
        pools.deal([tmp_path / "a"], "en", tmp_path / name, withheld, splices)
        return {each for n in range(pools.POOLS) for each in pools.read_pool(tmp_path / name, n)}

    given, more = dealt("given", [], 0), dealt("more", [], 3)
    assert given < more and 2 * len(given) < len(more) <= 4 * len(given)
    withheld = min(more - given)
    assert dealt("again", [withheld], 3) == more - {withheld}


def test_a_torn_line_costs_a_journal_only_that_answer(tmp_path: Path) -> None:
    journal = Journal(tmp_path / "journal")
    for source in ("a", "b"):
        journal.add(TeacherAnswer(source=source, translation="ü"))
    os.truncate(journal.path, journal.path.stat().st_size - 3)
    journal.add(TeacherAnswer(source="c", translation="ü"))
    assert list(journal.read()) == ["a", "c"]
