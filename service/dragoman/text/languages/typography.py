"""Simplifies punctuation for the model, and restores the writer's own afterwards."""

import re
import unicodedata
from collections.abc import Iterator

import regex

from dragoman.text.core.requests import UNKNOWN, Lexicon, Model
from dragoman.text.core.rewriting import Edit
from dragoman.text.core.words import LABEL_WORDS, WORD, ends_sentence
from dragoman.text.languages.scripts import translate_punctuation

LOOKALIKES = {
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‘’‚‛‹›´", "'"),
    **dict.fromkeys("‐‑‒–−～", "-"),
    "—": " - ",
    "…": "...",
}
# Persian and the scripts of India spell words with the joiners of no width. So do emoji.
JOINER_IN_A_WORD = regex.compile(r"[\u200c\u200d](?<=[\p{L}\p{M}].)(?<!\p{Variation_Selector}.)")
# NFKC splits the Thai and Lao vowel "am", and no normalisation joins it again.
_MENDED = {UNKNOWN: "", **{unicodedata.normalize("NFKC", vowel): vowel for vowel in "ำຳ"}}
_DAMAGED = re.compile("|".join(_MENDED))
_LOOKALIKE = re.compile(f"[{''.join(LOOKALIKES)}]")
_DASH = re.compile(r"(?<= )(?:--?|[–—])(?= )|—")
# After a short word, a full stop may mark an abbreviation.
_FINAL_STOP = regex.compile(r"(?:\w{5}|\0)\.$|[。।]$")
_STOP = regex.compile(r"[\p{Sentence_Terminal}…]+$")
_OPENING_QUOTE = re.compile(r'(?<![^ (])["„“]\S')
_QUOTATION_MARK = regex.compile(r"\p{Quotation_Mark}")
_ODD_POSSESSIVE = re.compile(r"""(?<=\ws)(?:"| 's)(?= \w)""")
_QUOTED = re.compile(r'["“„«]([^"“”„«»]++)["”“»]')
_RAISE_ORDINALS = ("es", "gl", "it", "pt")
_LOWERED_ORDINAL = re.compile(r"[0-9]\.?[oa]\b")
_STOP_WITHOUT_SPACE = regex.compile(r"[.!?](?<=(?:[)\]]|\p{Ll}{2}).)(?=\p{Lu}[\p{Ll} ])")
_SPACE_BEFORE_STOP = re.compile(r"(?<![^\W\d]) (?=[.,](?: |$))")


def simplify(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Replaces the characters that the tokeniser would change, so that its offsets are ours."""
    if text.isascii():
        return
    for match in _LOOKALIKE.finditer(text):
        character = match[0]
        plain = unicodedata.normalize("NFKC", character)
        if plain != character or not lexicon.spells(character):
            spaced = text[match.start() - 1 : match.start()] == " "
            yield Edit(*match.span(), LOOKALIKES[character].strip(" " if spaced else ""))
    for joiner in JOINER_IN_A_WORD.finditer(text):
        if not lexicon.spells(joiner[0]):  # SentencePiece made a space of it in training too
            after = text[joiner.end() : joiner.end() + 1]
            yield Edit(*joiner.span(), " " if after.strip() else "")
    if not unicodedata.is_normalized("NFKC", text):
        for word in WORD.finditer(text):
            if (plain := unicodedata.normalize("NFKC", word[0])) != word[0]:
                yield Edit(*word.span(), plain)


def restore_characters(output: str) -> list[Edit]:
    """Leaves out what the model could not write, and joins the vowels that its tokeniser split."""
    if not _DAMAGED.search(output):
        return []
    return [Edit(*found.span(), _MENDED[found[0]]) for found in _DAMAGED.finditer(output)]


def restore_ordinals(source: str, output: str, language: str) -> Iterator[Edit]:
    """Raises the letter of "1º" and "2ª" again, which a tokeniser has lowered."""
    if language in _RAISE_ORDINALS or "º" in source or "ª" in source:
        for found in _LOWERED_ORDINAL.finditer(output):
            if found[0] not in source:
                yield Edit(found.end() - 1, found.end(), "º" if found[0][-1] == "o" else "ª")


def restore_punctuation(source: str, shown: str, output: str, model: Model) -> Iterator[Edit]:
    """Gives the output the ellipses and dashes that the model was not shown, and its ending.

    In `output`, protected spans have been overwritten with NUL.
    """
    if "…" in source and "..." not in source:
        yield from (Edit(*dots.span(), "…") for dots in re.finditer(r"\.\.\.", output))
    if ("—" in source and "—" not in shown) or ("–" in source and "–" not in shown):
        dashes, written = _DASH.findall(source), list(_DASH.finditer(output))
        if len(dashes) == len(written):
            yield from (Edit(*at.span(), dash) for at, dash in zip(written, dashes, strict=True))
    if (" ." in output or " ," in output) and " ." not in source and " ," not in source:
        yield from (Edit(*space.span(), "") for space in _SPACE_BEFORE_STOP.finditer(output))
    if ". " in source and not _STOP_WITHOUT_SPACE.search(source):
        yield from (Edit(*at.span(), at[0] + " ") for at in _STOP_WITHOUT_SPACE.finditer(output))
    if model.target.language == "en" and ('"' in output or "s '" in output):
        yield from _possessives(source, output)
        yield from _stops_within_quotes(source, output)
    if source[-1] != output[-1]:
        yield from _restore_ending(source, output, model)


def _possessives(source: str, output: str) -> Iterator[Edit]:
    """Mends the apostrophe of an English plural, for which a model may write a quotation mark."""
    if not _QUOTATION_MARK.search(source) and output.count('"') < 2:
        yield from (Edit(*found.span(), "'") for found in _ODD_POSSESSIVE.finditer(output))


def _stops_within_quotes(source: str, output: str) -> Iterator[Edit]:
    """Keeps a stop or a comma out of a quoted label, as in: The password is "admin"."""
    own, written = _QUOTED.findall(source), list(_QUOTED.finditer(output))
    for quoted, found in zip(own, written, strict=True) if len(own) == len(written) else ():
        is_label = quoted[-1].isalnum() and quoted.count(" ") < LABEL_WORDS
        if is_label and found[1][-1] in ".," and found[1].count(".") < 2:
            yield Edit(found.end() - 2, found.end(), found[0][-1] + found[1][-1])


def _restore_ending(source: str, output: str, model: Model) -> Iterator[Edit]:
    end, languages = len(output), (model.source.language, model.target.language)
    if source[-1] == ":" and (output[-1] == "." or output[-1].isalnum()):
        yield Edit(end - (output[-1] == "."), end, translate_punctuation(":", *languages))
    elif not ends_sentence(source):
        # A heading or a fragment gains no full stop. Thai has none, so nothing marks a fragment.
        has_stops = translate_punctuation(".", "en", model.source.language)
        if has_stops and _FINAL_STOP.search(output[-40:]):
            yield Edit(end - 1, end, "")
    elif (stop := _STOP.search(source[-20:])) and output[-1].isalnum():
        yield Edit(end, end, translate_punctuation(stop[0], *languages))
    if source[-1] in '"”' and _is_left_open(source, output):
        yield Edit(end, end, "“" if "„" in output else source[-1])


def _is_left_open(source: str, output: str) -> bool:
    """Whether the output opens the source's quotation, and never closes it."""
    counts = [sum(map(text.count, '"„“”')) for text in (source, output)]
    return counts[0] > 1 and counts[1] == 1 and bool(_OPENING_QUOTE.search(output))
