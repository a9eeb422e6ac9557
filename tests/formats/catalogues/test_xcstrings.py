"""Xcode's string catalogs, read back with `json`."""

import json

import pytest

from dragoman.errors import InputError
from dragoman.formats.catalogues.xcstrings import read_xcstrings
from tests.support.catalogues import AWKWARD, source_file, translate


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def draft(value):
    return unit(value, "needs_review")


def varied(kind, **variants):
    return {"variations": {kind: variants}}


def catalog(strings):
    """As Xcode lays it out."""
    whole = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(whole, indent=2, separators=(",", " : "), ensure_ascii=False, sort_keys=True)


def held(**localizations):
    return {"localizations": localizations}


def test_the_target_is_added_as_xcode_would_write_it():
    kept = {
        "": {},
        "done": held(de=unit("Fertig"), fr=unit("Fini")),
        "checked": held(de=draft("Geprüft")),
        "name": {"shouldTranslate": False},
        "old": {"extractionState": "stale"},
    }
    source = {
        "open": {},
        "note": {"comment": "Why."},
        "label": held(ar=unit("نص"), en=unit("text"), ja=unit("文")),
        "new": held(de=unit("new", "new")),
    }
    assert translate(read_xcstrings, catalog(kept | source)) == catalog(
        kept
        | {
            "open": held(de=draft("OPEN")),
            "note": {"comment": "Why.", **held(de=draft("NOTE"))},
            "label": held(ar=unit("نص"), de=draft("TEXT"), en=unit("text"), ja=unit("文")),
            "new": held(de=draft("NEW")),
        }
    )


def test_devices_keep_their_variants_and_plurals_get_the_target_s_forms():
    plural = varied("plural", one=unit("%d tap"), other=unit("%d taps"))
    source = held(
        en=varied("device", iphone=plural, other=unit("click")),
        pl=varied("device", iphone=varied("plural", one=unit("%d stuknięcie"))),
    )
    result = json.loads(translate(read_xcstrings, catalog({"a": source}), target="pl"))
    forms = {"few": "%d=32 TAPS", "many": "%d=27 TAPS", "other": "%d=2,5 TAPS"}
    plural = varied("plural", one=unit("%d stuknięcie"), **{k: draft(v) for k, v in forms.items()})
    expected = varied("device", iphone=plural, other=draft("CLICK"))
    assert result["strings"]["a"]["localizations"]["pl"] == expected


def test_a_substitution_keeps_its_settings_and_arguments_that_move_are_numbered():
    def message(text, wrap):
        files = varied("plural", one=wrap("%arg file"), other=wrap("%arg files"))
        substitutions = {"files": {"argNum": 1, "formatSpecifier": "lld", **files}}
        return {**wrap(text), "substitutions": substitutions}

    def model(content):
        return ["%@ has 5% of %#@files@"] if content == ["%#@files@ in %@"] else content

    source = catalog({"a": held(en=message("%#@files@ in %@", unit))})
    result = json.loads(translate(read_xcstrings, source, model))["strings"]["a"]
    assert result["localizations"]["de"] == message("%2$@ has 5%% of %1$#@files@", draft)


@pytest.mark.parametrize(
    ("target", "label"), [("pt", "pt-BR"), ("pt-PT", "pt-PT"), ("zh", "zh-Hans"), ("no", "nb")]
)
def test_the_language_is_named_as_the_file_or_xcode_names_it(target, label):
    source = catalog({"a": held(**{"pt-BR": unit("um")}), "b": {}})
    result = json.loads(translate(read_xcstrings, source, target=target))
    assert result["strings"]["b"] == held(**{label: draft("B")})


def test_a_translator_s_own_plural_is_left_alone():
    own = held(de=varied("plural", one=unit("Datei"), other=unit("Dateien")))
    assert translate(read_xcstrings, catalog({"%d": own})) == catalog({"%d": own})
    parsed = read_xcstrings(source_file(catalog({"%d": {}}), previous=catalog({"%d": own})))
    assert (parsed.units, [each.code for each in parsed.warnings]) == ([], ["plural"])


def test_an_earlier_output_keeps_its_languages_and_gains_what_it_lacks():
    source = catalog({"a": {}, "b": held(en=unit("new words")), "c": {}})
    a = held(de=unit("Ah"), fr=unit("Eh"))
    previous = catalog({"a": a, "b": held(en=unit("old words"), fr=unit("mots"))})
    b = held(de=draft("NEW WORDS"), en=unit("new words"), fr=unit("mots"))
    expected = catalog({"a": a, "b": b, "c": held(de=draft("C"))})
    assert translate(read_xcstrings, source, previous=previous) == expected


def test_shortcuts_phrases_and_whatever_the_model_writes_are_read_back():
    phrases = {"stringSet": {"state": "new", "values": ["a", "b"]}}
    source = json.dumps(json.loads(catalog({"a": held(en=phrases)})))
    result = json.loads(translate(read_xcstrings, source, lambda _: [AWKWARD]))
    assert result["strings"]["a"]["localizations"]["de"]["stringSet"]["values"] == [AWKWARD] * 2


def test_a_setting_is_copied_or_an_app_would_show_its_key():
    source = {"comment": "Do not translate.", **held(en=unit("acme"))}
    result = json.loads(translate(read_xcstrings, catalog({"brand": source})))
    assert result["strings"]["brand"]["localizations"]["de"] == draft("acme")


def test_other_json_is_refused():
    with pytest.raises(InputError, match="sourceLanguage"):
        read_xcstrings(source_file('{"a": "b"}'))
