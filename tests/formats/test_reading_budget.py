"""Files past the limits are refused, and those that people bring are not."""

import io
import tracemalloc

import pytest

from benchmarks.file_shapes import DEAR, USUAL, docx, xlsx
from dragoman.errors import InputError
from dragoman.formats import reading_budget
from dragoman.formats.catalogues import po
from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import FileLimits, SourceFile

SCALE = 100  # most tests divide the budget by this, to be quick
TOO_MANY = r"over the limit of [\d,]+ elements"


def read(name, data, characters=reading_budget.DEFAULT_MAX_CHARACTERS // SCALE):
    limits = FileLimits(characters=characters)
    return read_file(
        SourceFile(stream=io.BytesIO(data), name=name, source="en", target="pl", limits=limits)
    )


@pytest.fixture
def small_budget(monkeypatch):
    smaller = reading_budget.DEFAULT_MAX_CHARACTERS // SCALE
    monkeypatch.setattr(reading_budget, "DEFAULT_MAX_CHARACTERS", smaller)


@pytest.mark.parametrize("name", USUAL)
def test_what_people_bring_is_read(small_budget, name):
    shape, count = USUAL[name]
    assert read(name, shape(count // SCALE)).characters or name == "numbers.xlsx"


@pytest.mark.parametrize("name", DEAR)
def test_every_kind_of_excess_is_refused(small_budget, name):
    read(name, DEAR[name](1))
    with pytest.raises(InputError, match=TOO_MANY):
        read(name, DEAR[name](150_000 if name in ("rows.xlsx", "formulas.xlsx") else 20_000))


@pytest.mark.parametrize(
    ("name", "count"), [("empty.docx", 16_000_000), ("lines.txt", 3_000_000), ("prose.txt", 10**5)]
)
def test_a_refusal_takes_little_more_memory_than_the_text(name, count):
    data = DEAR[name](count)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=TOO_MANY):
            read(name, data, reading_budget.DEFAULT_MAX_CHARACTERS)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000 + 4 * len(data)
    finally:
        tracemalloc.stop()


def test_a_po_file_just_past_the_limit_is_refused_before_it_is_parsed(small_budget, monkeypatch):
    assert read("a.po", DEAR["messages.po"](1250)).characters
    monkeypatch.delattr(po, "read_entries")
    with pytest.raises(InputError, match=TOO_MANY):
        read("a.po", DEAR["messages.po"](1300))


def test_more_characters_allow_more_elements_and_fewer_allow_as_many(small_budget):
    assert not read("a.docx", docx("<w:p/>")(10_000), characters=10**6).characters
    assert not read("a.docx", docx("<w:p/>")(1000), characters=1).characters


def test_a_sheet_pays_in_full_for_a_row_that_must_be_held(small_budget):
    with pytest.raises(InputError, match=TOO_MANY):
        read("a.xlsx", xlsx(f"<row>{'<c/>' * 20_000}</row>")(1))
    assert not read("a.xlsx", xlsx(f"<row>{'<c/>' * 20}</row>")(1000)).characters
