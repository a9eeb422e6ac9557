"""The syntaxes of text that must not be translated.

Each pattern takes linear time: it is bounded, or it starts only where a run of its own characters
starts, or it stops at the next place where it could start again.
"""

import re
from collections.abc import Iterator

import regex

from dragoman.common.turns import checkpoint
from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.placeholders import (
    APPLE_VARIABLE,
    ICU_CHOICE,
    PRINTF_ARGUMENT,
    PRINTF_CONVERSION,
    braces,
)

_PROSE_IN_BRACES = r"\{[^\W\d_]++(?:,?\ [^\W\d_]++){3,}+[.!?]?\}"
# `%user` or `%#@files@`. After `%s` or `%d` a word is more likely text: "%sclick here%s".
_NAMED_PERCENT = (
    rf"(?<!\w)%(?:(?![sd]|(?:hh|ll)[diux]\b)[a-z][a-z_]{{2,}}+(?![\w%])|{APPLE_VARIABLE})"
)
_SEGMENT = r"[\w.@%+~*-]++"
_WINDOWS_FOLDER = r"[\w.$()-]++(?:\ [A-Z(\d][\w.()-]*+){0,3}\\"
_BBCODE_WITHOUT_WORDS = r"""(?i:\[(?P<verbatim>code|img|url|email|youtube|video|noparse|php|html)
    (?:(?<!url)(?<!email)[=\ ][^\[\]\n]{0,200}+)?\]
    (?:[^\[]|\[(?!/?(?P=verbatim)\b))*+\[/(?P=verbatim)\])"""
_BBCODE = r"""\[(?:/[A-Za-z_\d]{0,20}|[A-Za-z]{1,20}=[^\[\]\n]{1,500}+)\]"""

