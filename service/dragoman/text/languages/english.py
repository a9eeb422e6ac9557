"""The English grammar that the text layer uses. Every model has English on one side."""

import re

# A vocabulary cannot tell these from acronyms such as "WHO", and a stressed "NOT" matters.
SHORT_STRESSED_WORDS = ("NOT", "ALL", "ANY", "AND", "YOU")
# sentencex takes these answers for abbreviations.
ANSWER = re.compile(r"\b(?:OK|(?<!\w )No)\.(?= [A-Z])")
# Those of the financial press, which CLDR lacks.
SCALE_ABBREVIATIONS = {"mn": 10**6, "mm": 10**6, "mln": 10**6, "bn": 10**9, "tn": 10**12}
# Signs that a number nearby is an hour, a century or a decade.
TIME_OF_DAY = re.compile(
    r"(?i)\d ?[ap]\.?m\b|o.clock|\b(?:morning|afternoon|evening|(?:to|mid)?night|noon)\b"
)
CENTURY = re.compile(r"(?i)centur[yi]|00['’]?s\b")
DECADE = re.compile(r"(?i)0['’]?s\b|decade|(?:twen|thir|for|fif|six|seven|eigh|nine)ties")
# What may follow "12 in", and not the preposition: "12 in wide", but not "12 in high school".
AFTER_A_UNIT = (
    r"(?=\Z|[.,;:)/]|\ ?[(×]|\ (?:x|by|or|and|to)\ [0-9]|\ (?:of\ |across|thick|in\ \w)"
    r"|\ (?:wide|long|tall|high|deep)(?:\Z|[.,;:)]|\ (?:x|by|or|and)\ ))"
)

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
# A modal or "you" alone is not enough: "Can notes be shared?", "We send you notes".
_ONLY_BEFORE_VERB = re.compile(
    rf"\b(?:please|i|we|he|she|they|(?:i|we|you|he|she|it|they) (?:{_AUXILIARIES})(?: not|n?['’]t)?"
    r"|cannot|^do not|^don['’]t) $",
    re.I,
)
_AFTER_VERB = re.compile(rf" (?:{_DETERMINERS}|{_PRONOUNS}|how|whether)\b", re.I)
_NUMBERED_PART = re.compile(
    r"(?:\b(?:chapter|section|subsection|paragraph|clause|article|appendix|annex|part|figure|table"
    r"|step|item|rule|exercise|example|equation|version|release|fig|sec|art)s?\.?|§) ?"
    r"(?:[\d.]++,? (?:and |or |to )?)*$",
    re.I,
)
# What software counts. Before other nouns, a `%s` is as likely to be a name: "%s settings".
_COUNTED = re.compile(
    r" (?:(?:new|unread|more|other) \w|(?:second|minute|hour|day|week|month|year|byte)s?\b"
    r"|(?:character|error|file|follower|item|line|member|message|page|people|photo|point|replie"
    r"|result|row|time|user|warning|word)(?:s|(?<=people))\b|(?:comment|like|post|view|vote)s$)",
    re.I,
)
_NUMERAL = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen|[a-z]{3,5}ty|dozen"
    "|hundred|thousand|half an?"
)
_AFTER_NUMERAL = re.compile(rf"\b(?:{_NUMERAL})[ -]([a-z]+)")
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


def is_counted(text: str, end: int) -> bool:
    """Whether the words after a placeholder show that it is a count, as in "%s new messages"."""
    return bool(_COUNTED.match(text, end))


def words_after_numerals(text: str) -> list[str]:
    """The word after each spelt-out number, such as the unit of "six feet", in lower case."""
    return _AFTER_NUMERAL.findall(text.lower())


def is_participle(word: str) -> bool:
    """Whether a word is like "Edited", which other languages do not borrow."""
    return word.endswith("ed") and word[-3:-2] != "e"


def is_used_as_verb(text: str, start: int, end: int) -> bool:
    """Whether a word stands where only a verb can: after a subject or none, before an object."""
    before = text[max(start - _LOOK_BEHIND, 0) : start]
    has_object = _AFTER_VERB.match(text, end)
    return bool((has_object and _BEFORE_VERB.search(before)) or _ONLY_BEFORE_VERB.search(before))


def is_range(before: str, link: str) -> bool:
    """Whether the words around a number make it the start of a range, as in "from 9 to 5"."""
    opens = not before or before.lower().endswith(("from ", "between ", "at ", "around ", "open "))
    return opens and link.strip() in ("to", "and", "or", "until", "till")


def is_unfinished(line: str) -> bool:
    """Whether a line ends in a word that no phrase ends in: "Report of the"."""
    return line.endswith((" the", " a", " an", " of", " and", " or", " for", " with", " your"))


def follows_name_of_part(text: str, start: int) -> bool:
    """Whether the number that starts here follows a word such as "section" or "version"."""
    return bool(_NUMBERED_PART.search(text, max(start - _LOOK_BEHIND, 0), start))
