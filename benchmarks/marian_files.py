"""Writes untrained models in Marian's file format, for benchmarks and tests."""

import struct
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

Config = dict[str, Any]
Tensors = dict[str, NDArray[np.float32]]  # matrices are [outputs, inputs], and vectors [size]

_TEXT, _FLOAT32, _INT8 = 0x0101, 0x0404, 0x4101


def firefox_config(sizes: list[int], *, split: bool = False) -> Config:
    """The model.yml of a small model of Mozilla's kind, with vocabularies of these sizes."""
    return {
        "type": "transformer",
        "dim-emb": 64,
        "dim-vocabs": sizes,
        "enc-depth": 2,
        "dec-depth": 2,
        "dec-cell": "ssru",
        "layer-normalization": False,
        "tied-embeddings": split,
        "tied-embeddings-src": False,
        "tied-embeddings-all": not split,
        "transformer-heads": 2,
        "transformer-dim-ffn": 128,
        "transformer-ffn-depth": 2,
        "transformer-ffn-activation": "relu",
        "transformer-decoder-autoreg": "rnn",
        "transformer-preprocess": "",
        "transformer-postprocess": "dan",
        "transformer-postprocess-emb": "d",
    }


def random_tensors(config: Config, generator: np.random.Generator) -> Tensors:
    width, hidden = config["dim-emb"], config["transformer-dim-ffn"]
    tensors: Tensors = {}

    def vector(name: str, size: int, mean: float = 0) -> None:
        tensors[name] = generator.normal(mean, 0.1, size).astype(np.float32)

    def matrix(name: str, inputs: int, outputs: int) -> None:
        tensors[name] = generator.standard_normal((outputs, inputs), np.float32) * inputs**-0.5

    def norm(name: str) -> None:
        vector(f"{name}_ln_scale", width, 1)
        vector(f"{name}_ln_bias", width)

    def attention(name: str) -> None:
        for part in "qkvo":
            matrix(f"{name}_W{part}", width, width)
            vector(f"{name}_b{part}", width)
        norm(f"{name}_Wo")

    def feed_forward(name: str) -> None:
        for part, inputs, outputs in (("1", width, hidden), ("2", hidden, width)):
            matrix(f"{name}_W{part}", inputs, outputs)
            vector(f"{name}_b{part}", outputs)
        norm(f"{name}_ffn")

    names = ["Wemb"] if config["tied-embeddings-all"] else ["encoder_Wemb", "decoder_Wemb"]
    for name, size in zip(names, config["dim-vocabs"], strict=False):
        matrix(name, width, size)
    vector("decoder_ff_logit_out_b", config["dim-vocabs"][1])
    for layer in range(1, config["enc-depth"] + 1):
        attention(f"encoder_l{layer}_self")
        feed_forward(f"encoder_l{layer}_ffn")
    for layer in range(1, config["dec-depth"] + 1):
        matrix(f"decoder_l{layer}_rnn_W", width, width)
        matrix(f"decoder_l{layer}_rnn_Wf", width, width)
        vector(f"decoder_l{layer}_rnn_bf", width)
        norm(f"decoder_l{layer}_rnn_ffn")
        attention(f"decoder_l{layer}_context")
        feed_forward(f"decoder_l{layer}_ffn")
    return tensors


def model_file(config: Config, tensors: Tensors, *, int8: bool = True) -> bytes:
    items: dict[str, tuple[int, tuple[int, ...], bytes]] = {}  # type, stated shape and data
    for name, values in tensors.items():
        if values.ndim == 1:
            items[name] = _FLOAT32, (1, len(values)), values.tobytes()
            continue
        embeds = "Wemb" in name
        stated, multiplier = (values if embeds else values.T).shape, 127 / np.abs(values).max()
        whole = np.rint(values * multiplier).astype(np.int8)
        if int8:
            items[name] = _INT8, stated, whole.tobytes() + struct.pack("<f", multiplier)
            for alpha in (name, "none") if embeds else (name,):
                items[f"{alpha}_QuantMultA"] = _FLOAT32, (1, 1), struct.pack("<f", 127 / 6)
        else:
            items[name] = _FLOAT32, stated, ((whole if embeds else whole.T) / multiplier).tobytes()
    text = yaml.safe_dump(config).encode() + b"\0"
    items["special:model.yml"] = _TEXT, (len(text),), text
    return pack_items(items)


def pack_items(items: dict[str, tuple[int, tuple[int, ...], bytes]]) -> bytes:
    blocks = [data + bytes(-len(data) % 256) for _, _, data in items.values()]
    head = struct.pack("<2Q", 1, len(items))
    for (name, (kind, shape, _)), block in zip(items.items(), blocks, strict=True):
        head += struct.pack("<4Q", len(name) + 1, kind, len(shape), len(block))
    head += b"".join(name.encode() + b"\0" for name in items)
    head += b"".join(np.array(shape, "<i4").tobytes() for _, shape, _ in items.values())
    padding = -(len(head) + 8) % 256
    return head + struct.pack("<Q", padding) + bytes(padding) + b"".join(blocks)


def shortlist_file(sources: int, targets: int, generator: np.random.Generator) -> bytes:
    offsets = np.cumsum([0, *generator.integers(0, 9, sources)], dtype="<u8")
    ids = generator.integers(0, targets, offsets[-1]).astype("<u4")
    head = struct.pack("<6Q", 0xF11A48D5013417F5, 0, 50, 50, len(offsets), len(ids))
    return b"".join([head, offsets.tobytes(), ids.tobytes()])