# Name, kind and pattern. At one position, the first that matches wins.
_SYNTAXES = (
    ("code", Kind.HIDDEN, r"(?<!`)(?:```[^`\n]++```|``[^\n]{1,500}?``|`[^`\n]++`)"),
    ("bbcode", Kind.HIDDEN, f"{_BBCODE_WITHOUT_WORDS} | {_BBCODE}"),
    ("keys", Kind.HIDDEN, r"""(?<![\w+])\+\+(?:(?:[\w-]++|"[^"\n]{1,40}")\+)++\+"""),
    (
        "logic",
        Kind.BARRIER,
        r"""\{%(?:[^%{\n]|%(?!\})|\{(?!%))*+%\} | \{\#(?:[^\#{\n])*+\#\}
        | \{\{~?\ ?(?:[\#/^!]|else\b|end\b|if\ |range\ )[^{}\n]*+\}\}
        | <%(?![=-])[^<\n]{0,500}?%> | <br\ ?/?> | </?(?:p|div|li|ul|ol|tr|td|h\d)>(?!\ [a-z])
        | (?<!\\)(?:\\[nrt])++(?![a-z]++\\) | (?<!\S)(?:\|++|[•·])(?=\ ) | \x1b\[[\d;]{0,20}[A-Za-z]
        | \[![A-Za-z][\w\ |-]{0,60}+\][+-]?
        | \[(?:\*|br|hr)\] | ^:::++\ ?[a-z][\w-]*+ | ^(?:!!!|\?\?\?\+?)\ [a-z]++(?=\ "|$)""",
    ),
    ("variable", Kind.HIDDEN, rf"{_NAMED_PERCENT} | \$t\([^()\n]++\) | \*\|[\w:]++\|\*"),
    (
        "positional",
        Kind.HIDDEN,
        rf"""(?<!\d)%(?![A-Za-z_]\w++%(?![a-zA-Z])|\d++\$){PRINTF_CONVERSION}
        | \{{(?:[:!][^{{}}\n]{{0,30}})?\}}""",
    ),
    (
        "placeholder",
        Kind.HIDDEN,
        rf"""%{PRINTF_ARGUMENT}{PRINTF_CONVERSION}
        | %[A-Za-z_]\w*+% | %% | (?<!\d)%L?\d{{1,2}}(?!\d)
        | [$%\#@]?(?!{_PROSE_IN_BRACES}){braces(5)}
        | \$\([^()\n]++\) | (?<![A-Z])\$[A-Za-z_]\w*+(?:\.[a-z_]\w*+)*+\$?
        | <[%?][^<\n]{{0,500}}?[%?]> | \[\[[^\[\]\n]++\]\] | \[(?=\^|\w*?[_\d])\^?\w{{1,60}}\]
        | &[\#\w]\w{{1,31}}; | (?<![A-Z])\$\d(?!\w|[.,]\d|\ [mbt]r?illion)""",
    ),
    ("tag", Kind.HIDDEN, r"</>|</?\w[\w:.-]*+(?:[\ =][^<>\n]{0,500}+)?/?(?<!\ )>"),
    (
        "url",
        Kind.HIDDEN,
        r"""(?<![a-zA-Z0-9])(?:[a-zA-Z][a-zA-Z0-9+]{1,20}://|www\.|mailto:|tel:(?=[+\d]))
        [^\s<>"“”«»\ufffc\u3000-\u303f\uff00-\uff20]++""",
    ),
    ("email", Kind.HIDDEN, r"(?<![\w.+%'-])\w[\w.+%'-]*+@[\w-]++(?:\.[\w-]++)++"),
    (
        "path",
        Kind.HIDDEN,
        rf"""(?<![\w\\])(?:[A-Za-z]:|\\|\.{{1,2}})\\(?:{_WINDOWS_FOLDER})*+[\w.$*-]*+
        | (?<![\w/.~)%*-])(?:~|\.{{1,2}})?(?:/{_SEGMENT})++/?(?:\?[\w=&%.-]++)?
        | (?<![\w.\\-])[\w.-]{{2,}}+(?:\\(?![nrt](?![a-z]++[.\\]))[\w.-]++)++""",
    ),
    ("mention", Kind.HIDDEN, r"(?<![\w@])@\w++(?:[./-]\w++)*+(?:@\w++(?:[.-]\w++)++)?"),
    ("hashtag", Kind.HIDDEN, r"(?<![\w&\#])\#(?!\d++\b)\w++(?:-\w++)*+"),
    (
        "emoticon",
        Kind.DECORATION,
        r"""(?<![\w:])(?::(?:[a-z][\w+-]{0,60}|[+-]1|100):)++(?!\w)
        | (?<!\S)(?:[:;]-?[()DPp/]|<3|\^_*+\^|¯\\_\(ツ\)_/¯)(?![^\s.,!?])
        | [\d\#*]\ufe0f?\u20e3""",
    ),
    (
        "option",
        Kind.HIDDEN,
        r"""(?<![^\s("'])(?:--[a-z][\w-]*+(?:=[^\s,;)]++)? | :[a-z_]\w++)
        | (?<=\w\ )-[a-zA-Z]{1,3}(?![\w'’]) | (?<!\w)[A-Za-z_]\w*+=[^\s,;)=]++""",
    ),
    (
        "file",
        Kind.NAME,
        rf"""(?<![\w./@-])(?:
            (?:[\w-]++/)*+[\w-]{{2,}}+(?:\.[a-z][a-z\d_]\w*+|\.[ch]\b|\.\d++(?=\.[a-z]))++
                (?:\(\)|(?::\d++)?(?:/{_SEGMENT})*+/?(?:\?[\w=&%.-]++)?)
          | [a-z][\w-]*+(?:/[\w-]++){{2,}}+/? | \.[a-zA-Z]{{2,}}+\b(?<!\.\.) )""",
    ),
    (
        "identifier",
        Kind.NAME,
        r"""(?<!\w)(?:
            \w++(?:(?:::|->)\w++)++(?:\(\))? | \w++\(\) | (?=[^\W_]*+_)(?=_*+[^\W_])\w++
          | \w++(?:[~^]\w++[~^]\w*+)++
          | (?:Ctrl|Alt|Shift|Cmd|Win)(?:\+\w++)++ | [A-Z](?:\+\+|\#)
          | (?<![\d.])v?\d++(?:\.\d++){2,}+(?:[-+:]\w++(?:\.\w++)*+)?
          | \+\d(?:[\ ().-]{0,2}\d){6,16} | \d{7,}+(?![\w.,]\d)(?!\w)
          | (?<!-)(?=[\dA-Za-z-]{0,60}?\d)(?:[\da-f]{8}(?:-[\da-f]{4,12}){4}
              | \d++(?:-\d++){2,}+(?:T[\d:.]++Z?)? | [A-Z]{2,}+(?:-[A-Z\d]++)++)(?!\w)
          | (?=[A-Za-z]++\d|\d++[A-Za-z]++\d)[A-Za-z\d]++(?:\.\d++)*+
          | [a-z]++[A-Z][A-Za-z]++ | [A-Z][a-z]++[A-Z][a-z][A-Za-z]*+ )""",
    ),
    ("operator", Kind.NAME, r"(?<!\S)(?:[=+*\#@_|]++|[-=]>|<[-=]|[!>]=|&&)(?!\S)"),
    ("blob", Kind.HIDDEN, r"(?<![A-Za-z\d])[A-Za-z\d]{64,}+"),
)
_KINDS = {name: kind for name, kind, _ in _SYNTAXES}
# Steps over a run of words at once, which is far quicker than trying each syntax at each letter.
_WORDS = r"\ ?(?:[^\W\d_][^\W\d_A-Z]{0,30}+,?\ (?=[^\W\d_]))++"
_PATTERN = re.compile(
    "|".join([_WORDS, *(f"(?P<{name}>{pattern})" for name, _, pattern in _SYNTAXES)]), re.VERBOSE
)
# Most sentences hold nothing that any of the above could match, and this is far quicker to run.
_TRIGGER = re.compile(
    r"[`{<\\|•·\x1b%$\[&:;/@#^~=_+*\d]|\.\w|[a-z][A-Z]|\(\)|[ (\"']-|-[->]|\w{64}|^[!?]"
)
_ORDERED = ("logic", "bbcode", "positional", "tag")
_VERBATIM = ("code", "logic", "variable", "positional", "placeholder", "email", "emoticon")
_OPEN_ENDED = ("url", "path", "file", "option")

