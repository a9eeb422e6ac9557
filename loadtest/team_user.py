"""Users of the database: stored glossaries, document jobs, reviews and memories."""

import html
import io
import re
from typing import Any

import gevent
from locust import between, task
from pypdf import PdfReader
from reportlab.platypus import Paragraph, SimpleDocTemplate
from user import TranslationUser, find_fault

_BOUNDARY = "dragoman-load-test"
_CORRECTION = "Brixo"


class _PatientUser(TranslationUser):
    abstract = True
    wait_time = between(2, 6)

    def _call(self, method: str, path: str, name: str, **request: Any) -> Any:
        """Tries again for as long as the server says that it is busy."""
        while True:
            with self.client.request(
                method, path, name=name, catch_response=True, **request
            ) as reply:
                if reply.status_code == 429:
                    reply.success()
            if reply.status_code != 429:
                return reply
            gevent.sleep(int(reply.headers["retry-after"]))


class TeamMember(_PatientUser):
    """Translates a text file with a stored glossary, through DeepL's routes."""

    @task
    def translate_a_file_with_terms(self) -> None:
        pair = {"source_lang": self.fields["source"], "target_lang": self.fields["target"]}
        terms = {"name": "terms", "entries": "bridge\tBrixo", "entries_format": "tsv"}
        glossary = self._call("POST", "/v2/glossaries", "glossary", json=pair | terms).json()
        text = self.texts.document(5_000)
        upload = _form(pair | {"glossary_id": glossary["glossary_id"]}, "report.txt", text.encode())
        job = self._call("POST", "/v2/document", "upload", **upload).json()

        path, key = f"/v2/document/{job['document_id']}", {"document_key": job["document_key"]}
        while self._call("POST", path, "status", json=key).json()["status"] not in (
            "done",
            "error",
        ):
            gevent.sleep(0.5)
        result = self._call("POST", f"{path}/result", "result", json=key).content.decode()
        if fault := find_fault(text, result):
            raise ValueError(fault)
        if "Brixo" not in result and re.search(r"\bbridge\b", text):  # not "Cambridge"
            raise ValueError("a stored term is missing")
        self._call("DELETE", f"/v2/glossaries/{glossary['glossary_id']}", "glossary")


class Reviewer(_PatientUser):
    """Translates a PDF, corrects its first sentence into a memory, and saves the file."""

    @task
    def review_a_pdf(self) -> None:
        fields = {name: self.fields[name] for name in ("source", "target")} | {"review": "true"}
        upload = _form(fields, "report.pdf", _pdf_of(self.texts.sentences(20, 40)))
        job = self._call("POST", "/documents", "upload", **upload).json()
        while job["status"] in ("queued", "translating"):
            gevent.sleep(0.5)
            job = self._call("GET", f"/documents/{job['id']}", "status").json()
        self._call("DELETE", f"/documents/{job['id']}", "job")

        path = f"/reviews/{job['review']}"
        first = self._call("GET", f"{path}/sentences", "sentences").json()["sentences"][0]
        self._call("GET", f"{path}/sentences/0/alternatives", "alternatives")
        corrected = [f"{_CORRECTION} ", *first["translation"]]
        changes = [{"number": 0, "translation": corrected, "approved": True}]
        reply = self._call(
            "PATCH", path, "correction", json={"memory": "soak", "sentences": changes}
        )
        if refused := reply.json()["refused"]:
            raise ValueError(f"a correction was refused: {refused[0]['code']}")
        saved = PdfReader(io.BytesIO(self._call("GET", f"{path}/result", "saved").content))
        if _CORRECTION not in saved.pages[0].extract_text():
            raise ValueError("a correction is missing")
        self._call("DELETE", path, "review")


def _pdf_of(paragraphs: list[str]) -> bytes:
    SimpleDocTemplate(file := io.BytesIO()).build(
        [Paragraph(html.escape(text)) for text in paragraphs]
    )
    return file.getvalue()


def _form(fields: dict[str, str], filename: str, content: bytes) -> dict[str, Any]:
    parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
    parts.append((f'name="file"; filename="{filename}"', content))
    head = f"--{_BOUNDARY}\r\ncontent-disposition: form-data; %b\r\n\r\n".encode()
    body = b"".join(head % names.encode() + value + b"\r\n" for names, value in parts)
    headers = {"content-type": f"multipart/form-data; boundary={_BOUNDARY}"}
    return {"data": body + f"--{_BOUNDARY}--\r\n".encode(), "headers": headers}
