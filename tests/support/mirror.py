"""A mirror of Mozilla's registry on loopback."""

import gzip
import hashlib
import json
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from tests.support.loopback import DownloadServer


class Mirror(DownloadServer):
    def __init__(self) -> None:
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/db/models.json"
        self.models: dict[str, list[dict[str, Any]]] = {}
        self.files: dict[str, bytes] = {}  # by path
        self.requests: list[str] = []
        self.status = 200
        self.cut_off = False  # end each download of weights halfway

    def publish(
        self, pair: str, folder: Path, architecture: str = "tiny", status: str = "Release"
    ) -> dict[str, Any]:
        """Offer the Marian files of a folder. Returns the registry's entry, which may be edited."""
        files: dict[str, dict[str, Any]] = {}
        keys = {"model": "model", "vocab": "vocab", "srcvocab": "srcVocab", "trgvocab": "trgVocab"}
        keys["lex"] = "lexicalShortlist"
        for file in folder.iterdir():
            if key := keys.get(file.name.partition(".")[0]):
                content, path = file.read_bytes(), f"{pair}/{architecture}/{file.name}.gz"
                self.files[path] = gzip.compress(content, compresslevel=1)
                files[key] = {"path": path}
                if key == "model":
                    digest = hashlib.sha256(content).hexdigest()
                    files[key] |= {"uncompressedSize": len(content), "uncompressedHash": digest}
        source, target = pair.split("-", 1)
        entry = {"architecture": architecture, "releaseStatus": status, "files": files}
        entry |= {"sourceLanguage": source, "targetLanguage": target}
        self.models.setdefault(pair, []).append(entry)
        return entry

    def weight_downloads(self) -> list[str]:
        """List the pair and architecture of each download of weights."""
        paths = (path.removeprefix("/files/").rpartition("/") for path in self.requests)
        return [folder for folder, _, name in paths if name.startswith("model.")]


class _Handler(BaseHTTPRequestHandler):
    server: Mirror

    def do_GET(self) -> None:
        mirror = self.server
        mirror.requests.append(self.path)
        if self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/moved"))
            self.end_headers()
            return
        if self.path == "/db/models.json":
            registry = {"generated": "2025-12-01", "baseUrl": "../files", "models": mirror.models}
            body = json.dumps(registry).encode()
        else:
            body = mirror.files.get(self.path.removeprefix("/files/"), b"")
        self.send_response(mirror.status if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2])
        if "/model." in self.path:
            mirror.weights_asked_for.set()
            mirror.send_weights.wait()
            if mirror.cut_off:
                return
        self.wfile.write(body[len(body) // 2 :])