# Scripts without capitals write their words onto a Latin name: "打开a.txt文件", "user_name을".
# Only a hashtag, a mention, or a part of an address that follows its slash may be in such a script.
_CASELESS_RUN = regex.compile(
    r"""(?P<kept>[\#@]\p{Lo}\w*+
        | (?<=[A-Za-z\d:])(?:[/\\=](?:(?!\p{Hiragana})[\p{Lo}\p{Lm}\p{M}])++)++)
    | \p{Lo}(?:[\p{Lo}\p{Lm}\p{M}]|[=·•](?=\p{Lo}))*+""",
    regex.VERBOSE,
)

# What is one span even if it runs over several lines.
_BLOCK = re.compile(
    rf"""(?<!`)```[^`]++``` | \{{%(?:[^%{{]|%(?!\}})|\{{(?!%))*+%\}}
    | {_BBCODE_WITHOUT_WORDS} | (?=\{{\{{|{ICU_CHOICE.pattern}){braces(5)}""",
    re.VERBOSE,
)


def find_blocks(text: str) -> list[Span]:
    if "{" not in text and "```" not in text and "[/" not in text:
        return []
    return [Span(*block.span(), Kind.HIDDEN) for block in _BLOCK.finditer(text)]


def find_syntaxes(text: str, *, hashtags: bool = True) -> Iterator[Span]:
    if not _TRIGGER.search(text):
        return
    for name, start, end in _matches(text):
        if hashtags or name != "hashtag":
            yield Span(start, end, _KINDS[name], ordered=name in _ORDERED)


def find_verbatim(text: str) -> Iterator[tuple[int, int]]:
    """The ranges within which `*`, `_` and brackets are certainly not markup."""
    for name, start, end in _matches(text):
        if name in ("url", "path"):
            yield start, start + len(text[start:end].split("[")[0].rstrip("*_~"))
        elif name in _VERBATIM:
            yield start, end


def find_verbatim_bbcode(text: str) -> Iterator[tuple[int, int]]:
    """The elements, such as `[code]` and `[img]`, that hold no words."""
    for element in re.finditer(_BBCODE_WITHOUT_WORDS, text, re.VERBOSE) if "[/" in text else ():
        yield element.span()


def _matches(text: str) -> Iterator[tuple[str, int, int]]:
    if not text.isascii():
        text = _CASELESS_RUN.sub(lambda run: run["kept"] or " " * len(run[0]), text)
    for match in _PATTERN.finditer(text):
        checkpoint()
        if not match.lastgroup:
            continue
        name, end = match.lastgroup, match.end()
        if name in _OPEN_ENDED:
            end = match.start() + _length_without_punctuation(match[0])
        yield name, match.start(), end


def _length_without_punctuation(address: str) -> int:
    """The length of an address without a final stop or unmatched bracket of its sentence."""
    unmatched = {")": address.count(")") - address.count("(")}
    unmatched["]"] = address.count("]") - address.count("[")
    length = len(address)
    while length > 1:
        last = address[length - 1]
        if unmatched.get(last, 0) > 0:
            unmatched[last] -= 1
        elif last not in ".,;:!?'’":
            break
        length -= 1
    return length
