import codecs
import io

import pytest

from dragoman.common.atomic import atomic_file, atomic_folder
from dragoman.common.encodings import decode, decode_stream
from dragoman.common.files import split_lines
from dragoman.errors import InputError

TEXT = "Grüße – “quoted” for 5 €\r\nsecond line\n"
RUSSIAN = "Дом большой, и в нём много окон."


def text_of(data, encoding=None):
    return decode(data, encoding, "a.txt").text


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "Hi\n",
        "café",
        "5 €",
        "“Ça va?”",
        "Asesoró a",
        "BMW für alle",
        "café “au lait”",
        "It’s a house.",
    ],
)
def test_short_files_are_not_mistaken(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("A casa é bonita.", "cp1252", "pt"),
        ("naïve", "cp1252", "en"),
        ("café “ok”", "cp1252", "en"),
        ("è vero", "cp1252", "it"),
        ("Kapı açık", "cp1254", "tr"),
        ("Привет", "koi8-r", "ru"),
        ("Привет", "cp1251", "kk"),  # a language that chardet lacks
        ("Click ファイルを開く.", "shift_jis", "en"),
        ("The sign was in Russian. " * 12 + RUSSIAN, "cp1251", "en"),
    ],
    ids=range(9),
)
def test_the_language_settles_a_short_file(text, encoding, language):
    assert decode(text.encode(encoding), None, "a.txt", languages=[language]).text == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["Hello", "Ça va?", "Привет, как твои дела?", "उन्होंने कहा कि यह ठीक है"]
)
def test_utf16_without_a_mark_needs_no_latin_letters(text, encoding):
    assert text_of(text.encode(encoding)) == text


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
        ('<meta charset="gb2312">东京', "gbk"),
        ('<meta charset="euc-jp">東京', "euc-jp"),
        ('<meta charset="big5">東京', "big5"),
        ('<meta charset="ibm866">Да', "cp866"),
        ('<meta charset="iso-8859-15">5 €', "iso8859-15"),
        ('msgstr ""\n"Content-Type: text/plain; charset=KOI8-R\\n"\nmsgstr "Да"', "koi8-r"),
    ],
)
def test_a_declared_charset_is_honoured_unless_the_bytes_contradict_it(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет", "cp1251"),
        (RUSSIAN, "koi8-r"),
        ("ファイルを開く", "iso2022_jp"),
        ("ファイルを開く", "shift_jis"),
        ("这所房子很漂亮。", "gbk"),
        ("이 집은 아름답습니다.", "euc-kr"),
        ("Zażółć gęślą jaźń, proszę pana.", "cp1250"),
    ],
    ids=range(7),
)
def test_a_legacy_encoding_is_recognised_with_a_warning(text, encoding):
    decoded = decode(data := text.encode(encoding), None, "a.txt")
    assert decoded.text == text and decoded.warning
    with decode_stream(io.BytesIO(data), "a.txt") as stream:
        assert stream.read() == text


@pytest.mark.parametrize("text", ["1+1-2 +ADw-", "~{ab~}", "A page of text.\n" * 9 + "\f"])
def test_ascii_is_read_whatever_it_looks_like(text):
    decoded = decode(text.encode(), None, "a.txt")
    assert (decoded.text, decoded.warning) == (text, None)


@pytest.mark.parametrize(("start", "shift"), [("", 0), ("é", 3), ("é", 4)])
def test_utf8_is_recognised_wherever_the_head_of_a_stream_ends(start, shift):
    text = start + "a" * (2**22 - shift) + "’s all"
    with decode_stream(io.BytesIO(text.encode()), "a.txt") as stream:
        assert stream.read()[-7:] == text_of(text.encode())[-7:] == "a’s all"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "koi8-r"])
def test_a_legacy_encoding_holds_only_for_what_is_not_unicode(encoding):
    assert decode("Да".encode(encoding), None, "a.txt", legacy="KOI8-R").text == "Да"


def test_a_named_encoding_wins():
    assert text_of("Привет".encode("cp1251"), "cp1251") == "Привет"


@pytest.mark.parametrize(
    ("data", "encoding", "complaint"),
    [
        (b"PK\x03\x04\x00\x00 an archive, not a text", None, "cannot be read as text"),
        (b"a\x00b", "utf-8", "NUL"),
        (b"caf\xe9", "utf-8", "cannot be read as utf-8"),
        (b"text", "klingon", "not a known text encoding"),
        (b"text", "utf\0-8", "not a known text encoding"),
        (b"text", "punycode", "not a known text encoding"),
        (b"+2AA-", "utf-7", "half of a surrogate pair"),
        (b"text", "base64", "not a known text encoding"),
    ],
)
def test_what_is_not_text_is_refused(data, encoding, complaint):
    with pytest.raises(InputError, match=complaint):
        text_of(data, encoding)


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
