import asyncio
from contextlib import ExitStack, closing

import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.text.options import TextOptions
from dragoman.translating.opening import open_service
from tests.support.bundles import parrot_bundle
from tests.support.large_model import ScriptedLargeModel

CPU = EngineSettings(device="cpu", threads=1)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("dragoman.translating.translators.remote.client._FIRST_PAUSE_SECONDS", 0)
    server = ScriptedLargeModel()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def parrot(tmp_path_factory):
    """The folder of a local model that translates everything as "the"."""
    folder = tmp_path_factory.mktemp("local") / "parrot"
    return str(parrot_bundle(folder, name="parrot", pairs=["en-de", "fr-en"]).path)


@pytest.fixture
def serve():
    """Starts a service, and returns a function that translates with it."""
    with ExitStack() as stack:

        def start(*refs, **choices):
            service = stack.enter_context(closing(open_service(refs, [], CPU, **choices)))

            def work(texts, source="en", target="de", model=None, memory=None, **options):
                return service.translate(
                    texts,
                    source=source,
                    target=target,
                    model=model,
                    memory=memory,
                    options=TextOptions(**options),
                )

            def translate(text, **options):
                return asyncio.run(work([text], **options))[0]

            translate.service, translate.work = service, work
            return translate

        yield start
