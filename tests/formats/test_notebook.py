"""Jupyter notebooks, written and read back with `nbformat`."""

import nbformat
import pytest
from nbformat import v4

from dragoman.errors import InputError
from dragoman.formats.notebook import read_notebook
from tests.support.catalogues import source_file, translate


def notebook(*texts):
    output = v4.new_output("stream", text="# said\n")
    cells = [v4.new_code_cell("# a note", outputs=[output]), v4.new_raw_cell("raw")]
    cells += map(v4.new_markdown_cell, texts)
    for number, cell in enumerate(cells):
        cell.id = str(number)
    return nbformat.writes(v4.new_notebook(cells=cells))


def test_only_the_markdown_changes_and_as_jupyter_would_save_it():
    text = '---\n# {0}\n\n"{0}" `code` $x$\n\n---\n![{0}](attachment:a.png)\n\n```\ncode\n```\n'
    result = translate(read_notebook, notebook(text.format("é b"), "", "c"))
    assert result == notebook(text.format("É B"), "", "C")
    nbformat.validate(nbformat.reads(result, 4))


def test_a_link_to_another_cell_s_heading_still_leads_there():
    result = translate(read_notebook, notebook("[go](#The-data)", "## The data\n## Other"))
    assert result == notebook("[GO](#The-data)", '## THE DATA<a id="The-data"></a>\n## OTHER')


def test_a_place_names_the_cell():
    units = read_notebook(source_file(notebook("a", "b\n\nc"))).units
    assert [each.place for each in units] == ["cell 3, line 1", "cell 4, line 1", "cell 4, line 3"]


@pytest.mark.parametrize("text", ['{"worksheets": []}', '{"cells": [], "metadata": {"a": }}'])
def test_what_is_no_notebook_is_refused(text):
    with pytest.raises(InputError, match=r"^line 1: "):
        read_notebook(source_file(text))
