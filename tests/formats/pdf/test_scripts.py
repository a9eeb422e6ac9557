"""Fonts, shaping, line breaks and direction."""

import ctypes
import ctypes.util
import io
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pypdf import PdfReader
from reportlab.platypus import ListFlowable

from dragoman.errors import InputError
from dragoman.formats.pdf.setting import bidi, font_files
from dragoman.formats.pdf.setting.line_breaks import break_opportunities
from tests.support.pdf import (
    SENTENCES,
    extracted,
    find,
    flowed,
    letters,
    paragraph,
    pixels,
    read,
    rewritten,
    texts,
)

NOTO = Path("/usr/share/fonts/truetype/noto")
needs_noto = pytest.mark.skipif(
    not (NOTO / "NotoSansThai-Regular.ttf").exists()
    or not Path("/usr/share/fonts/opentype/noto").exists(),
    reason="needs fonts-noto-core and fonts-noto-cjk",
)
SOURCE = flowed([paragraph(SENTENCES[0])])
EUROPEAN = {
    "vi": "Chiếc phà rời bến lúc bình minh.",
    "el": "Το πλοίο φεύγει την αυγή.",
    "ru": "Паром уходит на рассвете.",
}
OTHERS = {
    "ar": "لا تغادر العبارة الميناء قبل الفجر",
    "he": "המעבורת יוצאת עם שחר",
    "hi": "नौका सुबह किनारे से निकलती है।",
    "bn": "ফেরি ভোরে বন্দর ছেড়ে যায়",
    "ta": "படகு விடியலில் புறப்படுகிறது",
    "th": "เรือออกจากท่าตอนเช้า",
    "ja": "フェリーは夜明けに出港します。",
    "ko": "여객선은 새벽에 출발합니다.",
    "zh": "渡轮在黎明时离港。",
}


@pytest.fixture
def plain_install(monkeypatch):
    monkeypatch.setattr(font_files, "SYSTEM_FOLDERS", ())
    monkeypatch.delenv(font_files.FOLDER_VARIABLE, raising=False)


def written(text, language, source=SOURCE):
    return rewritten(source, lambda _: text, language)[0]


def font_names(data):
    fonts = PdfReader(io.BytesIO(data)).pages[0]["/Resources"]["/Font"].values()
    return {name.partition("+")[2] for font in fonts if "+" in (name := font["/BaseFont"])}


@pytest.mark.parametrize("language", EUROPEAN)
def test_a_plain_install_writes_latin_greek_and_cyrillic(language, plain_install):
    result = written(EUROPEAN[language], language)
    assert extracted(result) == EUROPEAN[language]
    assert font_names(result) == {"NotoSans-Regular"}
    assert len(result) < 20_000  # a subset


def test_serifs_and_emphasis_are_kept(plain_install):
    source = flowed([paragraph("A <b>bold</b> and <i>slanted</i> word", fontName="Times-Roman")])
    assert font_names(rewritten(source)[0]) == {
        f"NotoSerif-{s}" for s in ("Regular", "Bold", "Italic")
    }


def test_a_missing_font_is_refused_by_name(plain_install):
    with pytest.raises(
        InputError, match=r"no font for Japanese .* fonts-noto-cjk.* DRAGOMAN_FONTS"
    ):
        read(SOURCE, "ja")
    with pytest.raises(InputError, match=r"U\+05D0 \(hebrew letter alef\)"):
        written("Der Buchstabe א", "de")


@needs_noto
def test_the_users_folder_is_searched(plain_install, monkeypatch, tmp_path):
    shutil.copy(NOTO / "NotoSansThai-Regular.ttf", tmp_path)
    (tmp_path / "broken.ttf").write_bytes(b"no font")
    monkeypatch.setenv("DRAGOMAN_FONTS", str(tmp_path))
    assert font_names(written(OTHERS["th"], "th")) == {"NotoSansThai-Regular"}


@needs_noto
def test_a_quoted_letter_that_no_font_has_is_drawn_as_the_source_drew_it(monkeypatch):
    source = written("The word 港 means harbour", "en")
    monkeypatch.setattr(font_files, "SYSTEM_FOLDERS", ())
    assert extracted(rewritten(source)[0]) == "THE WORD 港 MEANS HARBOUR"


@needs_noto
@pytest.mark.parametrize("language", OTHERS)
def test_each_script_is_drawn_and_can_be_read_back(language):
    result = written(OTHERS[language], language)
    assert sorted(extracted(result).split()) == sorted(OTHERS[language].split())
    assert texts(result) == [OTHERS[language]]
    assert (pixels(result) < 128).sum() > 1000


@needs_noto
@pytest.mark.parametrize(("language", "form"), [("ja", "jp"), ("zh", "sc"), ("zh-TW", "tc")])
def test_han_characters_take_their_languages_forms(language, form):
    assert font_names(written("港口。", language)) == {f"NotoSansCJK{form}-Regular"}


@needs_noto
def test_arabic_letters_join():
    is_inked = (pixels(written("سلسلتكم", "ar")) < 200).any(axis=(0, 2))
    assert (is_inked[1:] & ~is_inked[:-1]).sum() == 1


@needs_noto
def test_a_right_to_left_list_is_mirrored():
    source = flowed([ListFlowable([paragraph("Bicycles")], bulletType="bullet")])
    result = written("א 12 ב", "he", source)
    places = {each: box[0] for each, box, _ in letters(result)}
    first, one, two, last = (places.pop(each) for each in "א12ב")
    (bullet,) = places.values()
    assert 200 < last < one < two < first < bullet
    assert find(source, "Bicycles")[0][2] < 200


@pytest.mark.parametrize(
    "words",
    [
        "A |well-|known |(small) |ferry—|or |not?",
        "« Oui » |dit-il : |12\u00a0km, |-5 |°C",
        "港|は|「東|京」|で|す。|フェ|リー|と|Wi-Fi、|50%",
        "여객선은 |새벽에",
        "เรือ|ออก|จาก|ท่า",
    ],
)
def test_where_a_line_may_end(words):
    text = words.replace("|", "")
    offsets = break_opportunities(text)
    assert "|".join(text[a:b] for a, b in zip(offsets, offsets[1:], strict=False)) == words  # noqa: RUF007


@pytest.mark.skipif(not (FRIBIDI := ctypes.util.find_library("fribidi")), reason="needs FriBidi")
@settings(max_examples=400)
@given(st.text("abאבعر12٣ ,.-+%$:!()[]", min_size=1, max_size=16), st.booleans())
@example("٣-+٣", False)  # Arabic digits alone
def test_the_order_of_mixed_text_is_fribidis(text, is_reversed):
    text = text.strip() or "a"
    count = len(text)
    order, direction = (ctypes.c_int * count)(), ctypes.c_uint32(0x110 + is_reversed)
    characters = (ctypes.c_uint32 * count)(*map(ord, text))
    ctypes.CDLL(FRIBIDI).fribidi_log2vis(
        characters, count, ctypes.byref(direction), None, None, order, None
    )
    assert bidi.visual_order(bidi.levels(text, is_reversed)) == list(order)
