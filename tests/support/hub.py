"""A stand-in for the Hugging Face hub on loopback, which the real client library talks to."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.support.loopback import DownloadServer

_INFO = re.compile(r"/api/models/(?P<name>[^/]+/[^/?]+)(?:/revision/(?P<revision>[^/?]+))?(\?.*)?")
_FILE = re.compile(r"/(?P<name>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<file>.+)")


def commit_of(folder: Path) -> str:
    return hashlib.sha1(bytes(folder)).hexdigest()


class FakeHub(DownloadServer):
    def __init__(self) -> None:
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.folders: dict[tuple[str, str], Path] = {}
        self.requests: list[tuple[str, str]] = []  # method and path
        self.last_headers: dict[str, str] = {}
        self.missing_status = 404

    def publish(self, name: str, folder: Path, revision: str = "main") -> None:
        self.folders[name, revision] = self.folders[name, commit_of(folder)] = folder

    def downloads(self) -> list[str]:
        files = (_FILE.fullmatch(path) for method, path in self.requests if method == "GET")
        return [match["file"] for match in files if match]


class _Handler(BaseHTTPRequestHandler):
    server: FakeHub

    def do_GET(self) -> None:
        hub = self.server
        hub.requests.append((self.command, self.path))
        hub.last_headers = {name.lower(): value for name, value in self.headers.items()}
        asked = _INFO.fullmatch(self.path) or _FILE.fullmatch(self.path)
        if not asked or (asked["name"], "main") not in hub.folders:
            self._reply(hub.missing_status)
        elif not (folder := hub.folders.get((asked["name"], asked["revision"] or "main"))):
            self._reply(404, headers={"X-Error-Code": "RevisionNotFound"})
        elif asked.re is _INFO:
            files = [{"rfilename": file.name} for file in folder.iterdir()]
            info = {"id": asked["name"], "sha": commit_of(folder), "siblings": files}
            self._reply(200, json.dumps(info).encode())
        else:
            content = (folder / asked["file"]).read_bytes()
            tags = {"ETag": hashlib.sha1(content).hexdigest(), "X-Repo-Commit": commit_of(folder)}
            self._reply(200, content, tags)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _reply(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        self.wfile.write(body[: len(body) // 2])
        if self.path.endswith(".safetensors"):
            self.server.weights_asked_for.set()
            self.server.send_weights.wait()
        self.wfile.write(body[len(body) // 2 :])
