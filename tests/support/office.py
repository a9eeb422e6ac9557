"""Builds Office files and books, and translates them by a rule, without a model."""

import io
import re
import shutil
import subprocess
import zipfile
from dataclasses import dataclass

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import FileLimits, SourceFile
from dragoman.text.core.content import Break, Role, merged, spelling_of

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")


@dataclass
class Translated:
    data: bytes
    units: list
    warnings: list

    @property
    def stream(self):
        return io.BytesIO(self.data)

    @property
    def texts(self):
        """The source's units, with their marks spelt out."""
        return [spelling_of(unit.content) for unit in self.units]

    def part(self, name):
        return parts_of(self.data)[name].decode()


def capitals(content):
    return [node.upper() if isinstance(node, str) else node for node in content]


def backwards(content):
    """Reverses the order of words and marks, except beside a firm break such as a tab."""
    stack = [[]]
    for node in content:
        if isinstance(node, str):
            stack[-1] += [[piece] for piece in re.split("( )", node)]
        elif node.role is Role.OPEN:
            stack.append([[node]])
        elif node.role is Role.CLOSE:
            opening, *within = stack.pop()
            stack[-1].append([*opening, *_reversed(within), node])
        else:
            stack[-1].append([node])
    return merged(_reversed(stack[0]))


def _reversed(pieces):
    is_firm = any(getattr(piece[0], "strength", None) is Break.HARD for piece in pieces)
    return [node for piece in (pieces if is_firm else reversed(pieces)) for node in piece]


def read(data, format, source="en", target="de", **limits):
    file = SourceFile(
        stream=io.BytesIO(data),
        name=f"file.{format}",
        source=source,
        target=target,
        limits=FileLimits(**limits),
    )
    return read_file(file, format).document


def translate(data, format, rule=capitals, **options):
    parsed = read(data, format, **options)
    parsed.write({unit: rule(unit.content) for unit in parsed.units}, output := io.BytesIO())
    return Translated(output.getvalue(), list(parsed.units), parsed.warnings)


def converted(data, format, to, folder):
    """Where LibreOffice has saved the file in another format. Tests share its profile."""
    (path := folder / f"{format}.{format}").write_bytes(data)
    profile = f"-env:UserInstallation={(folder.parent / 'libreoffice').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", to, "--outdir", folder, path]
    subprocess.run(command, check=True, capture_output=True, timeout=200)
    return path.with_suffix(f".{to}")


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed_parts(before, after):
    before, after = parts_of(before), parts_of(after)
    assert list(before) == list(after)
    return {name for name in before if before[name] != after[name]}


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(output := io.BytesIO(), "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


def saved(document):
    document.save(output := io.BytesIO())
    return output.getvalue()


def picture():
    Image.new("RGB", (8, 8), "teal").save(output := io.BytesIO(), "PNG")
    return io.BytesIO(output.getvalue())


def word_file(*paragraphs):
    """A Word file whose paragraphs hold this markup."""
    document = docx.Document()
    namespaces = nsdecls("w", "r", "m", "wp")
    for markup in paragraphs:
        document.element.body[-1].addprevious(parse_xml(f"<w:p {namespaces}>{markup}</w:p>"))
    return saved(document)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def odt_file(body, styles="", master="", kind="text"):
    """An OpenDocument file: a text, a presentation or a spreadsheet."""
    prefixes = {name: name for name in ("office", "text", "style", "table", "manifest")}
    prefixes |= {"presentation": "presentation", "of": "of"}
    prefixes |= {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
    namespaces = 'xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.3"' + "".join(
        f' xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.{2 * (name == "of")}"'
        for prefix, name in prefixes.items()
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    entries = {"/": media_type, "content.xml": "text/xml", "styles.xml": "text/xml"}
    manifest = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{kind}"/>'
        for path, kind in entries.items()
    )
    return zipped(
        {
            "mimetype": media_type,
            "content.xml": f"""<office:document-content {namespaces}>
                <office:automatic-styles>{styles}</office:automatic-styles>
                <office:body><office:{kind}>{body}</office:{kind}></office:body>
                </office:document-content>""",
            "styles.xml": f"""<office:document-styles {namespaces}><office:styles>
                <style:default-style style:family="paragraph"><style:paragraph-properties/>
                <style:text-properties fo:language="en" fo:country="US"/></style:default-style>
                </office:styles><office:master-styles><style:master-page style:name="Standard">
                {master}</style:master-page></office:master-styles></office:document-styles>""",
            "META-INF/manifest.xml": (
                f'<manifest:manifest {namespaces} manifest:version="1.3">'
                f"{manifest}</manifest:manifest>"
            ),
        }
    )
