"""The machinery of `make gpu-kit` and `make gpu-report`."""

import gzip
import os
import random
import sys
import time

import psutil

from benchmarks.gpu import kit, wheels
from benchmarks.gpu.parts import Part, run_part
from benchmarks.gpu.reciting_model import ANSWER, source_sentences, write_reciting_model
from tests.support.decoding import best_of
from tests.support.server import PATIENCE_SECONDS, wait_until


def run(script, folder, seconds=PATIENCE_SECONDS):
    part = Part("A part", [sys.executable, "-u", "-c", script])
    return run_part(part, folder, os.environ, time.monotonic() + seconds)


def test_a_part_that_fails_keeps_its_results_and_its_error(tmp_path):
    assert run("print('| 1 |')", tmp_path).passed
    result = run("print('| 1 |'); 1 / 0", tmp_path)
    assert result.verdict == "failed with exit code 1"
    assert result.text.startswith("| 1 |") and "ZeroDivisionError" in result.text


def test_a_part_that_hangs_is_ended(tmp_path):
    assert run("import time; time.sleep(600)", tmp_path, seconds=0).verdict == "ran out of time"


def test_a_part_leaves_no_server_behind(tmp_path):
    result = run("import subprocess; print(subprocess.Popen(['sleep', '600']).pid)", tmp_path)

    def has_ended():
        try:
            return psutil.Process(int(result.text)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)


def test_only_what_the_far_machine_lacks_is_packed(tmp_path):
    (tmp_path / "freeze").write_text("# a comment\r\nOld_One==1.0\r\nnew==3.0\r\nany\r\n")
    wanted = ["old-one>=2", "new>=2", "any>=9", "absent", "mac; sys_platform == 'darwin'"]
    wanted += ["backport; python_version < '3.12'", "docs; extra == 'docs'"]
    present = wheels.read_present(tmp_path / "freeze")
    missing = wheels._missing([(line, "") for line in wanted], "3.12", present, {})
    assert [*missing] == ["old-one", "absent"]


def test_the_text_is_cut_to_the_room_that_is_left(tmp_path):
    generator = random.Random(0)
    pairs = [(f"{n} {generator.random()}", f"{n} {generator.random()}") for n in range(20_000)]
    count = kit._write_text(pairs, tmp_path, room=100_000)
    files = [tmp_path / "source.gz", tmp_path / "target.gz"]
    assert 90_000 < sum(path.stat().st_size for path in files) <= 100_000
    sides = [gzip.decompress(path.read_bytes()).decode().splitlines() for path in files]
    assert [*zip(*sides, strict=True)] == pairs[:count]


def test_the_untrained_model_ends_its_sentence(tmp_path):
    bundle = write_reciting_model(tmp_path / "model", "base", small=True)
    sources = [bundle.source_vocabulary.encode(text) for text in source_sentences(3)]
    for best in best_of(bundle, sources, precision="float32"):
        assert best.finished and bundle.target_vocabulary.decode(best.tokens) == ANSWER
        assert len(best.tokens) == len(sources[0]) == 28
