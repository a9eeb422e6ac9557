from collections.abc import Iterator

import pytest

from dragoman.models.bundle import Bundle
from tests.support.bundles import parrot_bundle
from tests.support.databases import database, database_url, postgresql  # noqa: F401
from tests.support.routed_service import routed_service
from tests.support.server import RunningServer, running_server


@pytest.fixture(scope="session")
def parrot(tmp_path_factory: pytest.TempPathFactory) -> Bundle:
    """Translates every English sentence into German as "the"."""
    return parrot_bundle(tmp_path_factory.mktemp("parrot") / "en-de", name="parrot")


@pytest.fixture(scope="session")
def parrots(parrot: Bundle, tmp_path_factory: pytest.TempPathFactory) -> Iterator[RunningServer]:
    """The whole stack, with a second model for en-de and one for fr-en."""
    folder = tmp_path_factory.mktemp("parrots")
    second = parrot_bundle(folder / "second", "▁a", name="second")
    french = parrot_bundle(folder / "french", name="french", pairs=["fr-en"])
    with running_server([parrot, second, french]) as server:
        yield server


@pytest.fixture
def capitals(tmp_path_factory: pytest.TempPathFactory):
    """A scripted service for en-de, en-fr and de-en."""
    return routed_service(tmp_path_factory.mktemp("capitals"), "en-de", "en-fr", "de-en")
