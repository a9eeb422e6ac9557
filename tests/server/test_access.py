import pytest

from dragoman.errors import InputError
from dragoman.server.accounts.throttling import RateLimiter
from dragoman.server.http.refusals import RefusalError
from dragoman.server.peers import Peers
from dragoman.server.settings import ServerSettings, read_keys
from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server


def test_a_key_is_taken_from_a_field_or_a_header():
    service = ScriptedService()
    with running_server(service, api_key=["first", "zwölf"]) as server:
        assert server.translate().status_code == 400
        assert server.translate(api_key=["first"]).status_code == 400
        assert server.translate(api_key="firs").status_code == 403
        assert server.translate(q=7, api_key="wrong").status_code == 403
        assert not service.calls
        assert server.translate(api_key="zwölf").status_code == 200
        for path in ("/health", "/ready", "/info", "/metrics"):
            assert server.client.get(path).status_code == 200
        server.client.headers["authorization"] = "Bearer first"
        assert server.translate().status_code == 200


def test_without_keys_any_key_is_ignored():
    with running_server(ScriptedService()) as server:
        assert server.translate(api_key="whatever").status_code == 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_are_read_from_a_file_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "keys"
    path.write_bytes("one\r\n# a comment\r\n\r\n two ".encode(encoding))
    assert read_keys(ServerSettings(api_key="zero", api_key_file=path)) == ["zero", "one", "two"]


def test_an_empty_key_file_does_not_leave_the_server_open(tmp_path):
    (tmp_path / "keys").write_text("# none yet\n")
    with pytest.raises(InputError, match="holds no key"):
        read_keys(ServerSettings(api_key_file=tmp_path / "keys"))


def test_each_key_has_its_own_rate_limit():
    with running_server(ScriptedService(), api_key="a,b", rate_limit=1) as server:
        replies = [server.translate(api_key=key) for key in "aab"]
    assert [reply.status_code for reply in replies] == [200, 429, 200]
    assert 1 <= int(replies[1].headers["retry-after"]) <= 60


def test_the_bucket_refills_evenly_and_no_further_than_a_minute():
    now = 0.0
    limiter = RateLimiter(Peers(), clock=lambda: now)

    def take_all() -> tuple[int, int]:
        for taken in range(100):
            try:
                limiter.take("caller", 6)
            except RefusalError as refusal:
                return taken, refusal.retry_after
        raise AssertionError("never refused")

    assert take_all() == (6, 10)
    now += 25
    assert take_all() == (2, 5)
    now += 3600
    assert take_all() == (6, 10)
