"""Untrained models of real sizes, which answer every source with the same ordinary sentence.

Random weights would never end a sentence, and the server would retry each as cut off. These cost
the same arithmetic, but each token predicts the next one of `ANSWER`.
"""

import io
import random
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from dragoman.models.bundle import Bundle, write_bundle
from dragoman.models.manifest import Direction, Manifest, SearchDefaults, VocabularyFiles
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import embedding_name, random_weights

# 27 different words and a stop: about the mean length of newstest2014, in tokens.
ANSWER = (
    "Gestern abend hat unser alter nachbar seinen kleinen garten hinter dem haus mit viel wasser "
    "gegossen weil es dort seit drei wochen nicht mehr richtig geregnet hatte."
)
_WORDS = (
    "the council voted to close two of its oldest schools before winter although many parents had "
    "written letters asking for more time and better buses near their homes"
)
_ARCHITECTURES: dict[str, dict[str, Any]] = {
    "base": {"d_model": 512, "d_ff": 2048, "heads": 8},
    "big": {"d_model": 1024, "d_ff": 4096, "heads": 16},
    "firefox": {"d_model": 256, "d_ff": 1536, "heads": 8, "decoder_layers": 2, "history": "ssru"},
}
_FOR_A_REHEARSAL = {"d_model": 128, "d_ff": 128, "encoder_layers": 1, "decoder_layers": 1}
_VOCABULARY = 37_000
_CERTAINTY = 25.0  # the next token's logit, were its predecessor all that the last state held


def source_sentences(count: int) -> list[str]:
    """As long as the answer, and all different."""
    generator, words = random.Random(0), _WORDS.split()
    return [f"Gestern {' '.join(generator.sample(words, 26))}." for _ in range(count)]


def write_reciting_model(path: Path, name: str, *, small: bool) -> Bundle:
    fields: dict[str, Any] = {"encoder_layers": 6, "decoder_layers": 6} | _ARCHITECTURES[name]
    fields |= _FOR_A_REHEARSAL if small else {}
    size = 1000 if small else _VOCABULARY
    spec = ModelSpec(
        **fields,
        source_vocabulary_size=size,
        target_vocabulary_size=size,
        d_k=fields["d_model"] // fields["heads"],
        d_v=fields["d_model"] // fields["heads"],
        tied_output=False,
        unknown_id=0,
        pad_id=1,
        start_id=1,
        end_id=2,
    )
    tokenizer = _tokenizer(size)
    answer = SentencePieceProcessor(model_proto=tokenizer).encode(ANSWER)
    weights = random_weights(spec)
    for key in weights:  # the layers run, but change little
        if key.endswith((".output.weight", ".contract.weight", "ssru.input.weight", ".bias")):
            weights[key] *= 0.01
    embeddings = weights[embedding_name(spec, "decoder")]
    embeddings *= 4  # so that a token outweighs its position
    for token, following in pairwise([spec.start_id, *answer, spec.end_id]):
        direction = embeddings[token] / np.linalg.norm(embeddings[token])
        weights["output.weight"][following] = _CERTAINTY * direction / spec.d_model**0.5
    files = VocabularyFiles(sentencepiece="vocabulary.spm")
    manifest = Manifest(
        name=name,
        spec=spec,
        directions=(Direction(source="en", target="de"),),
        search=SearchDefaults(beam_size=1 if name == "firefox" else 4),
        source_vocabulary=files,
        target_vocabulary=files,
    )
    return write_bundle(path, manifest, weights, {files.sentencepiece: tokenizer})


def _tokenizer(size: int) -> bytes:
    """Has each word as one token. Symbols that no text holds fill it up to the size."""
    words = sorted({*ANSWER.removesuffix(".").split(), *_WORDS.split()})
    symbols = [f"▁{word}" for word in words]
    characters = sorted({*ANSWER, *_WORDS})
    symbols += [f"▁unused{n}" for n in range(size - len(symbols) - len(characters) - 3)]
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(characters)]),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        user_defined_symbols=symbols,
        character_coverage=1.0,
        minloglevel=2,
    )
    return model.getvalue()
