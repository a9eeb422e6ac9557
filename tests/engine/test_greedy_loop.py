"""Several greedy steps in one operator give what single steps give, down to the last bit."""

import pytest

from dragoman.engine.jobs import SearchOptions
from dragoman.engine.onnx.compiled_backend import CompiledBackend
from dragoman.engine.scheduling import batch
from tests.support.decoding import SENTENCES, first_handle, start_engine
from tests.support.firefox import real_firefox_bundle


def test_a_loop_of_steps_equals_single_steps(monkeypatch):
    bundle = real_firefox_bundle()
    texts = [*SENTENCES, "", "Yes.", " ".join(SENTENCES[:4]), "la " * 40]
    sentences = [bundle.source_vocabulary.encode(text) for text in texts]
    runs, loop = [], CompiledBackend._loop
    monkeypatch.setattr(
        CompiledBackend, "_loop", lambda *given: runs.append(best := loop(*given)) or best
    )
    monkeypatch.setattr(batch, "steps_in_a_turn", lambda step_seconds: 64)

    with start_engine(bundle, precision="int8") as engine:
        handle = first_handle(engine, bundle)

        def decode(some):
            return [
                future.result(120) for future in handle.submit(some, SearchOptions(beam_size=1))
            ]

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(batch, "steps_in_a_turn", lambda step_seconds: 1)
            runs.clear()
            expected = decode(sentences)
            assert not runs
        assert decode(sentences) == expected
        assert [decode([each])[0] for each in sentences] == expected
        # Some rows ended while others went on.
        assert any((run.earlier.tokens == bundle.spec.end_id).any() for run in runs)
