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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_as_editors_save_it(server, encoding):
    text = "# Die Tür\r\n\r\nSie ist grün und schön.\r\n"
    reply = server.client.post("/read_file", files={"file": ("a.MD", text.encode(encoding))}).json()
    assert (reply["text"], reply["format"]) == (text, "markdown")
    assert bool(reply["warnings"]) == (encoding == "cp1252")


def test_a_missing_file_is_named(server):
    reply = server.client.post("/read_file", data={"file": "text"})
    assert (reply.status_code, reply.json()["error"][:16]) == (400, "file is required")
