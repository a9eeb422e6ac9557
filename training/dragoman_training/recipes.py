"""The named recipes. Each is a function of the target language, as the paper's settings are."""

from collections.abc import Callable
from dataclasses import dataclass

from dragoman.errors import InputError
from dragoman_training.settings import Recipe


def base(target: str = "de") -> Recipe:
    """The paper's base model."""
    return Recipe(vocabulary_size=32_000 if target == "fr" else 37_000)


def big(target: str = "de") -> Recipe:
    """The paper's big model. Its French corpus, eight times the German, needs less dropout."""
    return base(target).but(
        d_model=1024,
        d_ff=4096,
        heads=16,
        dropout=0.1 if target == "fr" else 0.3,
        max_steps=300_000,
        checkpoint_steps=600,
        average=20,
    )


def pre_norm(target: str = "de") -> Recipe:
    """Base with each norm before its sub-layer, which keeps the first steps stable unaided."""
    return base(target).but(norm_place="pre", warmup_steps=0, schedule="linear", learning_rate=7e-4)


def tiny(target: str = "de") -> Recipe:
    """Learns some 30,000 short pairs in an hour on two cores.

    With so little arithmetic, many small steps teach more than a few large ones, and pre-norm
    allows a high rate early. The rate falls to zero at the deadline, however near that is.
    """
    return base(target).but(
        vocabulary_size=5000,
        encoder_layers=3,
        decoder_layers=3,
        d_model=160,
        d_ff=384,
        heads=4,
        norm_place="pre",
        dropout=0.15,
        max_length=128,
        batch_tokens=1024,
        length_groups=2,
        max_steps=20_000,
        schedule="linear",
        warmup_steps=200,
        learning_rate=3e-3,
        weight_decay=0.05,
        clip_norm=1.0,
        checkpoint_steps=1000,
        bleu_sentences=300,
    )


def student_tiny(target: str = "de") -> Recipe:
    """A student with the sizes of Mozilla's `tiny`: a deep encoder and two SSRU layers.

    A teacher's translations are so regular that greedy search does as well as a beam on them.
    """
    return pre_norm(target).but(
        vocabulary_size=32_000,
        decoder_layers=2,
        d_model=256,
        d_ff=1536,
        history="ssru",
        dropout=0.05,
        guided_alignment=0.1,
        warmup_steps=2000,
        learning_rate=1e-3,
        clip_norm=1.0,
        beam_size=1,
    )


def student_base(target: str = "de") -> Recipe:
    """A student with the sizes of Mozilla's `base`."""
    return student_tiny(target).but(d_model=512, d_ff=2048, dropout=0.1, learning_rate=7e-4)


def student_micro(target: str = "de") -> Recipe:
    """A student for some 30,000 short sentences, and an hour on two cores."""
    return tiny(target).but(
        vocabulary_size=4000,
        decoder_layers=2,
        heads=5,
        history="ssru",
        dropout=0.1,
        guided_alignment=0.1,
        beam_size=1,
    )


def fine_tune(target: str = "de") -> Recipe:
    """Adapts the model given by `--init`, gently enough that it keeps what it knows."""
    return base(target).but(
        batch_tokens=1024,
        length_groups=2,
        max_steps=5000,
        max_epochs=10,
        schedule="linear",
        warmup_steps=10,
        learning_rate=1e-4,
        clip_norm=1.0,
        checkpoint_steps=500,
        average=3,
        bleu_sentences=200,
    )


def for_students(recipe: Recipe) -> Recipe:
    """`fine-tune` for a model with an SSRU, which has no capacity to spare and forgets quickly.

    Firefox's models have never met dropout, which multiplies their loss. Adam would push down
    every token that the new text lacks, so the embeddings are frozen.
    """
    return recipe.but(
        dropout=0.0,
        label_smoothing=0.0,
        batch_tokens=512,
        max_epochs=4,
        learning_rate=2e-4,
        frozen_layers=0,
        init_share=0.55,
    )


def parser(target: str = "tree") -> Recipe:
    """Section 6.3, for the Wall Street Journal alone.

    The paper tuned dropout and learning rate and doesn't print them. Ours are those of
    tensor2tensor's `transformer_parsing_base`, with the paper's formula for the rate.
    """
    return base(target).but(
        task="parsing",
        vocabulary_size=16_000,
        encoder_layers=4,
        decoder_layers=4,
        d_model=1024,
        dropout=0.2,
        attention_dropout=0.2,
        warmup_steps=16_000,
        max_length=512,
        beam_size=21,
        length_penalty=0.3,
        extra_length=300,
    )


