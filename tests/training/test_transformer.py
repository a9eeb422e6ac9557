from pathlib import Path

import pytest
import torch
from torch import Tensor, nn

from dragoman.models.importers import import_checkpoint
from dragoman.models.weights import weight_shapes
from dragoman_training.greedy import greedy_decode
from dragoman_training.model.dropout import Dropout
from dragoman_training.model.pair_batch import PairBatch, Sentences
from dragoman_training.model.transformer import Transformer
from tests.support.bundles import tiny_spec
from tests.support.checkpoints import marian_checkpoint, t5_checkpoint
from tests.support.training import CPU, TRAINABLE, ragged_batch, random_model, random_sentences

every_architecture = pytest.mark.parametrize("name", TRAINABLE)


@every_architecture
def test_the_state_dict_is_the_canonical_weights(name: str) -> None:
    spec = tiny_spec(**TRAINABLE[name])
    state = Transformer(spec).state_dict()
    assert {key: tuple(tensor.shape) for key, tensor in state.items()} == weight_shapes(spec)


def as_torch_transformer(model: Transformer) -> nn.Transformer:
    spec, ours = model.spec, model.state_dict()
    theirs = nn.Transformer(
        *(spec.d_model, spec.heads, spec.encoder_layers, spec.decoder_layers, spec.d_ff),
        dropout=0.0,
        layer_norm_eps=spec.norm_epsilon,
        batch_first=True,
        norm_first=spec.norm_place == "pre",
    )
    if spec.norm_place == "post":  # it ends each stack with a norm, and the paper does not
        theirs.encoder.norm = theirs.decoder.norm = None

    def counterpart(key: str) -> Tensor:
        if "in_proj" in key:
            parts = (key.replace("in_proj_", f"{part}.") for part in ("query", "key", "value"))
            return torch.cat([counterpart(part) for part in parts])
        second = "feed_forward" if key.startswith("encoder") else "cross_attention"
        names = {
            "self_attn": "self_attention",
            "multihead_attn": "cross_attention",
            "out_proj": "output",
            "linear1": "feed_forward.expand",
            "linear2": "feed_forward.contract",
            "norm1": "self_attention_norm",
            "norm2": f"{second}_norm",
            "norm3": "feed_forward_norm",
            "norm": "final_norm",
        }
        return ours[".".join(names.get(part, part) for part in key.split("."))]

    theirs.load_state_dict({key: counterpart(key) for key in theirs.state_dict()})
    return theirs


def embed_as_the_paper_says(model: Transformer, ids: Tensor) -> Tensor:
    d_model = model.spec.d_model
    channels = torch.arange(d_model)
    angles = torch.arange(ids.shape[1])[:, None] / 10_000 ** (2 * (channels // 2) / d_model)
    positions = torch.where(channels % 2 == 0, angles.sin(), angles.cos())
    return model.source_embedding(ids) * d_model**0.5 + positions


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("norm_place", ["post", "pre"])
def test_the_layers_agree_with_torch_transformer(norm_place: str) -> None:
    model, batch = random_model(tiny_spec(norm_place=norm_place)), ragged_batch()
    sides = batch.source, batch.target
    source, target = (side.packing.pad(side.ids[:, None])[..., 0] for side in sides)
    shifted = nn.functional.pad(target[:, :-1], (1, 0), value=model.spec.start_id)
    padding = ~batch.source.packing.present

    expected = as_torch_transformer(model)(
        embed_as_the_paper_says(model, source),
        embed_as_the_paper_says(model, shifted),
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(shifted.shape[1]),
        src_key_padding_mask=padding,
        memory_key_padding_mask=padding,
    )

    torch.testing.assert_close(model(batch), expected[batch.target.packing.present])


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (marian_checkpoint, {}),
        (marian_checkpoint, {"separate_vocabs": True}),
        (t5_checkpoint, {"flan": False}),
        (t5_checkpoint, {"flan": True}),
    ],
)
def test_an_imported_model_agrees_with_transformers(make, options, tmp_path: Path) -> None:
    reference = make(tmp_path / "checkpoint", **options).eval()
    bundle = import_checkpoint(tmp_path / "checkpoint", tmp_path / "bundle", name="imported")
    model, (source, target) = Transformer.from_bundle(bundle), random_sentences(40, 30)

    shifted = torch.tensor([[bundle.spec.start_id, *target[:-1]]])
    expected = reference(torch.tensor([source]), decoder_input_ids=shifted).logits[0]
    expected[:, bundle.spec.pad_id] = -torch.inf

    logits = model.logits(model(PairBatch.of([source], [target], CPU)))
    torch.testing.assert_close(logits, expected, atol=1e-3, rtol=1e-3)


@every_architecture
def test_the_decoder_cannot_see_the_future(name: str) -> None:
    model = random_model(tiny_spec(**TRAINABLE[name]))
    source, target = random_sentences(6, 9)
    changed = [*target[:4], *(token + 1 for token in target[4:])]

    before, after = (model(PairBatch.of([source], [each], CPU)) for each in (target, changed))

    # State 4 predicts token 4, so it must not depend on it; state 5 reads it.
    assert torch.equal(before[:5], after[:5])
    assert not torch.allclose(before[5], after[5], atol=1e-3)


@every_architecture
def test_a_pair_is_unaffected_by_its_batch(name: str) -> None:
    model = random_model(tiny_spec(**TRAINABLE[name]))
    sources, targets = random_sentences(5, 9, 1), random_sentences(7, 2, 4, seed=1)
    alone = [model(PairBatch.of([s], [t], CPU)) for s, t in zip(sources, targets, strict=True)]
    torch.testing.assert_close(model(PairBatch.of(sources, targets, CPU)), torch.cat(alone))


@every_architecture
def test_cached_greedy_decoding_equals_recomputing_every_step(name: str) -> None:
    # Tied to its input, a random model only repeats itself, whatever the cache holds.
    model = random_model(tiny_spec(**(TRAINABLE[name] | {"tied_output": False})))
    sources = random_sentences(5, 9, 1)

    outputs = greedy_decode(model, Sentences.of(sources, CPU), max_length=12)

    for source, output in zip(sources, outputs, strict=True):
        ended = [*output, model.spec.end_id][:12]
        assert model.logits(model(PairBatch.of([source], [ended], CPU))).argmax(1).tolist() == ended


def test_dropout_drops_its_share_independently_and_keeps_the_mean() -> None:
    torch.manual_seed(0)
    dropout, ones = Dropout(0.3), torch.ones(50_001, 5)
    dropped = dropout(ones)

    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.7], abs=1e-4)
    assert dropped.mean(0).tolist() == pytest.approx([1] * 5, abs=0.015)
    neighbours = (dropped.flatten()[:-1] == 0) & (dropped.flatten()[1:] == 0)
    assert neighbours.float().mean() == pytest.approx(0.09, abs=0.005)
    assert dropout.eval()(ones) is ones
