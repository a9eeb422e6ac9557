import codecs

import pytest

from dragoman.common.files import (
    atomic_file,
    atomic_folder,
    detect_encoding,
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
    assert read_text(data) == TEXT
    assert detect_encoding(data) == (encoding, guessed)


def test_a_named_encoding_wins():
    assert read_text("Привет".encode("cp1251"), "cp1251") == "Привет"


@pytest.mark.parametrize(
    ("data", "encoding", "complaint"),
    [
        (b"\x81\x8d", None, "cannot be read as"),
        (b"PK\x03\x04\x00\x00 an archive, not a text", None, "NUL"),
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
