"""The given names and surnames that Faker lists for each language.

They are read from its source: importing it loads every provider, which takes 11 MB and more.
"""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


class PersonNames(NamedTuple):
    given: frozenset[str]
    surnames: frozenset[str]


@cache
def person_names(language: str) -> PersonNames:
    """The names of each country that speaks a language, and of "da Luz" the last word."""
    faker = find_spec("faker")
    assert faker and faker.origin
    given: set[str] = set()
    surnames: set[str] = set()
    for path in Path(faker.origin).parent.glob(f"providers/person/{language}_*/__init__.py"):
        for attribute, name in _strings_of_attributes(path):
            if "first_names" in attribute:
                given.add(name.rpartition(" ")[2])
            elif "last_names" in attribute:
                surnames.add(name.rpartition(" ")[2])
    return PersonNames(frozenset(given), frozenset(surnames))


def _strings_of_attributes(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each string in the attributes of a module's classes, after its attribute's name."""
    classes = (each for each in ast.parse(path.read_bytes()).body if isinstance(each, ast.ClassDef))
    for statement in (statement for each in classes for statement in each.body):
        match statement:
            case ast.Assign([ast.Name(attribute), *_]) | ast.AnnAssign(ast.Name(attribute)):
                for node in ast.walk(statement):
                    if isinstance(node, ast.Constant) and isinstance(node.value, str):
                        yield attribute, node.value
