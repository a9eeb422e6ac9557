"""JSON and YAML catalogues, read back with the standard parsers."""

import json

import pytest
import yaml

from dragoman.errors import InputError
from dragoman.formats.catalogues.json_catalogue import read_json
from dragoman.formats.catalogues.rails import read_yaml
from tests.support.catalogues import AWKWARD, source_file, translate, written

RAILS = """# About this file.
en:
  plain: go home # why
  'single': 'it''s'
  double: "a\\tb"
  literal: |
    one
      two

  # Folded.
  folded: >-
    one
    line
  shared: &name name
  again: *name
  order:
  - :year
  - [day]
  number: 3
  flag: yes
  nothing:
"""


def translate_json(value, **fields):
    return json.loads(translate(read_json, json.dumps(value, indent=2), **fields))


def test_json_keeps_all_but_its_string_values():
    text = '{ // why\r\n\t"a.b" : "one",\r\n\t"c": ["two", 1.50, null, {"d": "three"}], "e": "",}'
    expected = text.replace("one", "ONE").replace("two", "TWO").replace("three", "THREE")
    assert translate(read_json, text) == expected


def test_i18next_gains_the_forms_of_the_target():
    source = {"n_one": "{{count}} cat", "n_other": "{{count}} cats", "sex_other": "other"}
    assert list(translate_json(source, target="pl").items()) == [
        ("n_one", "{{count}}=1 CAT"),
        ("n_few", "{{count}}=32 CATS"),
        ("n_many", "{{count}}=27 CATS"),
        ("n_other", "{{count}}=2,5 CATS"),
        ("sex_other", "OTHER"),
    ]


def test_older_i18next_numbers_its_forms():
    result = translate_json({"n": "{{count}} cat", "n_plural": "{{count}} cats"}, target="ru")
    assert list(result) == ["n", "n_0", "n_1", "n_2", "n_plural"]
    assert result["n_1"] == "{{count}}=32 CATS"


def test_ordinals_gain_ordinal_forms():
    source = {"n_ordinal_one": "{{count}}st", "n_ordinal_other": "{{count}}th"}
    assert list(translate_json(source, target="it")) == [
        f"n_ordinal_{each}" for each in ("one", "many", "other")
    ]


@pytest.mark.parametrize(
    ("source", "expected"), [("en", "pt-BR"), ("en_US", "pt_BR"), ("your code", "YOUR CODE")]
)
def test_a_file_s_own_language_code_becomes_the_target_s(source, expected):
    assert translate_json({"code": source}, target="pt-BR") == {"code": expected}


def test_arb_keeps_its_notes_and_names_its_locale():
    notes = {"@hi": {"description": "A greeting", "placeholders": {"n": {"type": "int"}}}}
    result = translate_json({"@@locale": "en", "hi": "hi"} | notes, target="pt-BR")
    assert result == {"@@locale": "pt_BR", "hi": "HI"} | notes


@pytest.mark.parametrize(
    ("name", "key", "description"),
    [
        ("messages.json", "message", "b"),
        ("en.json", "defaultMessage", "b"),
        ("en.json", "message", "B"),
    ],
)
def test_a_description_is_a_note_only_where_the_format_says_so(name, key, description):
    result = translate_json({"x": {key: "a", "description": "b"}}, name=name)
    assert result == {"x": {key: "A", "description": description}}


def test_an_apostrophe_does_not_quote_an_icu_argument():
    assert translate_json({"a": "of {x}"}, model=lambda _: ["d'{x}"]) == {"a": "d’{x}"}


def test_only_the_root_that_names_the_source_language_is_renamed():
    assert translate_json({"en": {"a": "b"}}) == {"de": {"a": "B"}}
    assert translate_json({"en": "b"}) == {"en": "B"}


def test_rails_keeps_each_style():
    assert translate(read_yaml, RAILS) == (
        RAILS.replace("\nen:", "\nde:")
        .replace("go home", "GO HOME")
        .replace("it''s", "IT''S")
        .replace("a\\tb", "A\\tB")
        .replace("one\n      two", "ONE\n      TWO")
        .replace("one\n    line", "ONE LINE")
        .replace("&name name", "&name NAME")
        .replace("day", '"DAY"')
    )


