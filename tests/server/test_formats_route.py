import pytest

from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server


@pytest.fixture(scope="module")
def server():
    with running_server(ScriptedService()) as running:
        yield running


def test_translate_takes_every_format_that_is_listed_as_text(server):
    names = [each["name"] for each in server.client.get("/formats").json() if each["text"]]
    assert "xml" in names
    assert [server.translate(format=name).status_code for name in names] == [200] * len(names)
