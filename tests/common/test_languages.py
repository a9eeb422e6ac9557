import pytest

from dragoman.common.languages import language_name, normalise_code, standard_tag


@pytest.mark.parametrize(
    ("spelling", "code"),
    [
        ("DE", "de"),
        ("en-GB", "en"),
        (" en_us ", "en"),
        ("PT-BR", "pt"),
        ("pb", "pt"),
        ("NB", "no"),
        ("zh-Hans", "zh"),
        ("zh-Hans-HK", "zh"),
        ("ZH-HANT", "zt"),
        ("zh-TW", "zt"),
        ("zh-US", "zh"),
        ("zt-TW", "zt"),
        ("Auto", "auto"),
        ("iw", "he"),
        ("mo", "ro"),
        ("tl", "tl"),
        ("tw", "tw"),
        ("src", "src"),
        ("deu_Latn", "de"),
        ("zho_Hant", "zt"),
        ("", ""),
    ],
)
def test_codes_lose_their_case_and_region(spelling, code):
    assert normalise_code(spelling) == code


def test_a_language_without_a_name_goes_by_its_code():
    assert language_name("RO") == "Romanian"
    assert language_name("gd") == "Scottish Gaelic"
    assert language_name("qaa") == "qaa"
    assert language_name("zh-TW") == "Chinese (traditional)"


@pytest.mark.parametrize(
    ("spelling", "tag"),
    [("cmn_Hans", "zh-Hans"), ("pob", "pt-BR"), ("pt_br", "pt-BR"), ("zt-tw", "zh-Hant-TW")],
)
def test_a_tag_keeps_its_script_and_region(spelling, tag):
    assert standard_tag(spelling) == tag