@pytest.mark.parametrize("text", [AWKWARD, "no", "12", "- a", " a", "a\n\nb\n", "\x85", ":a", "*a"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_yaml_reads_back_what_the_model_wrote(text, newline):
    result = translate(read_yaml, RAILS.replace("\n", newline), lambda _: [text], target="no")
    kept = {"order": [":year", [text]], "number": 3, "flag": True, "nothing": None}
    changed = dict.fromkeys(yaml.safe_load(RAILS)["en"], text)
    assert yaml.safe_load(result) == {"no": changed | kept}


@pytest.mark.parametrize(
    "forms",
    [
        "\n    zero: none\n    one: a cat\n    other: '%{count} cats'",
        " {zero: none, one: a cat, other: '%{count} cats'}",
    ],
)
def test_rails_gains_the_forms_of_the_target(forms):
    result = yaml.safe_load(translate(read_yaml, f"en:\n  cats:{forms}\n", target="ar"))
    counts = {"two": 2, "few": 3, "many": 27, "other": 100}
    plural = {category: f"%{{count}}={count} CATS" for category, count in counts.items()}
    assert result == {"ar": {"cats": {"zero": "NONE", "one": "A CAT"} | plural}}


def test_an_earlier_json_file_gains_only_what_is_new():
    source = json.dumps({"new": {"a": "a"}, "m": {"b": "b", "c": "c"}, "e": {"d": "d"}}, indent=2)
    previous = json.dumps({"m": {"b": "Be"}, "own": "Eigen", "e": {}}, indent="\t")
    result = translate(read_json, source, previous=previous)
    expected = {"new": {"a": "A"}, "m": {"b": "Be", "c": "C"}, "own": "Eigen", "e": {"d": "D"}}
    assert list(json.loads(result).items()) == list(expected.items())
    assert '\t\t"b": "Be",\n\t\t"c": "C"\n' in result


def test_an_earlier_yaml_file_gains_only_what_is_new():
    source = "en:\n  a: a\n  # New.\n  b:\n    c: |\n      c\n  n:\n    one: x\n    other: xs\n"
    previous = "cs:\n    a: Ah # agreed\n    n:\n        one: Jeden\n        other: Mnoho\n"
    assert translate(read_yaml, source, previous=previous, target="cs") == (
        "cs:\n    a: Ah # agreed\n    # New.\n    b:\n      c: |\n        C\n"
        "    n:\n        one: Jeden\n        few: XS\n        many: XS\n        other: Mnoho\n"
    )


def test_an_entry_that_is_translated_again_replaces_the_earlier_one():
    file = source_file('{"a": "a", "b": ["c", "d"]}', previous='{"b": ["Ce", "De"], "a": "Ah"}')
    parsed = read_json(file)
    assert [unit.previous for unit in parsed.units] == [["Ah"], ["Ce"], ["De"]]
    assert written(parsed, {parsed.units[2]: ["D"]}) == '{"b": ["Ce", "D"], "a": "Ah"}'


def test_aliases_are_not_expanded():
    levels = (f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 30))
    assert len(read_yaml(source_file("\n".join(["k0: &k0 a", *levels]))).units) == 1


@pytest.mark.parametrize(
    ("read", "text", "reason"),
    [
        (read_json, '{"a": "b"\n"c": 1}', "line 2: the JSON is malformed: expected ','"),
        (read_json, '{"a": "\\x"}', "line 1: invalid"),
        (read_json, "[" * 100_000, "nested more than 256 deep"),
        (read_json, "", "expected a value"),
        (read_yaml, "a: b\n c: d", "line 2: the YAML is malformed"),
        (read_yaml, "[" * 300, "nested more than 256 deep"),
        (read_yaml, "en:\n  a: b\nde:\n  a: c", "line 3: it has both en and de"),
    ],
)
def test_refusals(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(source_file(text))


def test_rails_keeps_its_settings_and_takes_days_and_months_from_cldr():
    text = """en:
  date:
    abbr_day_names: [Sun, Mon, Tue, Wed, Thu, Fri, Sat]
    month_names: [~, January, February, March, April, May, June, July, August, September,
      October, November, December]
    order: [year, month, day]
  number: {format: {round_mode: default}}
  order: [Sun, Moon]
"""
    found = yaml.safe_load(translate(read_yaml, text, target="ru"))["ru"]
    assert found["date"]["abbr_day_names"] == ["вс", "пн", "вт", "ср", "чт", "пт", "сб"]
    assert found["date"]["month_names"][:3] == [None, "января", "февраля"]
    assert found["date"]["order"] == ["year", "month", "day"]
    assert found["number"]["format"]["round_mode"] == "default"
    assert found["order"] == ["SUN", "MOON"]


@pytest.mark.parametrize(("target", "one"), [("fr", "%{count}=1 DAY"), ("de", "1 DAY")])
def test_a_singular_that_also_serves_zero_shows_the_count(target, one):
    text = 'days: {one: "1 day", other: "%{count} days"}'
    assert yaml.safe_load(translate(read_yaml, text, target=target))["days"]["one"] == one
