"""Word files for the speed benchmark: from paragraphs of HTML, through the server, and back."""

import html
import io
import re
import time
from collections.abc import Sequence
from pathlib import Path

import docx
import httpx2
from docx.text.paragraph import Paragraph

from benchmarks.server_process import LOOPBACK


def write_word_file(paragraphs: Sequence[str], template: Path | None) -> bytes:
    """Append the paragraphs to a file that Word has saved, or to an empty one."""
    document = docx.Document(str(template) if template else None)
    for markup in paragraphs:
        paragraph = document.add_paragraph()
        for number, text in enumerate(re.split("</?b>", markup)):
            paragraph.add_run(html.unescape(text)).bold = bool(number % 2) or None
    document.save(file := io.BytesIO())
    return file.getvalue()


def translate_word_file(port: int, content: bytes, fields: dict[str, str]) -> tuple[bytes, float]:
    """Upload a file and download its translation. Returns that, and the seconds that both took."""
    with httpx2.Client(base_url=f"http://{LOOPBACK}:{port}", timeout=3600) as client:
        started = time.perf_counter()
        reply = client.post("/translate_file", data=fields, files={"file": ("text.docx", content)})
        translated = client.get(reply.raise_for_status().json()["translatedFileUrl"])
        return translated.raise_for_status().content, time.perf_counter() - started


def last_paragraphs(content: bytes, count: int) -> list[str]:
    return list(map(_as_html, docx.Document(io.BytesIO(content)).paragraphs[-count:]))


def _as_html(paragraph: Paragraph) -> str:
    runs = ((html.escape(run.text, quote=False), run.bold) for run in paragraph.runs)
    return "".join(f"<b>{text}</b>" if is_bold else text for text, is_bold in runs)
