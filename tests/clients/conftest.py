"""One server with the real model, for the real clients and the browser."""

import pytest

from tests.support.server import running_server


@pytest.fixture(scope="package")
def server(t5_small):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")  # the clients would send loopback requests to a proxy too
        with running_server([t5_small], api_key=["the-key"]) as server:
            yield server


@pytest.fixture
def key(server):
    return server.gateway.settings.api_key[0]
