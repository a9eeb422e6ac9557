"""A program written against a release keeps working: all that it offered is still offered."""

import pytest

from dragoman import DragomanError, Translator
from dragoman.model.bundle import open_bundle
from tests.releases import offered
from tests.support.server import running_server


@pytest.fixture(scope="module")
def bundle(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    release.unpack(folder)
    return folder / "bundle"


@pytest.fixture(scope="module")
def client(bundle):
    with running_server([open_bundle(bundle)]) as server:
        yield server.client


def test_commands_and_flags(release):
    assert release.offered("command") - set(offered.commands()) == set()


def test_variables(release):
    assert release.offered("variable") - set(offered.variables()) == set()


def test_python_names_and_arguments(release):
    assert release.offered("python") - set(offered.python_names()) == set()


def test_routes_and_their_fields(release, client):
    assert release.offered("route") - set(offered.routes(client)) == set()


def test_metrics_and_their_labels(release, client):
    assert release.offered("metric") - set(offered.metrics(client)) == set()


def test_the_types_of_errors_and_results(bundle):
    with Translator(bundle, threads=1) as translator:
        with pytest.raises(DragomanError) as caught:
            translator.translate("one", source="en", target="fr")
        result = translator.translate("one two", source="en", target="de", details=True)
    assert isinstance(caught.value, ValueError)
    assert result.alternatives == result.warnings == ()
    (segment,) = result.segments
    assert (segment.source, segment.translation) == ("one two", "zwei eins")
    assert segment.score < 0
    assert all(len(link) == 2 for link in segment.alignment)


@pytest.mark.parametrize("name", ["text", "html", "xml", "markdown", "srt"])
def test_the_formats_of_release_1(bundle, name):
    text = "1\n00:00:01,000 --> 00:00:02,000\none two\n" if name == "srt" else "one two"
    with Translator(bundle, threads=1) as translator:
        result = translator.translate(text, source="en", target="de", format=name)
    assert result.text == text.replace("one two", "zwei eins")
