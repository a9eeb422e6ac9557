import pytest
from huggingface_hub import constants

from tests.support.checkpoints import marian_checkpoint
from tests.support.firefox import write_firefox_model
from tests.support.hub import FakeHub
from tests.support.mirror import Mirror


@pytest.fixture
def hub(store, tmp_path, monkeypatch):
    """An empty hub and an empty store, for this process and for those that it starts."""
    server = FakeHub()
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
    monkeypatch.setenv("HF_TOKEN", "a-test-token")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.stop()


@pytest.fixture
def mirror(hub, monkeypatch):
    """An empty registry of Firefox models, beside the empty hub."""
    server = Mirror()
    monkeypatch.setenv("DRAGOMAN_FIREFOX_REGISTRY", server.url)
    monkeypatch.setattr("dragoman.pulling.firefox_registry._REMEMBERED_SECONDS", -1)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def make_checkpoint(tmp_path_factory):
    """A Marian checkpoint whose bias toward the end mark decides whether it ever stops."""

    def make(end_bias=30.0, **options):
        folder = tmp_path_factory.mktemp("checkpoint")
        model = marian_checkpoint(folder, **options)
        model.final_logits_bias[0, model.config.eos_token_id] = end_bias
        model.save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def checkpoint(make_checkpoint):
    """English to German and French."""
    return make_checkpoint(target_tokens=(">>deu<<", ">>fra<<"))


@pytest.fixture
def no_probe(monkeypatch):
    """Random weights seldom stop, so the probe would reject them."""
    monkeypatch.setattr("dragoman.pulling.installing.probe", lambda bundle, settings: None)


@pytest.fixture(scope="session")
def firefox_folder(tmp_path_factory):
    """Marian's binary files, with random weights."""
    return write_firefox_model(tmp_path_factory.mktemp("firefox") / "enpt", pair="enpt")
