import pytest

from dragoman import Translator
from tests.support.bundles import byte_fallback_sentencepiece, tiny_bundle
from tests.support.firefox import real_firefox_bundle


@pytest.fixture(scope="module")
def firefox():
    with Translator([real_firefox_bundle(pair).path for pair in ("enpt", "pten")]) as translator:
        yield translator


@pytest.fixture(scope="session")
def with_bytes(tmp_path_factory):
    """A bundle whose vocabulary has byte fallback."""
    path = tmp_path_factory.mktemp("bytes") / "bundle"
    pairs = ["en-de", "en-fr", "en-ro", "en-zh", "zh-en", "fa-ar", "ml-ta"]
    return tiny_bundle(path, pairs=pairs, vocabulary=byte_fallback_sentencepiece())


@pytest.fixture(scope="session", params=["t5_small", "with_bytes"])
def bundle(request):
    """Each kind of vocabulary: one that has an unknown token, and one that falls back to bytes."""
    return request.getfixturevalue(request.param)
