"""Language codes as clients and models spell them, and the languages' English names, from CLDR."""

from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global

AUTO = "auto"  # as a source: detect the language
ENGLISH = "en"
CHINESE = "zh"
# LibreTranslate's code. A script is not dropped as a region is: the reader would get the wrong one.
TRADITIONAL_CHINESE = "zt"

# For languages written without spaces. sacreBLEU's own choice for Japanese needs MeCab.
BLEU_TOKENIZERS = {"zh": "zh", "zt": "zh", "ja": "char", "th": "char"}
# CLDR also expects traditional characters in countries where clients mean no script by the region.
_TRADITIONAL_REGIONS = frozenset({"HK", "MO", "TW"})
# Codes that CLDR lacks: LibreTranslate's, then Opus-MT's.
_OUTSIDE_CLDR = {"pb": "pt_BR", "zt": "zh_Hant", "pob": "pt_BR", "jap": "ja"}
# CLDR folds these into other languages, but models go by them, and "src" just means "source".
_KEPT_APART = frozenset({"bh", "sh", "tl", "tw", "src"})
# Where translation services and CLDR use different codes for one language.
_SERVICE_CODES = {"fil": "tl", "nb": "no"}
# CLDR takes Serbo-Croatian for Serbian in Latin letters, but a model of it reads all three.
_MEMBERS = {"hbs": ("sr", "hr", "bs")}
_SCRIPT_LENGTH = 4  # letters; a region has two


@lru_cache(maxsize=64)  # a request asks several times
def standard_tag(code: str) -> str:
    """Spell a code as a BCP 47 tag: `fra` is `fr`, `cmn_Hant` is `zh-Hant`, and `pb` is `pt-BR`."""
    language, *subtags = code.strip().lower().replace("_", "-").split("-")
    if language not in _KEPT_APART:
        alias = _OUTSIDE_CLDR.get(language) or get_global("language_aliases").get(language)
        language, *implied = (alias or language).split("_")
        # A script comes before a region, and a stated one wins over an implied one.
        stated = {len(subtag) for subtag in subtags}
        subtags += [subtag for subtag in implied if len(subtag) not in stated]
        subtags.sort(key=lambda subtag: len(subtag) != _SCRIPT_LENGTH)
    cased = (
        subtag.title() if len(subtag) == _SCRIPT_LENGTH else subtag.upper() for subtag in subtags
    )
    return "-".join([_SERVICE_CODES.get(language, language), *cased])


@lru_cache(maxsize=256)
def normalise_code(code: str) -> str:
    """Reduce a code to its language: `EN-GB`, `en_us` and `eng` are all `en`."""
    language, *subtags = standard_tag(code).split("-")
    return TRADITIONAL_CHINESE if language == CHINESE and _is_traditional(subtags) else language


def member_languages(code: str) -> tuple[str, ...]:
    """List the languages that a model's source code stands for: usually only the code itself."""
    return _MEMBERS.get(code, (code,))


def language_name(code: str) -> str:
    """Return the English name, or the code itself for a language that CLDR does not name."""
    language = normalise_code(code)
    if language == TRADITIONAL_CHINESE:
        return f"{language_name(CHINESE)} (traditional)"
    return _english_names().get(language, code)


def variety_name(code: str) -> str:
    """Like `language_name`, but keep a script or region that CLDR names: Brazilian Portuguese."""
    return _english_names().get(standard_tag(code).replace("-", "_")) or language_name(code)


@cache
def _english_names() -> dict[str, str]:
    return dict(Locale(ENGLISH).languages)


def _is_traditional(subtags: list[str]) -> bool:
    if "Hans" in subtags:
        return False
    return "Hant" in subtags or not _TRADITIONAL_REGIONS.isdisjoint(subtags)
