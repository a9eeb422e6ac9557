"""Finds everything in a text that must come back exactly: syntaxes, odd characters and terms."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import merge

from dragoman.text.core.content import OBJECT_CHARACTER, Role
from dragoman.text.core.marked import Kind, Marked, Span, overwrite
from dragoman.text.core.requests import UNKNOWN, Model
from dragoman.text.core.words import LETTER, ends_sentence, units
from dragoman.text.glossary import Glossary, is_infinitive
from dragoman.text.kinds.figures import find_figures, find_within
from dragoman.text.kinds.row import Scope
from dragoman.text.languages import cldr, english
from dragoman.text.languages.casing import is_in_capitals
from dragoman.text.languages.missing_capitals import spelling_to_show
from dragoman.text.languages.scripts import (
    is_foreign_letter,
    is_in_own_script,
    translate_punctuation,
    usual_script,
)
from dragoman.text.languages.typography import JOINER_IN_A_WORD, LOOKALIKES
from dragoman.text.prepare.patterns import find_syntaxes

_LONGEST_NAME_SHOWN = 24  # characters; the model rarely copies more without a slip
_TIME_OR_MEASURE = re.compile(
    r"\d\d?h\d\d(?:min)?|\d*[kcm]?m[23]|[a-z][A-Z][a-z]"
)  # 20h30, km2, eKr
_BRAND = re.compile(r"[ie][A-Z][a-z]+")  # iPod and eBook, which take endings as other nouns do
_SURNAME = re.compile(r"[A-Z][a-z]{1,2}[A-Z][a-z]+")  # McCoy and DeVito, but not StringBuilder
_SIGNS_OF_PROSE = frozenset("°&[]")  # a stand-in would spoil "30°C", "R&D" and "he [Ada]"
_NO_BREAK_SPACES = (("\u00a0",), ("\u202f",))
_MILLIONS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3}){2}(?:\.000)?")  # or a version, in English
_BEFORE_A_WORD = " \"'“‘„«(¿¡-–—"
_WHOLE_NUMBER = re.compile(r"[0-9]++(?:[.,][0-9]++)*+(?!\w)")


def protect(
    marked: Marked, model: Model, glossary: Glossary, *, hashtags: bool, is_plain: bool = False
) -> Marked:
    """The text with its spans. What `is_plain_prose` has no syntax to look for."""
    text = marked.text
    found = () if is_plain else find_syntaxes(text, hashtags=hashtags)
    spans = [_hide_if_hard(span, text, model) for span in found if not _is_prose(span, text, model)]
    if figures := find_figures(text, model):
        spans = _add_over(spans, figures)
    if odd := _odd_characters(text, model):
        spans = [*merge(spans, _find_unspellable(marked, spans, odd, model), key=_start)]
    if glossary:
        spans = _add_over(spans, _find_terms(text, glossary, model))
    if not spans:
        return marked
    marked = Marked(text, marked.marks, _merge_neighbours(spans, text))
    return _with_spaces_in_figures(marked) if figures and marked.marks else marked


def _with_spaces_in_figures(marked: Marked) -> Marked:
    """Make the no-break space of "EUR 5" a part of the figure's new form, which may have none."""
    spaces = {at for at, mark in marked.marks if mark.parts in _NO_BREAK_SPACES}
    spans, absorbed = list(marked.spans), set()
    for index, span in enumerate(spans):
        inner = spaces.intersection(range(span.start, span.end))
        if inner and span.kind is Kind.FIGURE and span.replacement:
            spans[index] = replace(span, replacement=span.replacement.replace(" ", "\u00a0"))
            absorbed |= inner
    marks = [each for each in marked.marks if not (each.mark.width and each.offset in absorbed)]
    return Marked(marked.text, marks, spans)


def with_quantities(piece: Marked, model: Model) -> Marked:
    """Give a piece without words, such as a table's cell, a span for each number to localise."""
    return _with_kinds(Scope.CELL, piece, piece.outside_spans(), model)


