"""Decides which branches an ICU plural has in the target language, and what each is made from."""

from collections.abc import Sequence
from typing import NamedTuple

from dragoman.common.pairs import Pair
from dragoman.common.plurals import (
    CATEGORIES,
    plural_categories,
    plural_category,
    sample_number,
    whole_numbers,
)

_ANY_COUNT = "27"


class Branch(NamedTuple):
    name: str  # a category, or an exact number such as "=0"
    source: int  # which of the source's branches is translated for it
    number: str  # the number that the model is shown, so that it picks the right form


def branches_for_target(
    names: Sequence[str], shows_count: Sequence[bool], offset: int, languages: Pair
) -> list[Branch]:
    """Keeps the source's branches in their order, and adds the target's own before `other`."""
    source, target = languages
    wanted, known = plural_categories(target), plural_categories(source)
    if not wanted or not known or "other" not in names or source == target:
        return [Branch(name, index, _count(name, offset)) for index, name in enumerate(names)]

    def branch(category: str) -> Branch:
        numbers = whole_numbers(target, category)
        for number in numbers[:2]:
            name = plural_category(source, number)
            exact = f"={number + offset}"
            index = names.index(next(each for each in (name, exact, "other") if each in names))
            # Russian's `one` is for 31 too, so it cannot be made from "a file".
            if shows_count[index] or len(numbers) <= 2 or number != 1:
                return Branch(category, index, str(number))
        return Branch(category, names.index("other"), sample_number(target, category))

    def is_unreachable(category: str) -> bool:
        numbers = whole_numbers(target, category)
        return bool(numbers) and all(f"={number + offset}" in names for number in numbers)

    # What the author left out on purpose stays out, if it means the same in both languages.
    added = [
        category
        for category in wanted
        if category not in names
        and not is_unreachable(category)
        and (
            category not in known
            or whole_numbers(source, category) != whole_numbers(target, category)
        )
    ]
    branches: list[Branch] = []
    for index, name in enumerate(names):
        if name == "other":
            branches += map(branch, added)
            added = []
        if name in wanted:
            branches.append(branch(name))
        elif name not in known:  # an exact number, or a `zero` that some tools read as one
            branches.append(Branch(name, index, _count(name, offset)))
    return branches


def _count(name: str, offset: int) -> str:
    if name in CATEGORIES[:3]:
        return str(CATEGORIES.index(name))
    digits = name.removeprefix("=")
    is_small = digits.isascii() and digits.isdigit() and len(digits) <= 3
    return str(max(int(digits) - offset, 0)) if is_small else _ANY_COUNT
