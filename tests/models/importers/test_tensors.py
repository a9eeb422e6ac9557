"""Every way of storing weights, written by torch and safetensors and read back without torch."""

import os
from functools import partial

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from dragoman.errors import ModelError
from dragoman.models.importers.checkpoint import HuggingFaceCheckpoint
from dragoman.models.importers.tensors import read_tensors
from tests.support.checkpoints import write_json

TORCH_WRITERS = {
    "zip": torch.save,
    "old": partial(torch.save, _use_new_zipfile_serialization=False),
}
WRITERS = {
    "safetensors": ("model.safetensors", save_file),
    **{layout: ("pytorch_model.bin", save) for layout, save in TORCH_WRITERS.items()},
}


def assert_read_back(folder, tensors):
    found = read_tensors(HuggingFaceCheckpoint(folder))
    assert found.keys() == tensors.keys()
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(found[name], tensor.detach().float().numpy(), strict=True)


def numbers(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("writer", WRITERS)
def test_every_float_type_becomes_float32(tmp_path, writer):
    name, save = WRITERS[writer]
    types = (torch.float32, torch.float16, torch.bfloat16, torch.float64)
    tensors = {str(dtype): numbers(3, 5).to(dtype) for dtype in types}
    save(tensors, tmp_path / name)
    assert_read_back(tmp_path, tensors)


@pytest.mark.parametrize("writer", WRITERS)
def test_shards_are_joined(tmp_path, writer):
    name, save = WRITERS[writer]
    tensors = {"a": numbers(2), "b": numbers(3)}
    for key, tensor in tensors.items():
        save({key: tensor}, tmp_path / f"{key}-{name}")
    write_json(tmp_path / f"{name}.index.json", {"weight_map": {k: f"{k}-{name}" for k in tensors}})
    assert_read_back(tmp_path, tensors)


def test_a_shard_may_not_lie_outside_the_folder(tmp_path):
    write_json(tmp_path / "model.safetensors.index.json", {"weight_map": {"a": "../a.safetensors"}})
    with pytest.raises(ModelError, match="its own folder"):
        read_tensors(HuggingFaceCheckpoint(tmp_path))


@pytest.mark.parametrize("layout", TORCH_WRITERS)
def test_views_of_one_storage_and_parameters(tmp_path, layout):
    tensors = torch.nn.Linear(3, 2).state_dict()  # an OrderedDict, with metadata of its own
    whole = numbers(4, 6)
    tensors.update(whole=whole, transposed=whole.T, window=whole[1:3, ::2], scalar=whole[2, 2])
    tensors["parameter"] = torch.nn.Parameter(numbers(2))
    TORCH_WRITERS[layout](tensors, tmp_path / "pytorch_model.bin")
    assert_read_back(tmp_path, tensors)


@pytest.mark.parametrize("layout", TORCH_WRITERS)
def test_a_checkpoint_cannot_run_code(tmp_path, layout):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    TORCH_WRITERS[layout]({"weight": MakesAFolder()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelError, match="mkdir"):
        read_tensors(HuggingFaceCheckpoint(tmp_path))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("layout", TORCH_WRITERS)
def test_a_file_cut_short_anywhere_is_refused(tmp_path, layout):
    path = tmp_path / "pytorch_model.bin"
    TORCH_WRITERS[layout]({"weight": numbers(8, 8)}, path)
    for size in range(path.stat().st_size - 1, -1, -23):
        os.truncate(path, size)
        with pytest.raises(ModelError, match=r"pytorch_model\.bin"):
            read_tensors(HuggingFaceCheckpoint(tmp_path))
