"""Random weights with forced lengths, which need no download."""

import argparse
import io
import time
from collections.abc import Iterator, Sequence, Sized
from pathlib import Path
from typing import Any

import numpy as np
from sentencepiece import SentencePieceTrainer

from benchmarks.speed.ctranslate2_conversion import convert
from benchmarks.speed.ctranslate2_peer import CTranslate2Setting, run_peer
from benchmarks.speed.report import Row
from dragoman.engine.engine import Engine
from dragoman.engine.loading.devices import usable_gpu
from dragoman.engine.machine import hardware
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.errors import DeviceError
from dragoman.models.bundle import Bundle, write_bundle
from dragoman.models.manifest import Direction, Manifest, SearchDefaults, VocabularyFiles
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import random_weights

SIZES = {"base": (512, 2048, 8), "big": (1024, 4096, 16)}  # d_model, d_ff, heads
VOCABULARY = 37_000
_LENGTH = 28  # tokens in and out: about the mean of newstest2014


def forced_lengths(options: argparse.Namespace, work: Path) -> Iterator[Row]:
    """Both engines as libraries. Equal lengths spare CTranslate2 all padding."""
    on_gpu = options.device == "cuda"
    try:
        device = usable_gpu().name if on_gpu else "cpu"
    except DeviceError as error:
        print(f"skipped: {error}")
        return
    bundle = endless_bundle(work / "bundle", *SIZES[options.size], layers=6)
    count = options.sentences or (4096 if on_gpu else 64)
    sentences = np.random.default_rng(0).integers(3, VOCABULARY, (count, _LENGTH)).tolist()

    def row(engine: str, seconds: float, outputs: Sequence[Sized]) -> Row:
        if any(len(output) != _LENGTH for output in outputs):
            raise SystemExit(f"{engine} did not keep to the forced length")
        speed = {"per_second": round(count / seconds, 2)}
        names = {"scenario": "forced lengths", "engine": engine, "model": options.size}
        return names | {"device": device, "sentences": count} | speed

    convert(bundle, work, "float16" if on_gpu else "int8")
    workers = (1, 2) if on_gpu else (hardware.usable_cores(),)
    batches = (64, 256, 512) if on_gpu else (8, 16, 32)
    sources = [[*tokens, bundle.spec.end_id] for tokens in sentences]
    search: dict[str, Any] = {
        "beam_size": 4,
        "min_decoding_length": _LENGTH,
        "max_decoding_length": _LENGTH,
    }
    for setting in (CTranslate2Setting(each, 1, batch) for each in workers for batch in batches):
        run = run_peer(work, setting, sources, device=options.device, **search)
        yield row(f"CTranslate2 {setting}", run.seconds, run.outputs)

    with Engine([bundle], EngineSettings(device=options.device)) as engine:
        handle = engine.handle(bundle, bundle.manifest.directions[0])
        handle.decode(sentences[:1], SearchOptions())  # to warm up
        started = time.perf_counter()
        outputs = [best.tokens for (best,) in handle.decode(sentences, SearchOptions(), bulk=True)]
        yield row("Dragoman", time.perf_counter() - started, outputs)


def endless_bundle(path: Path, d_model: int, d_ff: int, heads: int, layers: int) -> Bundle:
    """The paper's model, with a bias against the end mark: an output is as long as its source."""
    spec = ModelSpec(
        source_vocabulary_size=VOCABULARY,
        target_vocabulary_size=VOCABULARY,
        encoder_layers=layers,
        decoder_layers=layers,
        d_k=d_model // heads,
        d_v=d_model // heads,
        d_model=d_model,
        d_ff=d_ff,
        heads=heads,
        output_bias=True,
        unknown_id=0,
        pad_id=1,
        start_id=1,
        end_id=2,
    )
    weights = random_weights(spec)
    weights["output.bias"][spec.end_id] = -1000
    tokenizer = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(["a few words to make probes from"]),
        model_writer=tokenizer,
        model_type="word",
        vocab_size=10,
        minloglevel=2,
    )
    files = VocabularyFiles(sentencepiece="vocabulary.spm")
    manifest = Manifest(
        name="random",
        spec=spec,
        directions=(Direction(source="en", target="de"),),
        search=SearchDefaults(extra_length=0),
        source_vocabulary=files,
        target_vocabulary=files,
    )
    return write_bundle(path, manifest, weights, {files.sentencepiece: tokenizer.getvalue()})
