import numpy as np
import pytest
import torch

from dragoman import Translator
from dragoman.models.importers.firefox import import_firefox
from dragoman_training.attention_maps import choose_sites
from dragoman_training.export import check_graphs
from dragoman_training.greedy import greedy_decode
from dragoman_training.loss import Objective
from dragoman_training.model.pair_batch import PairBatch, Sentences
from dragoman_training.model.ssru import scan
from dragoman_training.model.transformer import Transformer
from tests.support.bundles import tiny_spec
from tests.support.firefox import real_firefox_bundle, write_firefox_model
from tests.support.training import CPU, TRAINABLE, dragoman, random_model, random_sentences


@pytest.mark.parametrize("lengths", [(1,), (2, 1), (8, 9, 1, 3), (33, 5)])
def test_the_scan_and_its_gradients_equal_a_plain_loop(lengths) -> None:
    torch.manual_seed(0)
    forget, new = (torch.rand(sum(lengths), 3, dtype=torch.float64).requires_grad_() for _ in "ab")
    positions = torch.cat([torch.arange(length) for length in lengths])
    cells = []
    for row, position in enumerate(positions):
        cells.append(new[row] + forget[row] * (cells[-1] if position else 0))
    expected = torch.stack(cells)

    found = scan(forget * (positions > 0)[:, None], new, max(lengths))

    torch.testing.assert_close(found, expected)
    weights = torch.randn_like(found)
    ours, theirs = (torch.autograd.grad(each, (forget, new), weights) for each in (found, expected))
    torch.testing.assert_close(ours, theirs)


def test_a_guided_student_compiles_whole_and_once_for_all_lengths() -> None:
    model = random_model(tiny_spec(**TRAINABLE["student"]))
    batches = []
    for longest in (5, 40):
        batch = PairBatch.of(random_sentences(7, 3, 4), random_sentences(longest, 2, 3), CPU)
        batches.append(PairBatch(batch.source, batch.target, batch.target.packing.positions % 3))

    def gradients():
        losses = [Objective(model, 0.1, 1.0)(batch).smoothed for batch in batches]
        return torch.autograd.grad(sum(losses), list(model.parameters()))

    expected = gradients()
    torch.compiler.reset()
    model.decoder.layers[1].compile(dynamic=True, fullgraph=True, backend="eager")
    with torch._dynamo.config.patch(cache_size_limit=1):
        torch.testing.assert_close(gradients(), expected, atol=1e-4, rtol=1e-3)


def test_a_model_in_mozillas_format_agrees_with_the_engine_at_every_step(tmp_path) -> None:
    folder = write_firefox_model(tmp_path / "ende", split=True, shortlist=False)
    bundle = import_firefox(folder, tmp_path / "bundle", name="fox")
    check_graphs(bundle, Transformer.from_bundle(bundle), [tuple(random_sentences(11, 37))])


def test_the_real_firefox_model_translates_as_in_the_engine() -> None:
    bundle = real_firefox_bundle()
    sentences = ["The weather is nice today.", "We could not find the page that you asked for."]
    ids = [np.array([*bundle.source_vocabulary.encode(s), bundle.spec.end_id]) for s in sentences]

    outputs = greedy_decode(Transformer.from_bundle(bundle), Sentences.of(ids, CPU), 30)

    with Translator(bundle.path, device="cpu", precision="float32", threads=1) as translator:
        served = translator.translate(sentences, source="en", target="pt", guesses=False)
    assert list(map(bundle.target_vocabulary.decode, outputs)) == [each.text for each in served]


def test_attention_is_drawn_for_all_but_the_ssru(tmp_path, capsys) -> None:
    bundle = import_firefox(write_firefox_model(tmp_path / "ende"), tmp_path / "fox", name="fox")
    assert [site.kind for site in choose_sites(bundle.spec, [], [])] == ["encoder", "cross"]
    command = ["attention", "Hello", "--model", bundle.path, "-o", tmp_path / "map.svg"]
    assert dragoman(*command) == 0
    assert dragoman(*command, "--kind", "decoder") == 1
    assert "no self-attention to draw" in capsys.readouterr().err
