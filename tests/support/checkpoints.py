"""Tiny Marian and T5 checkpoints with random weights, written by transformers itself."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor
from transformers import MarianConfig, MarianMTModel, T5Config, T5ForConditionalGeneration

from tests.support.bundles import ENGLISH, GERMAN, VOCABULARY_SIZE, tiny_sentencepiece


def marian_checkpoint(
    folder: Path,
    *,
    languages: tuple[str, str] | None = ("en", "de"),
    target_tokens: Sequence[str] = (),
    separate_vocabs: bool = False,
    **overrides: Any,
) -> MarianMTModel:
    """Laid out like Opus-MT: ids that are not SentencePiece's, and the pad token last."""
    folder.mkdir(parents=True, exist_ok=True)
    source, target = tiny_sentencepiece(ENGLISH, 100), tiny_sentencepiece(GERMAN, 80)
    (folder / "source.spm").write_bytes(source)
    (folder / "target.spm").write_bytes(target)
    source_ids = _id_table([source] if separate_vocabs else [source, target], target_tokens)
    target_ids = _id_table([target]) if separate_vocabs else source_ids
    write_json(folder / "vocab.json", source_ids)
    if separate_vocabs:
        write_json(folder / "target_vocab.json", target_ids)
    sides = dict(zip(("source_lang", "target_lang"), languages or (None, None), strict=True))
    write_json(folder / "tokenizer_config.json", sides | {"separate_vocabs": separate_vocabs})
    settings = {
        "vocab_size": len(source_ids),
        "decoder_vocab_size": len(target_ids),
        "share_encoder_decoder_embeddings": not separate_vocabs,
        "d_model": 32,
        "activation_function": "swish",
        "scale_embedding": True,
        "pad_token_id": target_ids["<pad>"],
        "decoder_start_token_id": target_ids["<pad>"],
        "eos_token_id": target_ids["</s>"],
        "forced_eos_token_id": None,
        "max_position_embeddings": 256,
    }
    for stack, layers in (("encoder", 2), ("decoder", 3)):
        settings |= {f"{stack}_layers": layers, f"{stack}_ffn_dim": 48}
        settings[f"{stack}_attention_heads"] = 2
    model = _randomise(MarianMTModel(MarianConfig(**(settings | overrides))))
    model.final_logits_bias.normal_(std=0.3)
    model.save_pretrained(folder)
    return model


def t5_checkpoint(folder: Path, *, flan: bool, **overrides: Any) -> T5ForConditionalGeneration:
    """The flan layout is gated, has its own output matrix, and heads that don't fill d_model."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spiece.model").write_bytes(tiny_sentencepiece())
    settings = {
        "vocab_size": VOCABULARY_SIZE + 8,
        "d_model": 32,
        "d_kv": 8,
        "d_ff": 48,
        "num_heads": 3 if flan else 4,
        "num_layers": 2,
        "num_decoder_layers": 3,
        "feed_forward_proj": "gated-gelu" if flan else "relu",
        "tie_word_embeddings": not flan,
        "decoder_start_token_id": 0,
    }
    model = T5ForConditionalGeneration(T5Config(**(settings | overrides)))
    if flan:
        model.lm_head.weight = torch.nn.Parameter(torch.empty_like(model.shared.weight))
    _randomise(model).save_pretrained(folder)
    return model


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content), encoding="utf-8")


def edit_json(path: Path, **changes: Any) -> None:
    write_json(path, json.loads(path.read_bytes()) | changes)


def _id_table(models: Sequence[bytes], extra: Sequence[str] = ()) -> dict[str, int]:
    pieces = set(extra)
    for model in models:
        processor = SentencePieceProcessor(model_proto=model)
        pieces |= {processor.id_to_piece(index) for index in range(3, len(processor))}
    order = sorted(pieces)
    random.Random(0).shuffle(order)
    order[7:7] = ["</s>", "<unk>"]
    return {piece: index for index, piece in enumerate([*order, "<pad>"])}


def _randomise(model: Any) -> Any:
    """transformers starts biases at 0 and norms at 1, which would hide a misnamed tensor."""
    torch.manual_seed(0)
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            if "embed_positions" in name:
                continue
            mean = 1.0 if name.endswith("norm.weight") else 0.0
            tensor.normal_(mean, 0.1 if tensor.dim() == 1 else 0.25)
    return model.eval()
