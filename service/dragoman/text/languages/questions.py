"""How languages mark a question."""

import re

_QUESTION_MARK = re.compile(r"[?？؟;՞]")  # Greek asks with a semicolon
_MAY_ASK_WITHOUT_A_MARK = frozenset({"ja", "th", "km", "lo", "my", "bo"})


def may_be_a_question(text: str, language: str) -> bool:
    return language in _MAY_ASK_WITHOUT_A_MARK or bool(_QUESTION_MARK.search(text))
