import pytest

from dragoman.common.languages import language_name, normalise_code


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
        ("Auto", "auto"),
    ],
)
def test_codes_lose_their_case_and_region(spelling, code):
    assert normalise_code(spelling) == code


def test_a_language_without_a_name_goes_by_its_code():
    assert language_name("RO") == "Romanian"
    assert language_name("gd") == "Scottish Gaelic"
    assert language_name("tlh") == "tlh"
