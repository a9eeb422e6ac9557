"""A model's encoder and decoder step, loaded for the native runner."""

import ctypes
from pathlib import Path

import numpy as np

from dragoman.engine.graph.layout import COMMONEST_TOKENS, LEXICAL_SHORTLIST, Layout
from dragoman.engine.graph.lexical_shortlist import ALWAYS_ALLOWED
from dragoman.engine.native import bindings
from dragoman.engine.native.bindings import Library
from dragoman.engine.native.program import Program

# In the order in which runner/model.c feeds and reads them.
_ENCODER_FEEDS = ("tokens", "positions", "starts", "source_caches")
_STEP_FEEDS = (
    *("tokens", "positions", "target_caches", "source_caches", "source_lengths"),
    *("shortlists", "shortlist_lengths", "count"),
)
_STEP_RESULTS = ("log_probs", "best_tokens", "attention", "states")


class NativeModel:
    def __init__(self, library: Library, folder: Path, layout: Layout) -> None:
        self.layout = layout
        spec = layout.spec
        tables = {path.stem: np.load(path, mmap_mode="r") for path in folder.glob("*.npy")}
        self.encoder = Program(library, folder / "encoder.json", tables, _ENCODER_FEEDS, ["memory"])
        self.decoder = Program(library, folder / "decoder.json", tables, _STEP_FEEDS, _STEP_RESULTS)
        self.has_shortlist = "shortlist" in self.decoder.metadata

        self._model = model = bindings.Model(
            encoder=self.encoder.address,
            decoder=self.decoder.address,
            target_vocabulary=spec.target_vocabulary_size,
            start_id=spec.start_id,
            end_id=spec.end_id,
            source_token_bytes=layout.source_cache.entry_bytes // layout.source_length,
            target_cache_bytes=layout.target_cache.entry_bytes,
        )
        if (allowed := tables.get(LEXICAL_SHORTLIST)) is not None:
            self._every_token = np.arange(spec.target_vocabulary_size).astype(np.uint16)
            model.allowed, model.allowed_width = allowed.ctypes.data, allowed.shape[1]
            self._commonest = tables[COMMONEST_TOKENS]
            model.commonest, model.always_allowed = self._commonest.ctypes.data, ALWAYS_ALLOWED
            model.every_token = self._every_token.ctypes.data
        self.address = ctypes.addressof(model)
