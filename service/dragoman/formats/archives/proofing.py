"""How documents name a language, for spelling checks, hyphenation, fonts and direction."""

from dataclasses import dataclass
from functools import cache

from babel.core import get_global

from dragoman.common.languages import standard_tag

_DOCUMENT_CODES = {"no": "nb", "tl": "fil", "sh": "sr"}
_NAMED_WITH_SCRIPT = ("az", "bs", "sr", "uz")  # as Windows names their locales
_SCRIPT_LENGTH = 4  # letters; a region has fewer
_EAST_ASIAN = ("Hans", "Hant", "Jpan", "Kore")
_RIGHT_TO_LEFT = ("Arab", "Hebr", "Nkoo", "Syrc", "Thaa")
_SOUTH_ASIAN = "Beng Deva Gujr Guru Khmr Knda Laoo Mlym Mymr Orya Sinh Taml Telu Thai Tibt"


@dataclass(frozen=True)
class ProofingLanguage:
    language: str
    script: str = ""
    region: str = ""
    short_tag: str = ""  # no more than the user said: `de`, `pt-BR`, `zh-Hant`

    @property
    def tag(self) -> str:
        """With a region, without which Office finds no dictionary: `de-DE`."""
        script = self.script if self.language in _NAMED_WITH_SCRIPT else ""
        return "-".join(filter(None, (self.language, script, self.region)))

    @property
    def is_east_asian(self) -> bool:
        return self.script in _EAST_ASIAN

    @property
    def is_right_to_left(self) -> bool:
        return self.script in _RIGHT_TO_LEFT

    @property
    def is_complex(self) -> bool:
        """Whether office programs give its script a font and a language of their own."""
        return self.is_right_to_left or self.script in _SOUTH_ASIAN.split()


@cache
def proofing_language(code: str) -> ProofingLanguage:
    """Where the code names no script or region, they are those that CLDR finds likeliest."""
    language, *subtags = standard_tag(code).split("-")
    language = _DOCUMENT_CODES.get(language, language)
    likely = get_global("likely_subtags")
    found = likely.get("_".join([language, *subtags])) or likely.get(language, "__")
    _, script, region = str(found).split("_")
    script = next((each for each in subtags if len(each) == _SCRIPT_LENGTH), script)
    region = next((each for each in subtags if len(each) < _SCRIPT_LENGTH), region)
    return ProofingLanguage(language, script, region, "-".join([language, *subtags]))
