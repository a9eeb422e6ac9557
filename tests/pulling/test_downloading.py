"""Downloads from servers on loopback: redirects, certificates and proxies' settings."""

import ssl
import subprocess

import pytest

from dragoman.errors import ModelError
from dragoman.pulling.firefox_registry import read_registry


def test_a_redirect_is_followed(mirror):
    assert read_registry(mirror.url.replace("/db/", "/moved/db/")) == read_registry(mirror.url)


def test_a_host_needs_a_trusted_certificate(mirror, tmp_path, monkeypatch):
    plain = read_registry(mirror.url)
    certificate, key = tmp_path / "host.crt", tmp_path / "host.key"
    command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=mirror", "-newkey", "rsa:2048"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    mirror.socket = context.wrap_socket(mirror.socket, server_side=True)
    url = mirror.url.replace("http:", "https:")

    with pytest.raises(ModelError, match="certificate"):
        read_registry(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert read_registry(url) == plain


def test_a_socks_proxy_for_other_hosts_does_no_harm(mirror, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{mirror.server_port}")
    assert b"models" in read_registry(mirror.url)


@pytest.mark.parametrize("start", ["ftp://", "http://me:secret@"])
def test_other_addresses_are_refused_without_being_repeated(mirror, start):
    with pytest.raises(ModelError, match="must be an http or https URL") as caught:
        read_registry(mirror.url.replace("http://", start))
    assert "secret" not in str(caught.value)
    assert mirror.requests == []
