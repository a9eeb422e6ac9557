"""The manual's examples work. `pytest tests/manual -rP` shows their output, and what didn't run."""

import shutil
from pathlib import Path

import pytest
import typer
from huggingface_hub import constants

from dragoman.translating.quality import encoder_files, estimator
from tests.manual.examples import Examples
from tests.manual.pages import PAGES, Block, page_name, read_page
from tests.support.bert import bert_checkpoint
from tests.support.firefox import real_firefox_folder
from tests.support.mirror import Mirror
from tests.support.office import word_file
from tests.support.pdf import drawn
from tests.support.server import server_process


@pytest.fixture(scope="module")
def mirror():
    mirror = Mirror()
    mirror.publish("en-pt", real_firefox_folder("enpt"))
    yield mirror
    mirror.stop()


@pytest.fixture(scope="module")
def models(t5_small, tmp_path_factory):
    """A store with the real t5-small, and a tiny random stand-in for the quality encoder."""
    folder = tmp_path_factory.mktemp("models")
    (folder / t5_small.path.name).symlink_to(t5_small.path)
    checkpoint = bert_checkpoint(tmp_path_factory.mktemp("bert"))
    encoder_files.convert(checkpoint, folder / ".quality-encoder", estimator.LAYERS)
    return folder


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with server_process(folder, DRAGOMAN_HOME=str(models), HF_HUB_OFFLINE="1") as server:
        yield server


@pytest.fixture
def examples(server, mirror, models, store, tmp_path, monkeypatch):
    """A page gets its own sample files and store, Firefox's en-pt to pull, and no hub."""
    shutil.copytree(models, store, symlinks=True)
    monkeypatch.setenv("DRAGOMAN_FIREFOX_REGISTRY", mirror.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("samples"), tmp_path / "work"))
    paragraph = "<w:r><w:t>The house is wonderful.</w:t></w:r>"
    Path("report.docx").write_bytes(word_file(paragraph))
    Path("report.pdf").write_bytes(
        drawn(lambda page: page.drawString(40, 300, "The house is red."))
    )
    return Examples(server)


@pytest.mark.parametrize("page", [p for p in PAGES if read_page(p).blocks], ids=page_name)
def test_a_pages_examples_work(page, examples):
    examples.run(read_page(page).blocks)
    for command in examples.not_run:
        print("only checked:", command)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "dragoman translate missing.md --from en --to de"),
        ("sh", "curl localhost:8000/translate -d q=Hello -d source=en"),
        ("sh", "curl localhost:8000/translate -d q=Hi -d source=en -d target=de -d glosary={}"),
        ("sh", "dragoman train tiny --from en --to de --max-minuets 5"),
        ("sh", "dragoman train tiny --from en --to de --set d_modle=8"),
        ("sh", "python -m benchmarks.translation_memory --no-such-option"),
        ("sh", "docker compose --profile none up"),
        ("sh", "dragonman languages"),
        ("", "dragoman languages"),
    ],
)
def test_a_broken_example_fails(language, code, examples):
    with pytest.raises((AssertionError, typer.TyperException)):
        examples.run([Block(language, f"{code}\n", 1)])


def test_an_output_that_differs_fails(examples):
    blocks = [Block("sh", "curl localhost:8000/health\n", 1), Block("json", '{"status": 1}\n', 5)]
    with pytest.raises(AssertionError):
        examples.run(blocks)
