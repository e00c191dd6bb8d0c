"""Tests for reading delimited text files and the example datasets."""

from pathlib import Path

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.data.example_datasets import list_example_datasets

TABLES_DIRECTORY = Path(__file__).parent / "tables"
VALID_TABLE_PATHS = [
    path
    for path in sorted(TABLES_DIRECTORY.iterdir())
    if not path.name.startswith(("refuse", "README"))
]


@pytest.mark.parametrize("path", VALID_TABLE_PATHS, ids=lambda path: path.name)
def test_every_text_dialect_gives_the_same_table(path):
    table = cv.read_table(path)
    bird, species, site, *numeric_columns = table.columns[-6:]
    assert len(table) == 8
    assert bird.format_cell(0) == "B01"
    assert list(table[species.name]).count("Ashwing") == 3
    assert set(table[site.name]) == {"Île Verte", "Süderoog", "Peñón"}
    column_sums = [np.nansum(column.numbers) for column in numeric_columns]
    assert column_sums == pytest.approx([321.2, 22975, 7])
    assert [column.missing_count for column in numeric_columns] == [1, 1, 0]
    assert [column for column in table.columns if column.role == "feature"] == numeric_columns
    if path.name != "no-header.csv":
        assert table.column_names[-6:] == ["bird", "species", "site", "bill_mm", "mass_g", "temp_c"]


@pytest.mark.parametrize(
    ("file_name", "message"),
    [
        ("refuse-extra-field.csv", "(?i)line 6.*7 fields.*6"),
        ("refuse-unclosed-quote.csv", "(?i)line 5.*quote"),
        ("refuse-cut-short.csv", "(?i)line 9.*4 fields.*6"),
        ("absent.csv", "No such file"),
        (".", "directory"),
    ],
)
def test_malformed_or_unreadable_file_is_rejected_with_cause(file_name, message):
    with pytest.raises(cv.InputError, match=message):
        cv.read_table(TABLES_DIRECTORY / file_name)


@pytest.mark.parametrize("contents", [b"", b"\n\n", b"a,b\n", bytes(range(256)) * 9])
def test_file_without_data_rows_is_rejected(write, contents):
    with pytest.raises(cv.InputError, match=r"Cannot read table\.csv"):
        cv.read_table(write(contents))


def test_ambiguous_decimal_mark_requires_decimal_option(write):
    path = write("a\tb\n1,234\t5\n2,500\t6\n3,100\t9\n")
    with pytest.raises(cv.InputError, match="1,234"):
        cv.read_table(path)
    assert cv.read_table(path, decimal="comma")["a"][0] == 1.234
    assert cv.read_table(path, decimal="point")["a"][0] == 1234


def test_totals_row_is_dropped_and_reported(write):
    table = cv.read_table(write("town,a,b\nAby,1,10\nBro,2,30\nCel,4,20\nTotal,7,60\n"))
    assert len(table) == 3
    assert "Total" in " ".join(table.notes)


def test_example_datasets_have_credits_and_expected_shapes():
    shapes = {
        example.file: cv.prepare(example.load_table()).values.shape
        for example in list_example_datasets()
    }
    assert shapes == {
        "penguins.csv": (342, 4),
        "iris.csv": (150, 4),
        "wine.csv": (178, 13),
        "digits.csv": (1797, 64),
    }
    assert all(example.credit for example in list_example_datasets())


def test_uniform_unit_suffix_is_parsed_and_mixed_units_are_rejected(write):
    assert cv.read_table(write("a,b\n1.5 mm,1\n20 mm,2\n,3\n"))["a"][:2].tolist() == [1.5, 20]
    with pytest.raises(cv.InputError, match="row 1 '3 cm'"):
        cv.read_table(write("a,b\n3 cm,1\n20 mm,2\n4 mm,3\n"))


@pytest.mark.parametrize("note", ["plain", '"two\nlines, quoted"', '5" nail', "Süd"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_multi_block_file_is_read_completely(write, note, line_ending):
    row_count = 700_000
    text = "v,note\n" + "".join(f"{i}.5,{note}\n" for i in range(row_count))
    table = cv.read_table(write(text.replace("\n", line_ending)))
    assert np.array_equal(table["v"], np.arange(row_count) + 0.5)
    assert table.get_column("note").categories.legend_names == [note.strip('"')]


DATA_ROWS = "".join(f"r{i},{i}.5,{i % 7}\n" for i in range(30))


@pytest.mark.parametrize(
    "first_rows", ["Al,NA,NA\nZed,NA,NA\n", "Al,,\nBo,,\n", "#1 Fans,1.5,2\nBo,2,3\n"]
)
def test_header_is_detected_above_atypical_first_rows(write, first_rows):
    table = cv.read_table(write(f"name,a,b\n{first_rows}{DATA_ROWS}"))
    assert (table.column_names, len(table)) == (["name", "a", "b"], 32)


@pytest.mark.parametrize("header", ["gene,0,24", "sample,400.5,410.2", '"","2.5%","97.5%"'])
def test_header_with_numeric_column_names_is_detected(write, header):
    assert len(cv.read_table(write(f"{header}\n{DATA_ROWS}"))) == 30


@pytest.mark.parametrize("last_row", ["Total,-,85", "Total (all),450,85", "All,450,85", ",450,85"])
def test_totals_row_variants_are_dropped(write, last_row):
    assert len(cv.read_table(write(f"name,a,b\n{DATA_ROWS}{last_row}\n"))) == 30
    assert len(cv.read_table(write(f"name,a,b\n{DATA_ROWS}All Saints,4,8\n"))) == 31


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"name,a,b\nAl,<0.5,2\n{DATA_ROWS}", "'<0.5'"),
        (f"name,a,b\n{DATA_ROWS}#3 seed,2\n{DATA_ROWS}", "Line 32"),
        ("a,b\n50%,1\n0.25,2\n75%,3\n", "'0.25'"),
        ("a,b\n$50,1\n¥5000,2\n$75,3\n", "'¥5000'"),
        ("a\tb\n1.250\t1\n12.500\t2\n980\t3\n", "could be"),
        ('{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "JSON"),
    ],
)
def test_ambiguous_or_unsupported_text_is_rejected(write, text, message):
    with pytest.raises(cv.InputError, match=message):
        cv.read_table(write(text))


def test_explicit_encoding_is_applied_and_reported(write):
    path = write("item,price\nTea,£1.50\nBun,£2.25\n".encode("cp1252"))
    table = cv.read_table(path, encoding="cp1252")
    assert table["price"].tolist() == [1.5, 2.25]
    assert table.format_description == "Comma-separated text in cp1252"


def test_accents_are_decoded_from_cp1252_and_mac_roman(write):
    towns = ["Orléans", "Nîmes", "Créteil", "Besançon", "Évry", "Mâcon"]
    text = "town;x\r\n" + "".join(f"{town};{x}\r\n" for x, town in enumerate(towns))
    assert list(cv.read_table(write(text.encode("cp1252")))["town"]) == towns
    mac_roman_path = write(text.encode("mac-roman"))
    assert list(cv.read_table(mac_roman_path, encoding="mac-roman")["town"]) == towns
    with pytest.raises(cv.InputError, match=r"Line 5 is not valid cp1252.*encoding"):
        cv.read_table(mac_roman_path)
