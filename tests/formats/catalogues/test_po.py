import gettext
import io
import shutil
import subprocess

import pytest
from babel import Locale, localedata
from babel.messages.pofile import read_po as read_with_babel

from dragoman.errors import InputError
from dragoman.formats.catalogues.plural_forms import find_count
from dragoman.formats.catalogues.po import read_po
from dragoman.formats.catalogues.po_header import cldr_plural_forms
from tests.support.catalogues import AWKWARD, source_file, translate

TEMPLATE = r"""# A comment on the file.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: shop 1\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. On a button.
#: shop.c:3
msgctxt "verb"
msgid "Order"
msgstr ""

msgid "Order"
msgstr "Bestellung"

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid ""
"Saved \"%s\"\n"
"at once"
msgstr ""

#~ msgid "Gone"
#~ msgstr "Weg"
"""


def header(language, forms="nplurals=2; plural=(n != 1);", charset="UTF-8"):
    return (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"MIME-Version: 1.0\\n"\n'
        f'"Content-Type: text/plain; charset={charset}\\n"\n'
        f'"Content-Transfer-Encoding: 8bit\\n"\n"Plural-Forms: {forms}\\n"\n\n'
    )


def compiled(text):
    """Through gettext's own checks, which pass over fuzzy entries unless told not to."""
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    result = subprocess.run(command, input=text.encode(), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return gettext.GNUTranslations(io.BytesIO(result.stdout))


def test_only_the_header_the_flags_and_the_empty_translations_change():
    before, _, after = translate(read_po, TEMPLATE, target="pt-BR").partition("#. On")
    assert before.startswith('# A comment on the file.\nmsgid ""\n')
    assert '"Language: pt_BR\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"' in before
    assert after == (
        TEMPLATE.partition("#. On")[2]
        .replace(
            'msgctxt "verb"\nmsgid "Order"\nmsgstr ""',
            '#, fuzzy\nmsgctxt "verb"\nmsgid "Order"\nmsgstr "ORDER"',
        )
        .replace("#, c-format", "#, fuzzy, c-format")
        .replace('[0] ""', '[0] "%d=1 FILE"')
        .replace('[1] ""', '[1] "%d=27 FILES"')
        .replace('once"\nmsgstr ""', 'once"\nmsgstr ""\n"SAVED \\"%s\\"\\n"\n"AT ONCE"')
    )


@pytest.mark.parametrize("target", ["de", "fr", "ja", "ru", "pl", "cs", "ar", "sl", "he", "ro"])
def test_each_count_gets_a_form_that_was_translated_for_a_count_like_it(target):
    catalogue = compiled(translate(read_po, TEMPLATE, target=target))
    category = Locale(target).plural_form
    for count in range(1, 130):
        form = catalogue.ngettext("One file", "%d files", count)
        if form == "ONE FILE":
            assert count == 1
        else:
            assert category(int(form.split()[0].removeprefix("%d="))) == category(count)


def test_the_rule_in_c_agrees_with_cldr_in_every_language():
    for language in (each for each in localedata.locale_identifiers() if len(each) == 2):
        rule = gettext.c2py(cldr_plural_forms(language).header.split("plural=")[1][:-1])
        category = Locale(language).plural_form
        pairs = {(rule(n), category(n)) for n in range(125)}
        assert len(pairs) == len(dict(pairs)) == len({each for _, each in pairs}), language


def test_the_files_own_rule_is_kept_and_only_missing_forms_are_filled():
    text = header("ru", "nplurals=2; plural=(n == 5);")
    text += 'msgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] "%d кот"\nmsgstr[1] ""\n'
    assert translate(read_po, text, target="ru") == text.replace(
        'msgid "%d cat"', '#, fuzzy\nmsgid "%d cat"'
    ).replace('[1] ""', '[1] "%d=5 CATS"')


def test_what_the_model_writes_is_escaped():
    text = translate(read_po, 'msgid "Hi"\nmsgstr ""\n', lambda _: [AWKWARD * 3])
    assert compiled(text).gettext("Hi") == AWKWARD * 3
    assert read_with_babel(io.StringIO(text))["Hi"].fuzzy


def test_a_new_per_cent_sign_is_doubled_in_a_format_string():
    text = '#, c-format\nmsgid "%d percent done"\nmsgstr ""\n'
    result = translate(read_po, text, lambda _: ["%d % fait"], target="fr")
    assert compiled(result).gettext("%d percent done") % 5 == "5 % fait"


def test_a_count_that_passes_another_argument_numbers_both():
    text = '#, c-format\nmsgid "%s has %d cat"\nmsgid_plural "%s has %d cats"\nmsgstr[0] ""\n'
    result = translate(read_po, text, lambda content: [content[1], " bei %s"])
    assert compiled(result).ngettext("%s has %d cat", "", 2) == "%2$d bei %1$s"


@pytest.mark.parametrize(
    ("singular", "plural", "count"),
    [
        ("%1$d of %2$d page", "%1$d of %2$d pages", "%2$d"),
        ("%(who)s has <b>%(x)s</b> new post", "%(who)s has <b>%(x)s</b> new posts", "%(x)s"),
        ("{user} sent a file", "{user} sent {count} files", "{count}"),
        ("Delete the file in %s?", "Delete the files in %s?", None),
    ],
)
def test_finding_the_count(singular, plural, count):
    assert find_count(singular, plural) == count


def test_fuzzy_entries_are_translated_again():
    text = header("de") + '#, fuzzy\n#| msgid "Old"\nmsgid "New"\nmsgstr "Alt"\n'
    assert translate(read_po, text) == text.replace("Alt", "NEW")


def test_a_third_language_is_replaced_with_a_warning():
    text = header("fr") + 'msgid "Cat"\nmsgstr "Chat"\n'
    assert translate(read_po, text) == header("de") + '#, fuzzy\nmsgid "Cat"\nmsgstr "CAT"\n'
    assert "French" in read_po(source_file(text)).warnings[0].message


def test_a_file_whose_msgids_are_keys_is_translated_from_its_own_language():
    text = header("en") + 'msgid "menu.open"\nmsgstr "Open"\n'
    assert translate(read_po, text).endswith('msgid "menu.open"\nmsgstr "OPEN"\n')


def test_a_declared_charset_and_crlf():
    text = header("pl", charset="ISO-8859-2") + 'msgid "a"\nmsgstr "żółć"\n\nmsgid "b"\nmsgstr ""\n'
    result = translate(read_po, text.replace("\n", "\r\n").encode("iso-8859-2"), target="pl")
    assert result.count("\n") == result.count("\r\n")
    assert compiled(result).gettext("a") == "żółć"


def test_an_earlier_translation_gains_only_what_is_new():
    kept = header("de") + '# Agreed with sales.\nmsgid "A"\nmsgstr "Ah"\n\n'
    own = 'msgid "Own"\nmsgstr "Eigen"\n'
    source = 'msgid "A"\nmsgstr ""\n\n#: b.c:1\nmsgid "B b"\nmsgstr ""\n'
    new = '#: b.c:1\n#, fuzzy\nmsgid "B b"\nmsgstr "B B"\n\n'
    assert translate(read_po, source, previous=kept + own) == kept + new + own


@pytest.mark.parametrize(
    "text", ['\n\nmsgid "a\nmsgstr ""', '\n\nmsgid "a"\n', "\n\nHello", 'msgid "a"\n\nmsgid "b"']
)
def test_a_fault_is_refused_with_its_line(text):
    with pytest.raises(InputError, match=r"^line 3: "):
        read_po(source_file(text))
