"""The finished translations in an XLIFF file, of version 1 or 2."""

from collections.abc import Mapping

from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.xml_entries import SegmentText, XmlEntries

_PAIRS = ("trans-unit", "segment")  # what holds a source and its target, in each version
_APPROVED = ("reviewed", "signed-off", "final")
_UNFINISHED = ("new", "needs-", "initial")


class XliffEntries(XmlEntries):
    root = "xliff"

    def __init__(self, source: str | None, target: str | None) -> None:
        """The languages count where the file names none."""
        super().__init__()
        self._languages = self._file_languages = source, target
        self._texts: dict[str, str] = {}
        self._numbers: dict[str, int] = {}
        self._is_finished = True

    def start(self, name: str, attributes: Mapping[str, str]) -> None:
        if name == "xliff":
            self._languages = self._named(attributes, "srcLang", "trgLang")
        elif name == "file":
            self._file_languages = self._named(attributes, "source-language", "target-language")
        elif name in _PAIRS:
            self._texts, self._numbers = {}, {}
            self._is_finished = _is_finished(attributes)
        elif name in ("source", "target") and self.path[-2] in _PAIRS:
            self._is_finished &= _is_finished(attributes)
            self.segment = SegmentText(self._numbers)

    def end(self, name: str, text: str) -> None:
        if text.strip():
            self._texts[name] = text
        elif name in _PAIRS and self._is_finished and len(self._texts) == 2:
            source, target = self._file_languages
            if not (source and target):
                raise InputError(f"the file names no {'target' if source else 'source'} language")
            self.found.append(Entry(source, target, self._texts["source"], self._texts["target"]))

    def _named(self, attributes: Mapping[str, str], *names: str) -> tuple[str | None, str | None]:
        source, target = (attributes.get(name) for name in names)
        return source or self._languages[0], target or self._languages[1]


def _is_finished(attributes: Mapping[str, str]) -> bool:
    state = attributes.get("state", "")
    awaits_review = attributes.get("subState", "").endswith(":needs-review")
    is_suggestion = attributes.get("state-qualifier") == "mt-suggestion"
    return state in _APPROVED or not (
        state.startswith(_UNFINISHED) or awaits_review or is_suggestion
    )
