import codecs

import pytest

from dragoman.common.files import (
    atomic_file,
    atomic_folder,
    decode,
    read_text,
    split_lines,
)
from dragoman.errors import InputError

TEXT = "Grüße – “quoted” for 5 €\r\nsecond line\n"


@pytest.mark.parametrize(
    ("mark", "encoding", "guessed"),
    [
        (b"", "utf-8", False),
        (codecs.BOM_UTF8, "utf-8", False),
        (codecs.BOM_UTF16_LE, "utf-16-le", False),
        (codecs.BOM_UTF16_BE, "utf-16-be", False),
        (codecs.BOM_UTF32_LE, "utf-32-le", False),
        (b"", "utf-16-le", True),
        (b"", "utf-16-be", True),
        (b"", "windows-1252", True),
    ],
)
def test_every_way_of_saving_gives_the_same_text(mark, encoding, guessed):
    data = mark + TEXT.encode(encoding)
    decoded = decode(data, None, "a.txt")
    assert (decoded.text, bool(decoded.warning)) == (TEXT, guessed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "Hi\n", "café", "5 €", "“Ça va?”", "Asesoró a", "BMW für alle"]
)
def test_short_files_are_not_mistaken(text, encoding):
    assert read_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["Привет, как твои дела?", "उन्होंने कहा कि यह ठीक है"])
def test_utf16_without_a_mark_needs_no_latin_letters(text, encoding):
    assert read_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('<meta charset="windows-1251"><p>Привет', "cp1251"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=shift_jis">東京', "sjis"),
        ("<?xml version='1.0' encoding='ISO-8859-2'?><a>Łódź</a>", "iso8859-2"),
        ('<meta charset="iso-8859-1">“5 €”', "cp1252"),
        ('<meta charset="windows-1251">Привет', "utf-8"),
        ('<meta charset="utf-8">Tür', "cp1252"),
        ('<meta charset="klingon">Tür', "cp1252"),
    ],
)
def test_a_declared_charset_is_honoured_unless_the_bytes_contradict_it(text, encoding):
    assert read_text(text.encode(encoding)) == text


def test_a_named_encoding_wins():
    assert read_text("Привет".encode("cp1251"), "cp1251") == "Привет"


@pytest.mark.parametrize(
    ("data", "encoding", "complaint"),
    [
        (b"\x81\x8d", None, "cannot be read as"),
        (b"PK\x03\x04\x00\x00 an archive, not a text", None, "cannot be read as text"),
        (b"a\x00b", "utf-8", "NUL"),
        (b"caf\xe9", "utf-8", "cannot be read as utf-8"),
        (b"text", "klingon", "not a known text encoding"),
        (b"text", "base64", "not a known text encoding"),
    ],
)
def test_what_is_not_text_is_refused(data, encoding, complaint):
    with pytest.raises(InputError, match=complaint):
        read_text(data, encoding)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", []),
        ("\n", [""]),
        ("a\r\n\r\nb", ["a", "", "b"]),
        ("a\rb\r", ["a", "b"]),
        ("a\u2028b\x0cc\rd\ne\n", ["a\u2028b\x0cc\rd", "e"]),
    ],
)
def test_lines_break_only_at_line_ends(text, lines):
    assert split_lines(text) == lines


def test_an_interrupted_file_leaves_the_old_one(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    path, link = tmp_path / "out.txt", tmp_path / "link.txt"
    path.write_text("old")
    path.chmod(0o640)
    link.symlink_to(path)
    with atomic_file(link) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "folder"
    with atomic_folder(path) as folder:
        (folder / "first").touch()
    with pytest.raises(KeyboardInterrupt), atomic_folder(path) as folder:
        (folder / "second").touch()
        raise KeyboardInterrupt
    assert {file.name for file in tmp_path.rglob("*")} == {"folder", "first"}
    with atomic_folder(path) as folder:
        (folder / "third").touch()
    assert {file.name for file in tmp_path.rglob("*")} == {"folder", "third"}
