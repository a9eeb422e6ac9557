"""What Dragoman's speed on a GPU is compared with: CTranslate2 if it runs, else transformers.

Each decodes exactly as many tokens as Dragoman does, at beam 4, in float16.
"""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.gpu.reciting_model import ANSWER
from dragoman.models.bundle import Bundle

Baseline = tuple[str, float, float]  # its name, sentences a second, and seconds for one alone

_BATCH = 256
_ALONE = 5  # sentences


def measure_baseline(
    bundle: Bundle, sources: Sequence[Sequence[int]], device: str, work: Path
) -> Baseline:
    complete = [[*source, bundle.spec.end_id] for source in sources]
    length = len(bundle.target_vocabulary.encode(ANSWER))
    try:
        return _ctranslate2(bundle, complete, length, device, work / f"{bundle.name}-ctranslate2")
    except (ImportError, subprocess.CalledProcessError) as error:
        reason = "it is not installed" if isinstance(error, ImportError) else "it failed"
        print(f"| CTranslate2 | Not measured: {reason} |")
    return _transformers(bundle, complete[: 2 * _BATCH], length, device)


def _ctranslate2(
    bundle: Bundle, sources: list[list[int]], length: int, device: str, folder: Path
) -> Baseline:
    from benchmarks.speed.ctranslate2_conversion import convert
    from benchmarks.speed.ctranslate2_peer import CTranslate2Setting, run_peer

    folder.mkdir(exist_ok=True)
    convert(bundle, folder, "float16" if device == "cuda" else "float32")
    search: dict[str, Any] = {"beam_size": 4, "device": device}
    search |= {"min_decoding_length": length, "max_decoding_length": length + 1}
    bulk = run_peer(folder, CTranslate2Setting(2, 1, _BATCH), sources, **search)
    alone = run_peer(folder, CTranslate2Setting(1, 1, 1), sources[:_ALONE], clients=1, **search)
    return "CTranslate2", len(sources) / bulk.seconds, alone.seconds / _ALONE


def _transformers(bundle: Bundle, sources: list[list[int]], length: int, device: str) -> Baseline:
    """Marian is the paper's architecture. Its own random weights cost the same as the bundle's."""
    import torch
    import transformers

    spec = bundle.spec
    sizes = {"ffn_dim": spec.d_ff, "attention_heads": spec.heads}
    fields: dict[str, Any] = {
        f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()
    }
    config = transformers.MarianConfig(
        vocab_size=spec.target_vocabulary_size,
        d_model=spec.d_model,
        encoder_layers=spec.encoder_layers,
        decoder_layers=spec.decoder_layers,
        activation_function="relu",
        pad_token_id=spec.pad_id,
        decoder_start_token_id=spec.start_id,
        eos_token_id=spec.end_id,
        forced_eos_token_id=spec.end_id,
        **fields,
    )
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would build a plan for every step's shape
    with torch.device(device):
        model: Any = transformers.MarianMTModel(config)
    model = model.to(device, torch.float16 if device == "cuda" else torch.float32).eval()

    def seconds_for(batch: list[list[int]]) -> float:
        started = time.perf_counter()
        tokens = torch.tensor(batch, device=device)
        model.generate(tokens, num_beams=4, min_new_tokens=length, max_new_tokens=length + 1).cpu()
        return time.perf_counter() - started

    seconds_for(sources[:_BATCH])  # to warm up
    seconds = sum(seconds_for(sources[at : at + _BATCH]) for at in range(0, len(sources), _BATCH))
    alone = min(seconds_for([source]) for source in sources[:_ALONE])
    return f"transformers {transformers.__version__}", len(sources) / seconds, alone
