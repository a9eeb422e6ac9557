"""What HTML and XML share: which elements to translate, where sentences end, and `lang`."""

from babel import Locale, UnknownLocaleError

from dragoman.common.languages import normalise_code, standard_tag
from dragoman.formats.markup.language_marks import LanguageMarks
from dragoman.formats.markup.tokeniser import Token, tokenise
from dragoman.formats.markup.tree import Display
from dragoman.text.options import TextOptions

_LANGUAGE_ATTRIBUTES = ("lang", "xml:lang")


def wants_translation(token: Token) -> bool | None:
    """What a tag says about its content, if anything."""
    if "notranslate" in token.value("class").split():
        return False
    if not token.has("translate"):
        return None
    return {"": True, "yes": True, "no": False}.get(token.value("translate").lower())


def language_of(token: Token) -> str:
    """The language that a start tag names. That of `<html>` is taken for the source's."""
    if not token.attributes or token.name == "html":
        return ""
    return next(filter(None, map(token.value, _LANGUAGE_ATTRIBUTES)), "")


def displays_from(options: TextOptions) -> dict[str, Display]:
    """The elements that the caller has named as ending a sentence, or as never doing so."""
    inline = dict.fromkeys(options.non_splitting_tags, Display.INLINE)
    return inline | dict.fromkeys(options.splitting_tags, Display.BLOCK)


def with_target_language(token: Token, marks: LanguageMarks, *, xml: bool = False) -> Token:
    """Makes a start tag that names the source language name the target, as `<html>` always must."""
    source, target = marks.languages
    is_root = token.name == "html"
    if not target or not (is_root or "lang" in token.raw.lower()):
        return token
    values = {
        name: standard_tag(target)
        for name in _LANGUAGE_ATTRIBUTES
        if (value := token.value(name))
        and (is_root or normalise_code(value) in (source, *marks.wrong))
    }
    direction = _direction(target) if is_root or (values and token.has("dir")) else None
    if direction and token.value("dir").lower() in ("ltr", "rtl"):
        values["dir"] = direction
    raw = token.raw
    for attribute in reversed(token.attributes):
        if attribute.name in values and attribute.start < attribute.end:
            quote = raw[attribute.start] if raw[attribute.start] in "\"'" else ""
            value = quote + values[attribute.name] + quote
            raw = raw[: attribute.start] + value + raw[attribute.end :]
    if is_root and direction == "rtl" and not token.has("dir"):
        raw = f'{raw[: len("<html")]} dir="rtl"{raw[len("<html") :]}'
    return token if raw == token.raw else next(tokenise(raw, xml=xml))


def _direction(language: str) -> str | None:
    try:
        return Locale.parse(standard_tag(language), sep="-").text_direction
    except (UnknownLocaleError, ValueError):
        return None
