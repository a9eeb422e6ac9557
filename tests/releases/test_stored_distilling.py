"""A release's distilling folder keeps its teacher's work, and its student trains on."""

import shutil
from pathlib import Path

import pytest

from tests.releases.test_stored_files import assert_as_recorded, translate
from tests.support.training import dragoman, newest

FIRST_RELEASE = 2

pytestmark = pytest.mark.usefixtures("no_gpu")


def contents(pattern):
    found = {path: path.read_bytes() for path in Path("student/distillation").glob(pattern)}
    assert found
    return found


def test_the_student_exports_and_translates_as_it_did(recorded):
    assert dragoman("export", "student", "./exported") == 0
    distilling = recorded["distilling"]
    assert_as_recorded(translate("./exported", distilling), distilling, 1e-3)


def test_the_student_resumes(recorded):
    steps = recorded["distilling"]["steps"] + 2
    assert dragoman(*recorded["distilling"]["command"], "--max-steps", steps) == 0
    optimiser = newest(Path("student")).optimiser()
    assert {int(each["step"]) for each in optimiser["state"].values()} == {steps}


def test_a_new_student_needs_nothing_more_of_the_teacher(recorded):
    answers, pairs = contents("answers/*"), contents("train.*")
    shutil.rmtree("student/checkpoints")
    for path in pairs:
        path.unlink()
    assert dragoman(*recorded["distilling"]["command"], "--max-steps", 1) == 0
    assert (contents("answers/*"), contents("train.*")) == (answers, pairs)