def with_short_kinds(piece: Marked, model: Model) -> Marked:
    """Give a short string a span for each name or code that a model would take for words."""
    return _with_kinds(Scope.SHORT, piece, piece.outside_spans("\0"), model)


def _with_kinds(scope: Scope, piece: Marked, prose: str, model: Model) -> Marked:
    figures = [_hide_if_hard(span, prose, model) for span in find_within(scope, prose, model)]
    return Marked(piece.text, piece.marks, _add_over(piece.spans, figures)) if figures else piece


def _start(span: Span) -> int:
    return span.start


def _is_prose(span: Span, text: str, model: Model) -> bool:
    """Whether what looks like an identifier is something that a translator would rewrite."""
    if span.kind is not Kind.NAME:
        return False
    name, source = text[span.start : span.end], model.source.language
    if name == "|":  # typed for the full stop of Indian scripts
        return translate_punctuation(".", "en", source) == "।"
    if _TIME_OR_MEASURE.fullmatch(name) or _BRAND.fullmatch(name):
        return True
    if _MILLIONS.fullmatch(name) and cldr.separators(source)[0] == ".":
        return True
    is_spelt_anew = usual_script(model.target.language) not in ("Latn", None)
    return is_spelt_anew and bool(_SURNAME.fullmatch(name))


def _hide_if_hard(span: Span, text: str, model: Model) -> Span:
    if span.kind is not Kind.NAME:
        return span
    name = text[span.start : span.end]
    if len(name) > _LONGEST_NAME_SHOWN or not model.source.spells(name):
        return replace(span, kind=Kind.HIDDEN)
    return span


def _odd_characters(text: str, model: Model) -> set[str]:
    """The characters that the model cannot be trusted with. It remembers those that it can."""
    if model.ordinary_characters.issuperset(text):
        return set()
    unseen = set(text) - model.ordinary_characters
    odd = {character for character in unseen if not _is_ordinary(character, model)}
    model.ordinary_characters.update(unseen - odd)
    return odd


def _is_ordinary(character: str, model: Model) -> bool:
    category = unicodedata.category(character)
    if character == " " or character in LOOKALIKES:
        return True
    if character in (UNKNOWN, OBJECT_CHARACTER) or (category == "So" and character != "°"):
        return False
    if category[0] == "L" and is_foreign_letter(character, model.source.language):
        return False
    if category[0] in "LMP" or category == "Nd":  # these may be translated into another script
        return model.source.spells(character)
    unchanged = unicodedata.normalize("NFKC", character) == character and category[0] != "C"
    return unchanged and model.source.spells(character) and model.target.spells(character)


def _find_unspellable(
    marked: Marked, taken: Sequence[Span], odd: set[str], model: Model
) -> Iterator[Span]:
    text = overwrite(marked.text, ((span.start, span.end) for span in taken), " ")
    if usual_script(model.source.language) != "Latn":
        text = JOINER_IN_A_WORD.sub(" ", text)
    objects = {offset for offset, mark in marked.marks if mark.role is Role.OBJECT}
    done, is_shouting = 0, is_in_capitals(text)
    for start, end in units(text):
        unit = text[start:end]
        if start < done or odd.isdisjoint(unit):
            continue
        if model.source.has_byte_fallback and _is_read_as_bytes(text, start, end, model):
            continue
        # Text in capitals is shown in ordinary case.
        is_shouted = unit.isupper() and is_shouting and model.source.spells(unit.capitalize())
        if is_shouted or spelling_to_show(unit, model.source):
            continue
        category = unicodedata.category(unit[0])
        if len(unit) > 1 or category[0] == "L":
            # A decomposed é is ordinary, though its accent alone is not.
            if _odd_characters(unicodedata.normalize("NFC", unit), model):
                yield Span(start, end, Kind.FOREIGN if category[0] == "L" else _kind_of_sign(unit))
        elif start in objects:
            yield Span(start, end, Kind.HIDDEN)
        else:
            kind = _kind_of_sign(unit)
            # A sign takes its number with it: ±3, ¥100, § 2.100.
            after = end + (unit == "§" and text.startswith(" ", end))
            number = _WHOLE_NUMBER.match(text, after) if kind is Kind.HIDDEN else None
            done = number.end() if number else end
            yield Span(start, done, kind)


