"""Apple's plural rules, written and read back with `plistlib`."""

import plistlib

from dragoman.formats.catalogues.stringsdict import read_stringsdict
from tests.support.catalogues import AWKWARD, shout, translate


def plural(text, **forms):
    rule = {
        "NSStringFormatSpecTypeKey": "NSStringPluralRuleType",
        "NSStringFormatValueTypeKey": "d",
    }
    return {"NSStringLocalizedFormatKey": text, "n": rule | forms}


def plist(messages):
    return plistlib.dumps(messages, sort_keys=False).decode()


FILES = plural("%#@n@", zero="no files", one="%d file", other="%d files")


def model(content):
    return content if content == ["%#@n@"] else shout(content)


def test_plurals_get_the_target_s_forms_and_devices_keep_theirs():
    source = {"files": FILES, "tap": {"NSStringDeviceSpecificRuleType": {"mac": "click"}}}
    forms = {"one": "%d=1 FILE", "few": "%d=32 FILES", "many": "%d=27 FILES"}
    assert translate(read_stringsdict, plist(source), model, target="pl") == plist(
        {
            "files": plural("%#@n@", zero="NO FILES", **forms, other="%d=2,5 FILES"),
            "tap": {"NSStringDeviceSpecificRuleType": {"mac": "CLICK"}},
        }
    )


def test_what_the_model_writes_is_read_back():
    result = translate(read_stringsdict, plist({"a": plural("b")}), lambda _: [AWKWARD])
    assert plistlib.loads(result.encode()) == {"a": plural(AWKWARD)}


def test_an_earlier_translation_gains_only_what_is_new():
    previous = plist({"files": plural("%#@n@", zero="Keine", other="%d Dateien")})
    result = translate(
        read_stringsdict, plist({"a": plural("b"), "files": FILES}), previous=previous
    )
    files = plural("%#@n@", zero="Keine", one="%d=1 FILE", other="%d Dateien")
    assert result == plist({"a": plural("B"), "files": files})
