import hashlib
import json
import os

import numpy as np
import pytest
from safetensors.numpy import save

from dragoman.errors import ModelError
from dragoman.models.bundle import open_bundle
from dragoman.models.weights import random_weights
from tests.support.bundles import tiny_bundle, tiny_sentencepiece, tiny_spec

# As the first release wrote it. Never edit this: later releases must go on opening it.
VERSION_1_MANIFEST = """{
  "format_version": 1, "name": "old", "task": "translation",
  "spec": {
    "source_vocabulary_size": 160, "target_vocabulary_size": 160,
    "encoder_layers": 1, "decoder_layers": 1,
    "d_model": 4, "d_ff": 4, "heads": 1, "d_k": 4, "d_v": 4,
    "norm_place": "post", "norm_kind": "layer", "norm_epsilon": 1e-6,
    "positions": "sinusoidal_interleaved", "learned_positions": 512,
    "relative_buckets": 32, "relative_max_distance": 128,
    "activation": "relu", "gated": false, "linear_bias": true, "output_bias": false,
    "scale_embeddings": true, "scale_attention": true, "scale_output": false,
    "shared_embeddings": true, "tied_output": true,
    "pad_id": 0, "start_id": 0, "end_id": 1, "unknown_id": 2
  },
  "directions": [{"source": "en", "target": "de", "prefix": ["\\u2581the"]}],
  "search": {"beam_size": 4, "length_penalty": 0.6, "extra_length": 50},
  "source_vocabulary": {"sentencepiece": "pieces.spm", "ids": null},
  "target_vocabulary": {"sentencepiece": "pieces.spm", "ids": null},
  "origin": "a recipe", "licence": null,
  "checksums": {"weights.safetensors": "%s", "pieces.spm": "%s"}
}"""
VERSION_1_PROJECTIONS = [
    f"{attention}.{projection}"
    for attention in (
        "encoder.layers.0.self_attention",
        "decoder.layers.0.self_attention",
        "decoder.layers.0.cross_attention",
    )
    for projection in ("query", "key", "value", "output")
] + [
    "encoder.layers.0.feed_forward.expand",
    "encoder.layers.0.feed_forward.contract",
    "decoder.layers.0.feed_forward.expand",
    "decoder.layers.0.feed_forward.contract",
]
VERSION_1_NORMS = [
    "encoder.layers.0.self_attention_norm",
    "encoder.layers.0.feed_forward_norm",
    "decoder.layers.0.self_attention_norm",
    "decoder.layers.0.cross_attention_norm",
    "decoder.layers.0.feed_forward_norm",
]


@pytest.fixture
def path(tmp_path):
    return tiny_bundle(tmp_path / "bundle").path


def edit_manifest(path, **changes):
    manifest = path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | changes))


def flip_last_byte(file):
    content = file.read_bytes()
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def test_a_version_1_bundle_opens(tmp_path):
    shapes = {"source_embedding.weight": (160, 4)}
    shapes |= {f"{name}.weight": (4, 4) for name in VERSION_1_PROJECTIONS}
    shapes |= {f"{name}.weight": (4,) for name in VERSION_1_NORMS}
    shapes |= {f"{name}.bias": (4,) for name in VERSION_1_PROJECTIONS + VERSION_1_NORMS}
    weights = save({name: np.ones(shape, np.float32) for name, shape in shapes.items()})
    files = {"weights.safetensors": weights, "pieces.spm": tiny_sentencepiece()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    checksums = tuple(hashlib.sha256(content).hexdigest() for content in files.values())
    (tmp_path / "manifest.json").write_text(VERSION_1_MANIFEST % checksums)

    bundle = open_bundle(tmp_path)

    assert (bundle.name, bundle.manifest.pairs) == ("old", {("en", "de")})
    assert bundle.read_weights().keys() == shapes.keys()
    assert (
        bundle.target_vocabulary.decode(bundle.prefix_ids(bundle.manifest.directions[0])) == "the"
    )


def test_what_is_written_comes_back(path):
    bundle = open_bundle(path)
    assert bundle.spec == tiny_spec()
    np.testing.assert_equal(dict(bundle.read_weights()), random_weights(tiny_spec()))
    assert len({file.stat().st_mode for file in path.iterdir()}) == 1


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda p: (p / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda p: (p / "manifest.json").write_text('{"name": '), "not valid JSON"),
        (lambda p: (p / "manifest.json").write_text("[]"), "no valid format_version"),
        (lambda p: edit_manifest(p, directions=[]), "damaged: directions"),
        (lambda p: edit_manifest(p, checksums={}), "does not match its checksum"),
        (lambda p: edit_manifest(p, source_vocabulary={"sentencepiece": "../x"}), "damaged"),
        (lambda p: edit_manifest(p, spec=tiny_spec(d_ff=8).model_dump()), "wrong shape"),
        (lambda p: edit_manifest(p, format_version=3, novelty=1), "version 3.*upgrade Dragoman"),
        (lambda p: (p / "vocabulary.spm").unlink(), "vocabulary.spm is missing"),
        (lambda p: flip_last_byte(p / "vocabulary.spm"), "vocabulary.spm does not match"),
        (lambda p: (p / "weights.safetensors").unlink(), "weights.safetensors is missing"),
        (lambda p: os.truncate(p / "weights.safetensors", 50_000), "cut short"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused_in_one_line(path, damage, complaint):
    damage(path)
    with pytest.raises(ModelError, match=complaint) as caught:
        open_bundle(path)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)


def test_one_wrong_bit_in_the_weights_is_found_when_they_are_read(path):
    flip_last_byte(path / "weights.safetensors")
    with pytest.raises(ModelError, match="does not match its checksum"):
        open_bundle(path).read_weights()


def test_a_bundle_replaces_a_bundle_and_its_graphs(path):
    (path / "onnx").mkdir()
    tiny_bundle(path, name="newer")
    assert open_bundle(path).name == "newer"
    assert not (path / "onnx").exists()


def test_a_bundle_replaces_nothing_else(tmp_path):
    (tmp_path / "manifest.json").write_text("some other program's")
    with pytest.raises(ModelError, match="is not a bundle"):
        tiny_bundle(tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "some other program's"
