from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch

from dragoman.models.importers import import_checkpoint
from dragoman_training.attention_maps import attention_weights, choose_sites
from dragoman_training.heat_maps import HeatMap, draw
from dragoman_training.model.pair_batch import PairBatch
from dragoman_training.model.transformer import Transformer
from tests.support.checkpoints import t5_checkpoint
from tests.support.training import CPU, dragoman, random_sentences


def texts(svg: bytes) -> list[str]:
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_weights_are_those_that_transformers_reports(tmp_path: Path) -> None:
    reference = t5_checkpoint(tmp_path / "t5", flan=True, attn_implementation="eager").eval()
    bundle = import_checkpoint(tmp_path / "t5", tmp_path / "bundle", name="t5")
    source, target = random_sentences(7, 5)
    sites = choose_sites(bundle.spec, [], [1, 2])

    weights = attention_weights(
        Transformer.from_bundle(bundle), PairBatch.of([source], [target], CPU), sites
    )

    expected = reference(
        torch.tensor([source]), labels=torch.tensor([target]), output_attentions=True
    )
    assert len(weights) == 6
    for site, found in weights.items():
        wanted = expected[f"{site.kind}_attentions"][site.layer - 1][0]
        torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-3)


def test_the_command_draws_the_heads_asked_for(toy_bundle: Path, tmp_path: Path) -> None:
    command = ["attention", "two nine", "--model", toy_bundle, "-o", tmp_path / "map.svg"]

    assert dragoman(*command, "--kind", "cross", "--head", 3) == 0
    assert texts((tmp_path / "map.svg").read_bytes()) == [
        "cross-attention, layer 1, head 3",
        *["▁neun", "▁zwei", "</s>"],
        *["▁two", "▁nine", "</s>"],
    ]
    assert dragoman(*command, "--translation", "acht") == 0
    labels = texts((tmp_path / "map.svg").read_bytes())
    assert sum("head" in label for label in labels) == 3 * 4
    assert "▁acht" in labels


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["one", "--layer", 2], "layers 1 to 1, not 2"),
        (["one", "--head", 0], "heads 1 to 4, not 0"),
        (["one", "--to", "fr"], "translates only en-de"),
        (["one", "-o", "map.png"], "name it map.svg"),
        ([" "], "empty"),
        (["one " * 200], "too long"),
    ],
)
def test_a_mistake_is_named(toy_bundle: Path, options: list, message: str, capsys) -> None:
    assert dragoman("attention", "--model", toy_bundle, *options) == 1
    assert message in capsys.readouterr().err


def test_labels_stay_text() -> None:
    picture = draw([[HeatMap("title", ["<script>&"], ["\x01"], [[1.0]])]])
    assert texts(picture) == ["title", "<script>&", "\ufffd"]
