"""The names that are read from Faker's source, against those that Faker itself draws from."""

import subprocess
import sys
from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

import pytest
from faker.providers import person

from dragoman.text.languages.person_names import person_names


def imported(language, kind):
    locales = [each.name for each in iter_modules(person.__path__)]
    modules = [import_module(f"{person.__name__}.{n}") for n in locales if n[:3] == f"{language}_"]
    lists = [names for m in modules for key, names in vars(m.Provider).items() if kind in key]
    return {n.rpartition(" ")[2] for names in lists if isinstance(names, Iterable) for n in names}


@pytest.mark.parametrize("language", ["en", "pt", "de", "es", "fr", "pl", "it", "nl", "tr"])
def test_the_names_are_those_that_importing_gives(language):
    given, surnames = person_names(language)
    assert given and surnames
    assert given == imported(language, "first_names")
    assert surnames == imported(language, "last_names")


def test_a_language_that_faker_lacks_has_none():
    assert person_names("xx") == (frozenset(), frozenset())


def test_loading_a_pair_s_tables_does_not_import_faker():
    program = (
        "import sys; from dragoman.text.prepare.language_tables import load_tables;"
        "load_tables('en', 'pt'); sys.exit('faker' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