def _is_read_as_bytes(text: str, start: int, end: int, model: Model) -> bool:
    """Whether a word with odd characters is the language's own, and so has to be translated.

    Current vocabularies leave rare letters to bytes: the ü of "pingüino", or the ideograph for a
    duck. A foreign name is safer hidden, unless the target spells it anew.
    """
    word, source = unicodedata.normalize("NFC", text[start:end]), model.source
    target = model.target.language
    if word in _SIGNS_OF_PROSE:
        return True
    if not all(is_in_own_script(odd, source.language) for odd in _odd_characters(word, model)):
        return False
    before = text[max(start - 8, 0) : start].rstrip(_BEFORE_A_WORD)
    is_name = word.istitle() and bool(before) and not ends_sentence(before)
    is_copied = usual_script(target) == "Latn" and not is_foreign_letter(word[0], target)
    return not (is_name and is_copied) or source.spells(word.lower())


def _kind_of_sign(unit: str) -> Kind:
    category = unicodedata.category(unit[0])
    is_word = (
        category in ("Sm", "Sc") or category[0] == "N" or unit in "§\\_"
    ) and unit not in "→←"
    return Kind.HIDDEN if is_word else Kind.DECORATION


def _find_terms(text: str, glossary: Glossary, model: Model) -> Iterator[Span]:
    """The glossary's terms, but not where a noun such as "note" is used as a verb."""
    is_english = model.source.language == "en"
    for span, listed in glossary.find(text, model.source.language):
        as_verb = (
            is_english and listed.islower() and english.is_used_as_verb(text, span.start, span.end)
        )
        if not as_verb or is_infinitive(span.replacement or "", model.target.language):
            yield span


def _add_over(spans: Sequence[Span], terms: Iterable[Span]) -> list[Span]:
    """Adds terms or figures. Each replaces the spans within it, and gives way to a larger one."""
    result: list[Span] = []
    index = 0
    for term in terms:
        while index < len(spans) and spans[index].end <= term.start:
            result.append(spans[index])
            index += 1
        after = index
        while after < len(spans) and spans[after].start < term.end:
            after += 1
        if all(term.start <= span.start and span.end <= term.end for span in spans[index:after]):
            result.append(term)
            index = after
    return [*result, *spans[index:]]


def _merge_neighbours(spans: Iterable[Span], text: str) -> list[Span]:
    """Joins spans that belong together, such as `%d/%d`: one stand-in is safer than several."""
    merged: list[Span] = []
    for span in spans:
        kind = _merged_kind(merged[-1], span, text) if merged else None
        if kind:
            last = merged.pop()
            span = Span(last.start, span.end, kind, ordered=last.ordered or span.ordered)
        merged.append(span)
    return merged


def _merged_kind(left: Span, right: Span, text: str) -> Kind | None:
    kinds = {left.kind, right.kind}
    between = text[left.end : right.start]
    if kinds & {Kind.TERM, Kind.BARRIER, Kind.FIGURE} or len(between) > 2 or LETTER.search(between):
        return None
    if between in ("", " ") and kinds == {Kind.DECORATION}:
        return Kind.DECORATION
    follows_tags = left.kind is Kind.DECORATION or text[left.start] == "#"
    if between == " " and follows_tags and text[right.start] == "#":
        return Kind.DECORATION
    if between in (" ", "-") and kinds == {Kind.FOREIGN}:
        return Kind.FOREIGN
    return None if " " in between or (between and Kind.DECORATION in kinds) else Kind.HIDDEN
