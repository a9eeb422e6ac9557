"""CSV and TSV as people save them, read back with `csv`."""

import csv
import io

import pytest

from dragoman.errors import InputError
from dragoman.formats.delimited.reading import read_csv, read_tsv
from tests.support.catalogues import AWKWARD, source_file, translate


def saved(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def products(change):
    texts = [change(each) for each in ('café, red; "big"', "two\nlines", "chair")]
    return [["sku", "title", "price"], *([n, text, "1,5"] for n, text in enumerate(texts))]


def labels(*columns):
    rows = [["", "en", "fr", "de"], ["a", "café, red", "rouge", "CAFÉ, RED"], ["b", "", "", ""]]
    return [[row[each] for each in columns] for row in rows]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("lineterminator", ["\n", "\r\n"])
def test_a_table_comes_back_in_its_own_dialect(delimiter, quoting, lineterminator):
    dialect = {"delimiter": delimiter, "quoting": quoting, "lineterminator": lineterminator}
    assert translate(read_csv, saved(products(str), **dialect)) == saved(
        products(str.upper), **dialect
    )
    assert translate(read_csv, saved(labels(0, 1, 2), **dialect)) == saved(
        labels(0, 1, 2, 3), **dialect
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_what_excel_saved_gets_the_mark_by_which_excel_knows_utf_8(encoding):
    source = "sep=;\r\nThe café’s menu;;\r\n;;\r\n1;thé;=A3\r\n"
    named = {"encoding": encoding} if encoding == "cp1252" else {}
    result = translate(read_csv, source.encode(encoding), **named)
    assert result == "\ufeffsep=;\r\nTHE CAFÉ’S MENU;;\r\n;;\r\n1;THÉ;=A3\r\n"


@pytest.mark.parametrize(
    ("read", "source", "expected"),
    [
        (read_csv, "Name,Open\nchair,true", "NAME,OPEN\nCHAIR,true"),
        (read_csv, "one\ntwo, three\nfour\nfive", 'ONE\n"TWO, THREE"\nFOUR\nFIVE'),
        (read_csv, 'A, "b, c"\n', 'A, "B, C"\n'),
        (read_tsv, '"Hi," he said\t5" nail\n', '"HI," HE SAID\t5" NAIL\n'),
        (read_csv, "List,,\nid,name,Notes\n1e5,lamp,\n", "LIST,,\nid,name,Notes\n1e5,LAMP,\n"),
        (read_csv, "Pupil,English\nann,7\n", "PUPIL,ENGLISH\nANN,7\n"),
    ],
)
def test_loose_tables(read, source, expected):
    assert translate(read, source) == expected


@pytest.mark.parametrize("source", ["1,Text\n", "key,en\n1,text\n"])
@pytest.mark.parametrize(
    ("written", "cell"),
    [(AWKWARD, f"'{AWKWARD}"), *((f"{sign}1+1", f"'{sign}1+1") for sign in ("=", "+", "-", "\t="))],
)
def test_a_translated_cell_never_becomes_a_formula(source, written, cell):
    result = translate(read_csv, source, lambda _: [written])
    assert [*csv.reader(io.StringIO(result))][-1][-1] == cell


@pytest.mark.parametrize(
    ("headings", "added"),
    [
        ("EN", "PT-BR"),
        ("en_US", "pt_BR"),
        ("English", "Brazilian Portuguese"),
        ("English(en)", "Brazilian Portuguese(pt-BR)"),
        ("title_en", "title_pt_BR"),
        ("Title (en)", "Title (pt-BR)"),
    ],
)
def test_the_new_heading_is_in_the_style_of_the_source_s(headings, added):
    result = translate(read_csv, f"Labels\n\nid,{headings}\n1,a", target="pt-BR")
    assert result == f"Labels\n\nid,{headings},{added}\n1,a,A"


def test_a_table_of_languages_stays_one_if_detection_falls_back_on_the_target():
    assert not read_csv(source_file("key,en,de\n1,a,b\n", source="de")).units


def test_only_empty_cells_of_the_target_are_filled():
    source = "key,name_en,name_de,text_en,note\n1,a,Ah,b,why\n2,c,,d\n"
    expected = "key,name_en,name_de,text_en,note,text_de\n1,a,Ah,b,why,B\n2,c,C,d,,D\n"
    assert translate(read_csv, source) == expected


def test_an_earlier_output_keeps_its_columns_and_gains_the_new_rows():
    source, previous = (
        "key,en\na,one\nb,two; 2\nc,three\n",
        "key;fr;en;de\r\nc;;3;\r\na;un;one;Eins",
    )
    result = translate(read_csv, source, previous=previous)
    assert result == 'key;fr;en;de\r\nc;;three;THREE\r\na;un;one;Eins\r\nb;;"two; 2";"TWO; 2"'


def test_rows_without_keys_are_known_by_their_text():
    source, previous = "group,en\nx,new\nx,old\n", "group,en,de\nx,old,Alt\n"
    assert translate(read_csv, source, previous=previous) == "group,en,de\nx,new,NEW\nx,old,Alt\n"


def test_a_place_names_the_cell():
    assert [u.place for u in read_csv(source_file('1,"A\nb"\nc,2')).units] == ["cell B1", "cell A2"]


def test_a_row_without_end_is_refused():
    with pytest.raises(InputError, match="100,000 cells"):
        read_csv(source_file("a b," * 100_001))


def test_a_column_of_ids_stays():
    source = "Handle,Title,Variant SKU,Door handle\nblue-shirt,Blue shirt,shirt,Brass\n"
    expected = "HANDLE,TITLE,VARIANT SKU,DOOR HANDLE\nblue-shirt,BLUE SHIRT,shirt,BRASS\n"
    assert translate(read_csv, source) == expected


def test_phrases_that_are_their_own_keys_stay_in_the_first_column():
    source = '"Add to cart","Add to cart",module,Shop\n"Search","Search"\n"Qty","Quantity"\n'
    expected = '"Add to cart","ADD TO CART",module,Shop\n"Search","SEARCH"\n"Qty","QUANTITY"\n'
    assert translate(read_csv, source) == expected
