import sys

import pytest
import torch

from dragoman_training import recipes
from dragoman_training.model.transformer import Transformer
from dragoman_training.schedule import Budget, learning_rate
from dragoman_training.table3 import SCALES, scaled
from tests.support.training import dragoman

# In millions, worked out by hand for 37,000 tied embeddings and a bias on every projection.
TABLE_3_SIZES = {
    "b-dk-16": 55.99,
    "b-dk-32": 58.35,
    "c-layers-2": 33.66,
    "c-layers-4": 48.37,
    "c-layers-8": 77.80,
    "c-dmodel-256": 26.83,
    "c-dmodel-1024": 163.89,
    "c-dff-1024": 50.49,
    "c-dff-4096": 88.27,
    "e-learned-positions": 63.61,
    "big": 214.25,
}


def dry_run(capsys: pytest.CaptureFixture[str], *arguments: str) -> dict[str, str]:
    assert dragoman("train", *arguments, "--dry-run") == 0
    lines = capsys.readouterr().out.replace(": ", " = ").splitlines()
    return dict(line.split(" = ") for line in lines if line)


@pytest.mark.parametrize(("name", "count"), [("base", 63_082_496), ("big", 214_245_376)])
def test_base_and_big_have_the_computed_sizes(name: str, count: int, capsys) -> None:
    with torch.device("meta"):
        model = Transformer(recipes.find_recipe(name, "de").spec(37_000, 37_000))
    assert sum(parameter.numel() for parameter in model.parameters()) == count
    assert dry_run(capsys, name)["parameters"] == f"{count:,}"


@pytest.mark.parametrize(("name", "millions"), [("student-tiny", 16.9), ("student-base", 42.6)])
def test_students_have_mozillas_sizes(name: str, millions: float, capsys) -> None:
    count = int(dry_run(capsys, name)["parameters"].replace(",", ""))
    assert count / 1e6 == pytest.approx(millions, abs=0.1)


@pytest.mark.parametrize("row", [row.name for row in recipes.TABLE_3])
def test_each_row_of_table_3_has_its_computed_size(row: str, capsys) -> None:
    count = int(dry_run(capsys, f"table3-{row}")["parameters"].replace(",", ""))
    assert round(count / 1e6, 2) == TABLE_3_SIZES.get(row, 63.08)


def test_every_row_can_be_built_at_every_scale() -> None:
    for row in recipes.TABLE_3:
        assert scaled(row, 1, None, {}).but(learning_rate=None) == row()
        for scale in SCALES:
            small, full = scaled(row, scale, 200, {}).spec(99, 99), row().spec(99, 99)
            assert (small.d_k * scale, small.d_v * scale) == (full.d_k, full.d_v)


def test_french_gets_the_papers_french_settings(capsys) -> None:
    german, french = (dry_run(capsys, "big", "--to", code) for code in ("de", "fr-FR"))
    assert (german["dropout"], german["vocabulary_size"]) == ("0.3", "37000")
    assert (french["dropout"], french["vocabulary_size"]) == ("0.1", "32000")


def test_what_dry_run_prints_can_be_given_to_set(capsys) -> None:
    settings = dry_run(capsys, "tiny")
    options = [f"--set={name}={value}" for name, value in settings.items() if name != "parameters"]
    assert dry_run(capsys, "base", *options) == settings


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["base", "--set", "dropuot=0.2"], "no setting 'dropuot'; did you mean dropout"),
        (["base", "--set", "dropout=lots"], "dropout=lots: Input should be a valid number"),
        (["base", "--set", "dropout=1"], "less than 1"),
        (["base", "--set", "dropout"], "--set takes key=value"),
        (["base", "--set", "self=1"], "no setting 'self'"),
        (["base", "--set", "heads=7"], "7 heads don't divide d_model 512"),
        (["base", "--set", "warmup_steps=0"], "set learning_rate too"),
        (["base", "--init", "any", "--set", "heads=2"], "--init fixes heads"),
        (["base", "--max-minutes", "nan"], "above zero"),
        (["base", "--to", "auto"], "not a language code"),
        (["fine-tune"], "add --init"),
        (["huge"], "no recipe 'huge'; choose from base, big"),
    ],
)
def test_a_mistake_gets_one_line(arguments: list[str], message: str, capsys) -> None:
    assert dragoman("train", *arguments, "--dry-run") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    "command",
    [
        "train tiny --from en --to de --train a b --valid c d --out run",
        "export run bundle",
        "distil --teacher any --from en --to de --text a --valid c d --out run",
        "table3",
        "attention --model any Hello",
    ],
)
def test_without_torch_a_command_says_what_to_install(command: str, monkeypatch, capsys) -> None:
    from dragoman.cli.main import run

    for name in [name for name in sys.modules if name.startswith("dragoman_training")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    loaded = set(sys.modules)
    try:
        assert run(command.split()) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert "needs torch" in line and "[train]" in line
        assert run(["train", "base", "--dry-run"]) == 0
    finally:
        for name in set(sys.modules) - loaded:
            if name.startswith("dragoman_training"):
                del sys.modules[name]


@pytest.mark.parametrize("step", [1, 100, 4000, 4001, 100_000])
@pytest.mark.parametrize(("recipe", "d_model"), [(recipes.base(), 512), (recipes.big(), 1024)])
def test_the_schedule_is_the_papers_formula(recipe, d_model: int, step: int) -> None:
    expected = d_model**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert learning_rate(recipe, step, spent=0.5) == pytest.approx(expected)


def test_pre_norm_starts_at_its_peak_and_falls_with_the_budget() -> None:
    recipe = recipes.pre_norm()
    assert learning_rate(recipe, 1, spent=0) == recipe.learning_rate
    assert learning_rate(recipe, 9, spent=0.75) == pytest.approx(recipe.learning_rate / 4)


def test_the_nearer_limit_spends_the_budget() -> None:
    budget = Budget(max_steps=100, max_minutes=10)
    assert budget.spent(steps=10, seconds=300) == 0.5
    assert budget.spent(steps=80, seconds=300) == 0.8


def test_an_interrupted_run_keeps_its_clock_and_a_finished_one_does_not() -> None:
    interrupted, finished = Budget(100, max_minutes=600), Budget(100, max_minutes=600)
    interrupted.resume(30_000)
    finished.resume(36_001)
    assert finished.seconds() < 30_000 <= interrupted.seconds()
