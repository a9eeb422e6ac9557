"""Java's properties, read back by Java."""

import shutil
import subprocess

import pytest

from dragoman.errors import InputError
from dragoman.formats.catalogues.properties import read_properties
from tests.support.catalogues import AWKWARD, shout, source_file, translate

SOURCE = r"""# A note = here
! and\
a\ key : it's \
    long\nand\tcaf\u00e9
  quoted=it''s '{'{0}'}'
files  {0} file{0,choice,1#|1<s} of {1}
empty
"""
SHOW = """
import java.util.*;
class Show {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            var bundle = new PropertyResourceBundle(new java.io.FileInputStream(path));
            for (String key : new TreeSet<>(bundle.keySet())) {
                String text = bundle.getString(key);
                if (text.contains("{0")) text = java.text.MessageFormat.format(text, 2, "X");
                System.out.write((text + "\\0").getBytes("UTF-8"));
            }
        }
        System.out.flush();
    }
}"""


def test_only_the_values_change_and_a_choice_is_translated_as_whole_sentences():
    assert translate(read_properties, SOURCE) == (
        SOURCE.replace("it's \\\n    long\\nand\\tcaf\\u00e9", r"IT'S LONG\nAND\tCAF\u00C9")
        .replace("it''s", "IT''S")
        .replace(
            "{0} file{0,choice,1#|1<s} of {1}",
            "{0,choice,1#{0}=1 FILE OF {1}|1<{0}=27 FILES OF {1}}",
        )
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# é\na=é".encode(), "# é\na=É"),
        ("\ufeff# é\na=é".encode(), "# é\na=É"),
        ("# é\r\na=é".encode("latin-1"), "# \\u00E9\r\na=\\u00C9"),
    ],
)
def test_utf_8_stays_and_latin_1_is_escaped(source, expected):
    assert translate(read_properties, source) == expected


@pytest.mark.skipif(not shutil.which("javac"), reason="needs Java")
def test_java_shows_what_the_model_wrote(tmp_path):
    def model(content):
        return [" =" + AWKWARD + "|", *content]

    sources = ["a=b\nc={0} d\ne={0,choice,1#f|1<{0} g}", "# é\na=b\nc=can't {1}{2}"]
    paths = [tmp_path / f"{number}.properties" for number in range(2)]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(translate(read_properties, source, model), encoding="utf-8")
    (tmp_path / "Show.java").write_text(SHOW)
    shown = subprocess.check_output(["java", tmp_path / "Show.java", *paths]).decode()
    lead = f" ={AWKWARD}|"
    typographic = lead.replace("'", "’")
    assert shown.split("\0")[:-1] == [
        *(f"{lead}b", f"{lead}2 d", f"{typographic}2 g"),
        *(f"{lead}b", f"{typographic}can’t {{1}}{{2}}"),
    ]


def test_a_file_that_doubles_every_apostrophe_goes_on_doing_so():
    result = translate(read_properties, "# é\na=it''s\nb=c", lambda _: ["l'eau"])
    assert result == "# é\na=l''eau\nb=l’eau"


def test_an_earlier_translation_gains_only_what_is_new():
    source, previous = "a=one\n# Why.\nb=café\nc={0,choice,0#d|0<e}\n", "a = Öl\r\nc=f {0}"
    result = translate(read_properties, source, shout, previous=previous)
    assert result == "a = Öl\r\n# Why.\r\nb=CAFÉ\r\nc=f {0}"


def test_a_broken_escape_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"^line 2: "):
        read_properties(source_file("a=b\nc=C:\\users"))
