"""Prints what Weblate's own connectors suggest for some strings. Runs in Weblate's environment.

Its projects and strings are real objects that are never saved, so no database is needed.
"""

import json
import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.cache import cache
from weblate import settings_example

GLOSSARIES = ("", "house\tPalais", "house\tVilla")  # none, a new one, and a changed one


def set_up_django():
    example = {name: value for name, value in vars(settings_example).items() if name.isupper()}
    own = {
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "DATABASES": {},
        "DATA_DIR": str(Path.cwd()),
        "CACHE_DIR": str(Path.cwd()),
        "LOGGING": {"version": 1},
        "SECRET_KEY": "unused",
        "SITE_DOMAIN": "localhost",
    }
    settings.configure(**example | own)
    django.setup()


def suggestions(connector, language, texts, glossary):
    from weblate.checks.flags import Flags
    from weblate.lang.models import Language, Plural
    from weblate.trans.models import Component, Project, Translation, Unit

    english, target = Language(id=1, code="en"), Language(id=2, code=language)
    project = Project(id=1, slug="shop")
    component = Component(id=1, project=project, source_language=english)
    translation = Translation(id=1, component=component, language=target, plural=Plural())
    cache.set(project.get_glossary_tsv_cache_key(english, target), glossary)
    for text in texts:
        unit = Unit(translation=translation, source=text)
        unit.all_flags = Flags("python-format, python-brace-format")
        [suggestion] = connector.search(unit, text, None)
        yield suggestion["text"]


def main(url, key, language, *texts):
    set_up_django()
    from weblate.machinery.deepl import DeepLTranslation
    from weblate.machinery.libretranslate import LibreTranslateTranslation

    deepl = DeepLTranslation({"url": f"{url}/v2/", "key": key})
    libretranslate = LibreTranslateTranslation({"url": f"{url}/", "key": key})
    for connector in (deepl, libretranslate):
        connector.validate_settings()  # as the form of settings does when it is saved
    results = {
        "deepl": [list(suggestions(deepl, language, texts, each)) for each in GLOSSARIES],
        "libretranslate": list(suggestions(libretranslate, language, texts, "")),
    }
    print(json.dumps(results))


main(*sys.argv[1:])
