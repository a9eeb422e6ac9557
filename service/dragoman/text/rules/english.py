"""The English grammar that the text layer uses. Every model has English on one side."""

import re

# A vocabulary cannot tell these from acronyms such as "WHO", and a stressed "NOT" matters.
SHORT_STRESSED_WORDS = ("NOT", "ALL", "ANY", "AND", "YOU")
# sentencex takes these answers for abbreviations.
ANSWER = re.compile(r"\b(?:OK|(?<!\w )No)\.(?= [A-Z])")

_DETERMINERS = "the|an?|this|that|these|those|my|your|his|her|its|our|their|all|any|each|every"
_PRONOUNS = "it|them|me|us|him|you"
_AUXILIARIES = "can|cannot|could|may|might|must|shall|should|will|would|do|does|did"
_ENDS_NOUN_PHRASE = re.compile(
    rf"{_DETERMINERS}|{_PRONOUNS}|{_AUXILIARIES}|is|was|has|are|were|have|and|or|but|of|in|on|at|to"
    "|by|for|from|with|per|out|after|before|ago|until|since|over|under|as|than|if|when|left|later"
)
_PLURAL = re.compile(r"\w+(?<![siu'’])s|\w*(?:people|children|men|feet|teeth|mice)|more|percent")
_COUNTED_WORDS = re.compile(r"(?: [A-Za-z][a-z]++\b(?![-(])){1,4}")
_BEFORE_VERB = re.compile(
    rf"(?:^|[,:;] |\b(?:please|to|i|we|you|they|not|also|and|then|{_AUXILIARIES})\b |n['’]t )$",
    re.I,
)
_AFTER_VERB = re.compile(rf" (?:{_DETERMINERS}|{_PRONOUNS}|how|whether)\b", re.I)
_NUMBERED_PART = re.compile(
    r"(?:\b(?:chapter|section|subsection|paragraph|clause|article|appendix|annex|part|figure|table"
    r"|step|item|rule|exercise|example|equation|version|release|fig|sec|art)s?\.?|§) ?"
    r"(?:[\d.]++,? (?:and |or |to )?)*$",
    re.I,
)
_LOOK_BEHIND = 40  # characters, which keeps the searches for an ending short


def counts_one_thing(text: str, end: int) -> bool:
    """Whether the count that ends here stands before a singular noun, as in "%d new file"."""
    following = _COUNTED_WORDS.match(text, end)
    phrase = []
    for word in following[0].lower().split() if following else ():
        # A participle after the noun, or in its place, says nothing: "%d selected".
        if _ENDS_NOUN_PHRASE.fullmatch(word):
            break
        if _PLURAL.fullmatch(word):
            return False
        if not word.endswith(("ed", "ing", "able", "line")) or word == "line":
            phrase.append(word)
    return any(re.search("[aeiouy]", word) for word in phrase)  # "km" has no plural


def is_used_as_verb(text: str, start: int, end: int) -> bool:
    """Whether a word stands where only a verb can: after a subject or none, before an object."""
    before = text[max(start - _LOOK_BEHIND, 0) : start]
    return bool(_AFTER_VERB.match(text, end) and _BEFORE_VERB.search(before))


def follows_name_of_part(text: str, start: int) -> bool:
    """Whether the number that starts here follows a word such as "section" or "version"."""
    return bool(_NUMBERED_PART.search(text, max(start - _LOOK_BEHIND, 0), start))
