import pytest
import torch
from torch import Tensor

from dragoman_training.loss import Objective
from dragoman_training.model.pair_batch import PairBatch
from dragoman_training.model.transformer import Transformer
from tests.support.bundles import tiny_spec
from tests.support.training import CPU, TRAINABLE, random_model, random_sentences

# Enough target tokens for two whole chunks and part of a third.
BATCH = PairBatch.of(random_sentences(*[6] * 19), random_sentences(*range(21, 40), seed=1), CPU)


def plain_losses(model: Transformer, smoothing: float) -> tuple[Tensor, Tensor]:
    """From the definition, through autograd."""
    assert model.spec.pad_id == 0
    logits, labels = model.logits(model(BATCH))[:, 1:], BATCH.target.ids - 1
    wanted = torch.full_like(logits, smoothing / (logits.shape[1] - 1))
    wanted.scatter_(1, labels[:, None], 1 - smoothing)
    entropy = torch.nn.CrossEntropyLoss(reduction="sum")
    return entropy(logits, wanted), entropy(logits, labels)


@pytest.mark.parametrize(
    ("name", "smoothing"), [("paper", 0.1), ("marian", 0.2), ("learned-positions", 0.0)]
)
def test_the_fused_loss_and_its_gradients_equal_the_plain_ones(name: str, smoothing: float) -> None:
    model = random_model(tiny_spec(**TRAINABLE[name]))
    fused, plain = Objective(model, smoothing)(BATCH), plain_losses(model, smoothing)

    torch.testing.assert_close(tuple(fused), plain, rtol=1e-5, atol=0)
    ours, theirs = (
        torch.autograd.grad(loss / 570, list(model.parameters())) for loss in (fused[0], plain[0])
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-6)


def test_bfloat16_gives_nearly_the_same_loss_and_float32_gradients() -> None:
    model = random_model(tiny_spec(**TRAINABLE["marian"]))
    exact = Objective(model, 0.1)(BATCH).smoothed
    with torch.autocast("cpu", torch.bfloat16):
        rounded = Objective(model, 0.1)(BATCH).smoothed

    assert rounded != exact
    assert rounded.item() == pytest.approx(exact.item(), rel=0.01)
    ours, theirs = (torch.autograd.grad(loss, model.output_weight)[0] for loss in (rounded, exact))
    assert ours.dtype == torch.float32
    assert (ours - theirs).norm() < 0.05 * theirs.norm()
