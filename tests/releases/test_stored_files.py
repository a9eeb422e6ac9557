"""What users stored with a release opens whole: its bundle and its training run."""

from pathlib import Path

import pytest

from dragoman import Translator
from tests.support.training import dragoman, newest

FIRST_RELEASE = 1

pytestmark = pytest.mark.usefixtures("no_gpu")


def translate(model, recorded, precision="float32"):
    sources = [each["source"] for each in recorded["translations"]]
    with Translator(model, device="cpu", precision=precision, threads=1) as translator:
        return translator.translate(sources, source="en", target="de", details=True)


def assert_as_recorded(results, recorded, tolerance):
    for result, expected in zip(results, recorded["translations"], strict=True):
        assert result.text == expected["text"]
        assert result.segments[0].score == pytest.approx(expected["score"], abs=tolerance)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("int8", 0.1)])
def test_a_bundle_translates_as_it_did(recorded, precision, tolerance):
    assert_as_recorded(translate("./bundle", recorded, precision), recorded, tolerance)


def test_a_run_exports_into_the_store_and_translates_as_it_did(recorded, store):
    assert dragoman("export", "run", "exported") == 0
    assert list(store.rglob("manifest.json"))
    assert_as_recorded(translate("exported", recorded), recorded, 1e-3)


def test_a_run_resumes_with_its_weights_and_its_optimiser(recorded):
    before = newest(Path("run")).weights()
    steps = recorded["steps"] + 3
    assert dragoman(*recorded["train"], "--max-steps", steps) == 0

    checkpoint = newest(Path("run"))
    assert checkpoint.progress().step == steps
    assert {int(each["step"]) for each in checkpoint.optimiser()["state"].values()} == {steps}
    moved = max((checkpoint.weights()[name] - old).abs().max() for name, old in before.items())
    assert 0 < moved < 0.01


def test_a_bundle_can_be_fine_tuned(recorded):
    data = ["--train", "train.en", "train.de", "--valid", "valid.en", "valid.de"]
    pair = ["--from", "en", "--to", "de"]
    command = ["train", "fine-tune", "--init", "./bundle", *pair, *data, "--out", "tuned"]
    assert dragoman(*command, "--max-steps", 2) == 0
    assert dragoman("export", "tuned", "./tuned-bundle") == 0
    assert_as_recorded(translate("./tuned-bundle", recorded), recorded, 0.1)