def tiny_parser(target: str = "tree") -> Recipe:
    """A parser for a few thousand trees and two cores."""
    paper = parser(target)
    return tiny(target).but(
        **paper.search.model_dump(exclude_unset=True),
        task="parsing",
        vocabulary_size=2000,
        d_model=128,
        d_ff=256,
        dropout=0.1,
        max_length=256,
        length_groups=1,
        bleu_sentences=100,
    )


def pretrained_parser(target: str = "tree") -> Recipe:
    """A parser on the encoder of the model given by `--init`. The rate suits T5's large weights."""
    return base(target).but(
        task="parsing",
        linearisation="in_order",
        decoder_layers=1,
        tied_output=False,
        frozen_layers=1,
        max_length=512,
        batch_tokens=1024,
        length_groups=2,
        max_steps=1600,
        schedule="linear",
        warmup_steps=40,
        learning_rate=1.5e-3,
        clip_norm=1.0,
        checkpoint_steps=400,
        checkpoint_minutes=20,
        average=2,
        bleu_sentences=200,
        length_penalty=0,  # all trees over a sentence are of one length
        extra_length=0,
    )


@dataclass(frozen=True)
class Variation:
    """A row of the paper's Table 3: a change to base, and what it scored on newstest2013."""

    name: str
    changes: dict[str, object]
    perplexity: float
    bleu: float

    def __call__(self, target: str = "de") -> Recipe:
        return base(target).but(**self.changes, average=1)  # the table averages no checkpoints


def _layers(count: int) -> dict[str, object]:
    return {"encoder_layers": count, "decoder_layers": count}


_BIG_CHANGES = big().model_dump(include={"d_model", "d_ff", "heads", "dropout", "max_steps"})

TABLE_3 = (
    Variation("base", {}, 4.92, 25.8),
    Variation("a-heads-1", {"heads": 1}, 5.29, 24.9),
    Variation("a-heads-4", {"heads": 4}, 5.00, 25.5),
    Variation("a-heads-16", {"heads": 16}, 4.91, 25.8),
    Variation("a-heads-32", {"heads": 32}, 5.01, 25.4),
    Variation("b-dk-16", {"d_k": 16}, 5.16, 25.1),
    Variation("b-dk-32", {"d_k": 32}, 5.01, 25.4),
    Variation("c-layers-2", _layers(2), 6.11, 23.7),
    Variation("c-layers-4", _layers(4), 5.19, 25.3),
    Variation("c-layers-8", _layers(8), 4.88, 25.5),
    Variation("c-dmodel-256", {"d_model": 256}, 5.75, 24.5),
    Variation("c-dmodel-1024", {"d_model": 1024}, 4.66, 26.0),
    Variation("c-dff-1024", {"d_ff": 1024}, 5.12, 25.4),
    Variation("c-dff-4096", {"d_ff": 4096}, 4.75, 26.2),
    Variation("d-dropout-0.0", {"dropout": 0.0}, 5.77, 24.6),
    Variation("d-dropout-0.2", {"dropout": 0.2}, 4.95, 25.5),
    Variation("d-smoothing-0.0", {"label_smoothing": 0.0}, 4.67, 25.3),
    Variation("d-smoothing-0.2", {"label_smoothing": 0.2}, 5.47, 25.7),
    Variation("e-learned-positions", {"positions": "learned"}, 4.92, 25.7),
    Variation("big", _BIG_CHANGES, 4.33, 26.4),
)

RECIPES: dict[str, Callable[[str], Recipe]] = {
    "base": base,
    "big": big,
    "pre-norm": pre_norm,
    "tiny": tiny,
    "student-micro": student_micro,
    "student-tiny": student_tiny,
    "student-base": student_base,
    "fine-tune": fine_tune,
    "parser": parser,
    "tiny-parser": tiny_parser,
    "pretrained-parser": pretrained_parser,
} | {f"table3-{row.name}": row for row in TABLE_3}


def find_recipe(name: str, target: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"there is no recipe {name!r}; choose from {', '.join(RECIPES)}")
    return RECIPES[name](target)
