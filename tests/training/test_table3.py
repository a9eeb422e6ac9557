from functools import partial
from pathlib import Path

import torch

from dragoman_training.learner import compile_layers
from tests.support.bundles import tiny_spec
from tests.support.training import ToyTask, dragoman, ragged_batch, random_model, set_options


def test_rows_are_trained_and_printed_beside_the_papers(toy: ToyTask, tmp_path: Path, capsys):
    small = {"batch_tokens": 200, "encoder_layers": 1, "decoder_layers": 1, "extra_length": 3}
    command = ["table3", *toy.data_options, "--out", tmp_path, "--scale", 16, "--max-steps", 3]
    command += ["--row", "b-dk-16", "--row", "E", *set_options(**small, bleu_sentences=0)]

    assert dragoman(*command) == 0

    printed = capsys.readouterr()
    _, narrow, learned = (line.split() for line in printed.out.splitlines())
    assert [narrow[index] for index in (0, 2, 4, 6)] == ["b-dk-16", "3", "5.16", "25.1"]
    assert [learned[index] for index in (0, 2, 4, 6)] == [
        "e-learned-positions",
        "3",
        "4.92",
        "25.7",
    ]
    assert f"perplexity {narrow[3]}" in printed.err
    assert printed.err.count("Learning the vocabulary") == 1


def test_each_model_of_a_process_is_compiled(monkeypatch) -> None:
    graphs = []

    def record(graph: torch.fx.GraphModule, _inputs: object):
        graphs.append(graph)
        return graph.forward

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=record))
    with torch._dynamo.config.patch(recompile_limit=1):
        for d_ff in (8, 24):
            model = random_model(tiny_spec(encoder_layers=1, d_ff=d_ff))
            compile_layers(model)
            model.encode(ragged_batch().source)
    assert len(graphs) == 2


def test_dry_run_lists_every_row(capsys) -> None:
    assert dragoman("table3", "--scale", 4, "--max-steps", 1000, "--dry-run") == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 1 + 20
    assert lines[-1].split()[::2] == ["big", "3000", "4.33", "26.4"]


def test_an_unknown_row_or_scale_is_refused(capsys) -> None:
    assert dragoman("table3", "--row", "f") == dragoman("table3", "--scale", 3) == 1
    row, scale = capsys.readouterr().err.splitlines()
    assert "no row 'f'" in row
    assert "one of 1, 2, 4, 8, 16" in scale
