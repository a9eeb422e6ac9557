"""Makes more source text out of little, by joining the start of one sentence to the end of another.

The teacher translates the result, so it need not be true, only like the text. A student of a small
text otherwise learns its sentences by heart, and each rare word in one context.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence


def splice(sentences: Sequence[str], times: int) -> Iterator[str]:
    """Make new sentences, up to so many for each, by joining two at a word that both have."""
    split = [sentence.split() for sentence in sentences]
    endings: defaultdict[str, list[tuple[list[str], int]]] = defaultdict(list)
    for words in split:
        for place, word in enumerate(words[1:], 1):
            endings[word].append((words, place))

    for sentence, words in zip(sentences, split, strict=True):
        chance = random.Random(sentence)  # the same text must give the same work after a restart
        joints = [place for place, word in enumerate(words[1:], 1) if len(endings[word]) > 1]
        for _ in range(times if joints else 0):
            place = chance.choice(joints)
            other, other_place = chance.choice(endings[words[place]])
            if other is not words:
                yield " ".join(words[:place] + other[other_place:])
