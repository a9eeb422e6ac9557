"""The encoder's files: converted from a Hugging Face BERT, and kept in the store.

encoder.json         the format's version, the architecture, and each file's checksum
layers.safetensors   all but the token vectors, under the names that our graphs use
vectors.npy          a row of int8 for each token, and its step in steps.npy
pieces.spm           XLM-R's SentencePiece model
"""

import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from filelock import FileLock
from pydantic import BaseModel, ValidationError
from safetensors import safe_open
from safetensors.numpy import save_file

from dragoman.common.atomic import atomic_folder
from dragoman.common.files import crc32_of
from dragoman.errors import ModelError
from dragoman.models.importers.checkpoint import CONFIG_FILE, HuggingFaceCheckpoint
from dragoman.models.spec import ModelSpec
from dragoman.models.store import conversions_folder, store_folder

logger = logging.getLogger(__name__)

# The score's weights were fitted to this commit's states.
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_COMMIT = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
# From its model card, with Chinese. It reads XLM-R's other languages too, but less well.
LANGUAGES = frozenset(
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn "  # noqa: SIM905
    "mr ms my nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh zt".split()
)

FORMAT_VERSION = 1
RECORD, LAYERS, VECTORS, STEPS = "encoder.json", "layers.safetensors", "vectors.npy", "steps.npy"
PIECES = "pieces.spm"

_THEIR_WEIGHTS, _THEIR_PIECES = "model.safetensors", "sentencepiece.bpe.model"
_FOLDER = ".quality-encoder"  # the dot keeps it out of the store's list of models
_ROWS_AT_ONCE = 8192
_OUR_NAMES = {
    "attention.self.query": "self_attention.query",
    "attention.self.key": "self_attention.key",
    "attention.self.value": "self_attention.value",
    "attention.output.dense": "self_attention.output",
    "attention.output.LayerNorm": "self_attention_norm",
    "intermediate.dense": "feed_forward.expand",
    "output.dense": "feed_forward.contract",
    "output.LayerNorm": "feed_forward_norm",
}


class EncoderRecord(BaseModel):
    format_version: int = FORMAT_VERSION
    spec: ModelSpec
    crc32: dict[str, int]


def read_record(folder: Path) -> EncoderRecord:
    return EncoderRecord.model_validate_json((folder / RECORD).read_bytes())


def obtain_encoder(layers: int) -> Path:
    """The folder of an intact encoder of so many layers, pulled if there is none."""
    # Where the store is read-only, the second is the user's cache.
    homes = [store_folder() / _FOLDER, conversions_folder().with_name(_FOLDER)]
    if found := next((home for home in dict.fromkeys(homes) if _is_usable(home, layers)), None):
        return found
    folder = homes[-1]
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{_FOLDER}.lock")):
            if not _is_usable(folder, layers):  # unless another process was quicker
                _pull(folder, layers)
    except OSError as error:
        reason = error.strerror or error
        raise ModelError(f"cannot write the quality encoder to {folder}: {reason}") from None
    return folder


def convert(checkpoint: Path, folder: Path, layers: int) -> None:
    """Keep the first layers of a BERT. The table is read in parts: whole, it is 380 MB."""
    spec = _spec(HuggingFaceCheckpoint(checkpoint), layers)
    with atomic_folder(folder) as work, safe_open(checkpoint / _THEIR_WEIGHTS, "np") as theirs:
        weights = {ours: theirs.get_tensor(name) for name, ours in _names(layers)}
        # Every token is of the first type, so that type's vector joins the positions'.
        first_type = theirs.get_tensor("embeddings.token_type_embeddings.weight")[0]
        weights["encoder.positions.weight"] = weights["encoder.positions.weight"] + first_type
        save_file(weights, work / LAYERS)

        table = theirs.get_slice("embeddings.word_embeddings.weight")
        size = spec.source_vocabulary_size
        vectors, steps = np.empty((size, spec.d_model), np.int8), np.empty((size, 1), np.float32)
        for start in range(0, size, _ROWS_AT_ONCE):
            part = slice(start, min(start + _ROWS_AT_ONCE, size))
            rows = table[part]
            steps[part] = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-20) / 127
            vectors[part] = np.rint(rows / steps[part])
        np.save(work / VECTORS, vectors)
        np.save(work / STEPS, steps)

        shutil.copyfile(checkpoint / _THEIR_PIECES, work / PIECES)
        checksums = {file.name: crc32_of(file) for file in sorted(work.iterdir())}
        record = EncoderRecord(spec=spec, crc32=checksums)
        (work / RECORD).write_text(record.model_dump_json(indent=2), encoding="utf-8")


def _pull(folder: Path, layers: int) -> None:
    from dragoman.pulling.hub import HubModel, download_files  # slow to import

    logger.info("pulling %s, for the quality score", ENCODER)
    files = [CONFIG_FILE, _THEIR_PIECES, _THEIR_WEIGHTS]
    with TemporaryDirectory(prefix=".download-", dir=folder.parent) as download:
        download_files(HubModel(ENCODER, _COMMIT, files), files, Path(download))
        convert(Path(download), folder, layers)


def _is_usable(folder: Path, layers: int) -> bool:
    try:
        record = read_record(folder)
        fits = record.format_version == FORMAT_VERSION and record.spec.encoder_layers == layers
        return fits and all(crc32_of(folder / name) == crc for name, crc in record.crc32.items())
    except (OSError, ValidationError):
        return False


def _spec(checkpoint: HuggingFaceCheckpoint, layers: int) -> ModelSpec:
    """Read the BERT's architecture. A spec describes a decoder too, which nothing reads."""
    config = checkpoint.read_json(CONFIG_FILE)
    head_size = config["hidden_size"] // config["num_attention_heads"]
    return ModelSpec(
        source_vocabulary_size=config["vocab_size"],
        target_vocabulary_size=config["vocab_size"],
        encoder_layers=layers,
        decoder_layers=1,
        d_model=config["hidden_size"],
        d_ff=config["intermediate_size"],
        heads=config["num_attention_heads"],
        d_k=head_size,
        d_v=head_size,
        norm_epsilon=config["layer_norm_eps"],
        positions="learned",
        learned_positions=config["max_position_embeddings"],
        activation="gelu",
        scale_embeddings=False,
        start_id=0,
        pad_id=1,
        end_id=2,
        unknown_id=3,
    )


def _names(layers: int) -> Iterator[tuple[str, str]]:
    yield "embeddings.position_embeddings.weight", "encoder.positions.weight"
    for part in ("weight", "bias"):
        yield f"embeddings.LayerNorm.{part}", f"encoder.embedding_norm.{part}"
        for index in range(layers):
            for theirs, ours in _OUR_NAMES.items():
                yield (
                    f"encoder.layer.{index}.{theirs}.{part}",
                    f"encoder.layers.{index}.{ours}.{part}",
                )
