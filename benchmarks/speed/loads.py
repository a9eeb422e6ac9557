"""The loads that the engines are compared under, and the tagged form of a test set."""

import html
import re
from typing import NamedTuple

ITEMS_A_REQUEST = 1024
_TAGGED_EVERY = 7  # words


class Load(NamedTuple):
    title: str
    clients: int = 0  # who each send one sentence at a time; with none, the requests are large
    tagged: bool = False
    word: bool = False  # the tagged text goes to Dragoman as a Word file, and to the peer as HTML

    @property
    def items(self) -> int:
        """The sentences in one request."""
        return 1 if self.clients else ITEMS_A_REQUEST


LOADS = {
    "bulk": Load("Large requests"),
    "bulk-tagged": Load("Large requests, tagged", tagged=True),
    "clients": Load("64 clients, a sentence each", clients=64),
    "clients-tagged": Load("64 clients, tagged", clients=64, tagged=True),
    "latency": Load("One sentence at a time", clients=1),
    "word": Load("A Word file", tagged=True, word=True),
}


def with_tags(sentence: str) -> str:
    """Write a sentence as HTML, with every seventh word in `<b>`."""
    words = enumerate(html.escape(sentence, quote=False).split(" "), start=1)
    return " ".join(word if n % _TAGGED_EVERY else f"<b>{word}</b>" for n, word in words)


def without_tags(markup: str) -> str:
    return html.unescape(re.sub("</?b>", "", markup))
