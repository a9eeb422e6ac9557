"""Restores the letters that T5 meant to write, but that its vocabulary lacks.

T5 has no Ä, Ö, œ, ï or Ș. In their place it writes an unknown token, with the rest of the
word intact, and a language's spelling nearly always leaves only one letter that can stand there.
"""

import re

from dragoman.text.core.requests import UNKNOWN, Lexicon

# For each language: a letter, and where it stands, with `_` for the gap. The first to fit wins.
_RULES = {
    "de": (
        ("Ö", r"(?<!\w)_(?:l(?!t|p|ch)|ff(?:[ne]|is)|f[ec]|k|d[eiln]|st(?:er|l|r)|se|so|rt|z|ca)"),
        ("Ä", r"(?<!\w)_(?:[gmnpqux]|lt|r|h[nr]|st(?:e|h|c)|t[hnz]|b|ff|chz?|sop|hm?\b)"),
        ("§", r"(?<!\w)_(?= ?\d)"),
        ("‚", r"(?<![^ „(])_(?=\w[^‚‘]*‘)"),
    ),
    "fr": (
        ("œ", r"(?:(?<=\w)_u|(?<=[ '’])_(?:u[fv]|il|d[èié]|s[ot]|n[oa])|(?<=f)_t|(?<=c)_l|_cum)"),
        ("Œ", r"^_(?:u[fv]|il|d[èié]|s[ot]|n[oa])"),
        ("ë", r"(?:(?<=o)_(?:l|n\b|t\b|\b)|(?<=[hrmg]a)_l(?:le)?s?\b|(?<=gu)_s?\b)"),
        ("ï", r"(?:(?<=[aeoué])_|(?<=gu)_t)"),
        ("Ç", r"(?<!\w)_à?a?\b(?<!_)"),
        ("Ê", r"(?<!\w)_t(?:re|es)"),
        ("Â", r"(?<!\w)_(?:g[eé]|mes?\b|nes?\b|pre)"),
        ("Ô", r"(?<!\w)_t(?:e[rz]?|ons)\b"),
        ("À", r"(?:^|(?<=[.!?:«\"(] )|(?<=[«\"(]))_(?= [^\W_])"),
    ),
    "ro": (
        ("Ă", r"(?<!\w)_(?:st|l)"),
        ("Ț", r"(?<!\w)_(?:[aă]r|i(?:n[eiteu]|[gp])|e[lsp]|[âu][nși])"),
        ("Ș", r"(?<!\w)_(?:i|t|c|e[fd]|a[nps]|o)"),
    ),
}
_COMPILED = {
    language: [(letter, re.compile(pattern)) for letter, pattern in rules]
    for language, rules in _RULES.items()
}


def restore_letters(output: str, lexicon: Lexicon) -> str:
    """Replaces each UNKNOWN by the letter that must stand there, where that is certain."""
    if UNKNOWN not in output:
        return output
    rules = [rule for rule in _COMPILED.get(lexicon.language, ()) if not lexicon.spells(rule[0])]
    for letter, pattern in rules:
        for match in pattern.finditer(output.replace("_", "x").replace(UNKNOWN, "_")):
            output = output[: match.start()] + letter + output[match.start() + 1 :]
    return output
