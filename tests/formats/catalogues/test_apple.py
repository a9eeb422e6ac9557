import pytest

from dragoman.errors import InputError
from dragoman.formats.catalogues.apple import read_apple_strings
from tests.support.catalogues import AWKWARD, source_file, translate

STRINGS = r"""/* The "title" = "here"; */
"Open %@" = "Open \"%1$@\"\n\U00e9\UD83D\UDE00"; // why

bare=word;
"same";
"empty" = "";
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_only_the_values_change(encoding):
    assert translate(read_apple_strings, STRINGS.encode(encoding)) == (
        STRINGS.replace(r'"Open \"%1$@\"\n\U00e9\UD83D\UDE00"', r'"OPEN \"%1$@\"\nÉ😀"')
        .replace("=word", '="WORD"')
        .replace('"same"', '"same" = "SAME"')
    )


def test_what_the_model_writes_is_read_back():
    result = translate(read_apple_strings, '"a" = "b";', lambda _: [AWKWARD])
    assert read_apple_strings(source_file(result)).units[0].content == [AWKWARD]


def test_an_earlier_translation_gains_only_what_is_new():
    source = '/* One. */\n"a" = "a";\n\n/* Two. */\n"b" = "b";\n'
    previous = '// Ours.\r\n"a" = "Ah"; // agreed\r\n'
    new = '\r\n/* Two. */\r\n"b" = "B";\r\n'
    assert translate(read_apple_strings, source, previous=previous) == previous + new


def test_a_fault_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"^line 2: "):
        read_apple_strings(source_file('"a" = "b";\n"c" = "d"\n"e" = "f";'))
