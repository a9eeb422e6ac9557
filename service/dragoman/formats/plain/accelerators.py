"""Takes the accelerator out of a menu item, such as `Save &as`, and marks the translation."""

import re
from collections.abc import Sequence
from functools import partial

import regex

from dragoman.formats.text_document import TextUnit, write_plainly
from dragoman.text.core.content import Markup, Raw
from dragoman.text.results import TextWarning

_LONGEST_ITEM = 100  # characters
_IN_BRACKETS = re.compile(r" ?\((?P<sign>[&_~])(?P<key>[A-Za-z\d])\)(?=\W*\Z)")  # 開く(&O)
_IN_A_WORD = re.compile(
    r"""(?<![^\s("'«“„-])(?P<before>[^\W\d_]*+)(?P<sign>[&_~])(?P<key>[^\W\d_])(?P<after>[^\W\d_]*+)
    (?![\w;=]|[./]\w)""",
    re.VERBOSE,
)
_SHORTCUT = re.compile(r"(?:\t|\\t)(?:[\w+ -]*\S)\Z")  # which the menu shows on the right: "\tDel"
_SENTENCE_END = re.compile(r"\w[.!?](?!\.)")
_SHORT = 2  # letters: in a sentence, `&` joins whole words in "drag&drop", but not in "E&xit"
# A word of the text, or else a placeholder or a tag, whose letters cannot be keys.
_WORD_OR_SYNTAX = regex.compile(
    r"\{[^{}]*+\}|<[^<>]*+>|\[[^\[\]]*+\]|[%$@:\\][!-~]++|[A-Z]\w++(?: ?\+ ?\w++)++"
    r"|(?P<word>[\p{L}\p{M}]++)"
)
_TYPED_DIRECTLY = regex.compile(r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]", regex.V1)
_CLOSING_SIGNS = " .…:："


def read_menu_item(text: str) -> TextUnit | None:
    """The item without its accelerator, or None if the text is no such thing."""
    if len(text) > _LONGEST_ITEM or "\n" in text.strip() or text.count("{") != text.count("}"):
        return None
    label = _SHORTCUT.sub("", text)
    if found := _IN_BRACKETS.search(label):
        plain = label[: found.start()] + label[found.end() :]
    elif found := next(filter(_is_accelerator, _IN_A_WORD.finditer(label)), None):
        plain = label[: found.start("sign")] + label[found.end("sign") :]
    else:
        return None
    if "\\'" in text or '\\"' in text or re.search(r",\s*(?:plural|select)\s*,", text):
        return None
    write = partial(_write, sign=found["sign"], key=found["key"])
    shortcut = text[len(label) :]
    return TextUnit([plain], original=[Markup(text)], writer=lambda *args: write(*args) + shortcut)


def _is_accelerator(found: re.Match[str]) -> bool:
    """Tells one from `R&D`, `a&b`, `_emphasis_`, `user_name`, `Rename the _id field.`, `~root`."""
    text, sign, before = found.string, found["sign"], found["before"]
    rest = found["key"] + found["after"]
    is_label = not _SENTENCE_END.search(text) and text.lstrip("<_~ ")[0].isupper()
    if sign == "_":
        unpaired = len(re.findall(r"(?<![^\s(])_|_(?![^\W_])", text)) <= 1
        if not unpaired or not (is_label or (text[0] == "_" and not rest.islower())):
            return False
        is_short = len(before) <= _SHORT + 1 or len(rest) == 1
        return not before or (before.istitle() and rest.islower() and is_short)
    if text.replace("&&", "").replace(" & ", "").count(sign) != 1 or (sign == "~" and not is_label):
        return False
    if not before:
        return True
    is_one_word = rest.islower() and (before.istitle() or len(before + rest) > _SHORT + 1)
    return is_one_word and (is_label or min(len(before), len(rest)) <= _SHORT + 1)


def _write(pieces: Sequence[str | Raw], warnings: list[TextWarning], sign: str, key: str) -> str:
    """Prefers the source's key, which is known not to clash with the menu's other items."""
    text = write_plainly(pieces, warnings)
    words = [each.span() for each in _WORD_OR_SYNTAX.finditer(text) if each["word"]]
    initials = [start for start, _ in words if _TYPED_DIRECTLY.match(text, start)]
    letters = [offset for start, end in words for offset in range(start, end)]
    if len(initials) == len(words) > 0:
        same = (offset for offset in (*initials, *letters) if text[offset].lower() == key.lower())
        offset = next(same, initials[0])
        return text[:offset] + sign + text[offset:]
    end = len(text.rstrip().rstrip(_CLOSING_SIGNS))
    return f"{text[:end]}({sign}{key.upper()}){text[end:]}"
