"""A user of the database: a stored glossary and a document job, through DeepL's routes."""

import re
from typing import Any

import gevent
from locust import between, task
from user import TranslationUser, find_fault

_BOUNDARY = "dragoman-load-test"


class TeamMember(TranslationUser):
    wait_time = between(2, 6)

    @task
    def translate_a_file_with_terms(self) -> None:
        pair = {"source_lang": self.fields["source"], "target_lang": self.fields["target"]}
        terms = {"name": "terms", "entries": "bridge\tBrixo", "entries_format": "tsv"}
        glossary = self._call("POST", "/v2/glossaries", "glossary", json=pair | terms).json()
        text = self.texts.document(5_000)
        upload = _form(pair | {"glossary_id": glossary["glossary_id"]}, text)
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


def _form(fields: dict[str, str], text: str) -> dict[str, Any]:
    parts = [(f'name="{name}"', value) for name, value in fields.items()]
    parts.append(('name="file"; filename="report.txt"', text))
    body = "".join(
        f"--{_BOUNDARY}\r\ncontent-disposition: form-data; {names}\r\n\r\n{value}\r\n"
        for names, value in parts
    )
    headers = {"content-type": f"multipart/form-data; boundary={_BOUNDARY}"}
    return {"data": f"{body}--{_BOUNDARY}--\r\n".encode(), "headers": headers}
