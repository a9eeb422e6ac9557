import json

import pytest
import torch
from safetensors.torch import save_file

from dragoman.errors import ModelError
from dragoman.models.importers import import_checkpoint
from tests.support.checkpoints import edit_json, t5_checkpoint, write_json


def imported(folder):
    return import_checkpoint(folder, folder / "bundle", name="model")


def save_tensors(folder, tensors):
    save_file({name: each.clone() for name, each in tensors.items()}, folder / "model.safetensors")


@pytest.mark.parametrize("flan", [False, True])
@pytest.mark.parametrize("writer", ["transformers 4", "transformers 5"])
def test_tying_and_scaling_are_read_from_either_kind_of_configuration(tmp_path, flan, writer):
    t5_checkpoint(tmp_path, flan=flan)
    config = json.loads((tmp_path / "config.json").read_bytes())
    config |= {"tie_word_embeddings": True, "scale_decoder_outputs": not flan}
    if writer == "transformers 4":
        config["tie_word_embeddings"] = config.pop("scale_decoder_outputs")
    write_json(tmp_path / "config.json", config)
    spec = imported(tmp_path).spec
    assert spec.tied_output == spec.scale_output == (not flan)


def test_repeated_embeddings_and_the_leftover_bias_are_dropped(tmp_path):
    tensors = t5_checkpoint(tmp_path, flan=False).state_dict()
    leftover = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"
    assert {"lm_head.weight", "encoder.embed_tokens.weight"} <= tensors.keys()
    save_tensors(tmp_path, tensors | {leftover: torch.ones(32, 4)})
    assert imported(tmp_path).spec.tied_output


def test_an_untied_model_without_its_head_is_refused(tmp_path):
    tensors = t5_checkpoint(tmp_path, flan=True).state_dict()
    del tensors["lm_head.weight"]
    save_tensors(tmp_path, tensors)
    edit_json(tmp_path / "config.json", tie_word_embeddings=False)
    with pytest.raises(ModelError, match=r"missing: output\.weight"):
        imported(tmp_path)


def test_directions_come_from_the_translation_tasks(tmp_path):
    tasks = {"summarization": {"prefix": "sum: "}, "translation_de_to_en": {"prefix": "the house "}}
    t5_checkpoint(tmp_path, flan=False, task_specific_params=tasks)
    bundle = imported(tmp_path)
    [direction] = bundle.manifest.directions
    assert (direction.source, direction.target) == ("de", "en")
    assert bundle.source_vocabulary.decode(bundle.prefix_ids(direction)) == "the house"
