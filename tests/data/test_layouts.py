"""Tests for detecting separators, headers, triangular matrices and non-data rows."""

import io

import openpyxl
import pytest

import clusterviz as cv

DATA_ROWS = "a,1.5,20\nb,2.5,10\nc,4.25,60\nd,3.5,30\n"


def build_xlsx_bytes(rows):
    """Return the bytes of an XLSX workbook whose only sheet contains `rows`."""
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("text", "column_names", "row_count"),
    [
        # Cells that contain another candidate separator.
        ("name;v\nSmith, J, Dr;1\nLee, K, Ms;2\nOrr, B, Mr;7\n", ["name", "v"], 3),
        ("id,tags\n1,a|b|c|d\n2,e|f|g|h\n3,a|b|c|d\n", ["id", "tags"], 3),
        ("route\tv\na;b;c\t1\nd;e;f\t2\ng;h;i\t5\n", ["route", "v"], 3),
        # Columns aligned with tabs or spaces.
        ('"a" "b"\n"3" 1.5 2\n"7" 2.5 3\n"12" 3.5 1\n"15" 4 4\n', ["column 1", "a", "b"], 4),
        ("name\t\tx\ty\nAl\t\t1\t2\nBartholomew\t3\t4\nCy\t\t5\t\t6\n", ["name", "x", "y"], 3),
        ("x\ty\n" + "1.5\t2\n" * 300 + "3\t\t4\n", ["x", "y"], 301),
        ("x\ty\tz\n1\t\t2\n3\t4\t5\n6\t7\t\n", ["x", "y", "z"], 3),
        ("x y\n1,5 2\n3 4\n5 7\n8 1\n", ["x", "y"], 4),
        ("Heights, in cm\n\nx y\n1.5 2\n3 4\n5 7\n8 1\n", ["x", "y"], 4),
        ("body mass\n1.5\n2.5\n7\n", ["body mass"], 3),
        # Numeric column names.
        (
            "Spectrum,1100,1102,1104\nm1,.3,.2,.4\nm2,.5,.1,.6\nm3,.2,.3,.1\n",
            ["Spectrum", "1100", "1102", "1104"],
            3,
        ),
        (
            "line,0.1,1,10,100\nHeLa,95,80,40,5\nMCF7,99,90,70,20\nA549,90,60,30,2\n",
            ["line", "0.1", "1", "10", "100"],
            3,
        ),
        (
            "400.5,410.2,420.9\n0.1,0.3,0.2\n0.4,0.2,0.3\n0.3,0.1,0.5\n",
            ["400.5", "410.2", "420.9"],
            3,
        ),
        (
            "Nation,1990,2000\nPeru,22.1,26.5\nChad,6.0,8.3\nFiji,0.7,0.8\n",
            ["Nation", "1990", "2000"],
            3,
        ),
        (
            "s1,0.11,0.52,0.3\ns2,0.12,0.41,0.2\ns3,0.8,0.1,0.9\n",
            [f"column {n}" for n in range(1, 5)],
            3,
        ),
        ("1,2,3\n2,4,9\n0,5,6\n7,8,9\n", [f"column {n}" for n in range(1, 4)], 4),
        (f"strain,6h,24h\n{DATA_ROWS}", ["strain", "6h", "24h"], 4),
        # Multiple header rows.
        (
            "ID,Age,Rate,\n,Response,Price,Speed\nr1,30,1,2\nr2,41,2,3\nr3,25,3,1\n",
            ["ID", "Age Response", "Rate Price", "Rate Speed"],
            3,
        ),
        (
            ",S,S,A\n,pH,N,pH\nsite,,,\nu,1,2,3\nv,5,6,7\nw,2,2,9\n",
            ["site", "S pH", "S N", "A pH"],
            3,
        ),
        ("t,T,n\ns,K,1\n0.5,300,4\n1.5,310,2\n2,305,9\n", ["t", "T", "n"], 3),
        ("size,a,b\nM,,\nS,3,4\nL,5,6\nM,7,8\n", ["size", "a", "b"], 4),
        (f"id,Q1,Q2\nRespondent,How tall?,How old?\n{DATA_ROWS}", ["id", "Q1", "Q2"], 4),
        (f"site,Pb,Zn\n,mg/L,mg/L\n,ICP,AAS\n{DATA_ROWS}", ["site", "Pb", "Zn"], 4),
        (f"id,x,y\nstring,continuous,continuous\nmeta,,\n{DATA_ROWS}", ["id", "x", "y"], 4),
        (f"id,x,y\nd,c,c\n,,\n{DATA_ROWS}", ["id", "x", "y"], 4),
        (f"id,x,y\n,(cm),--\n{DATA_ROWS}", ["id", "x", "y"], 4),
        (f"id,x,y\n---,---,---\n{DATA_ROWS}", ["id", "x", "y"], 4),
        (
            ",Pre,,Post,\nid,a,b,a,b\nu,1,2,3,4\nv,5,6,7,9\n",
            ["id", "Pre a", "Pre b", "Post a", "Post b"],
            2,
        ),
        ("k,L,L,R,R\n,x,y,x,y\nu,1,2,3,4\nv,5,6,7,9\n", ["k", "L x", "L y", "R x", "R y"], 2),
        (f"Exported:,2026-01-05,\nid,x,y\n{DATA_ROWS}", ["id", "x", "y"], 4),
        # Totals rows, detected by their values, and data rows with similar labels.
        (f"id,x,y\n{DATA_ROWS}Total,11.75,120\nMean,2.94,30\n", ["id", "x", "y"], 4),
        (f"id,x,y\n{DATA_ROWS}Yhteensä,11.75,120\n", ["id", "x", "y"], 4),
        (f"id,x,y\nAll regions,11.75,120\n{DATA_ROWS}", ["id", "x", "y"], 4),
        (
            f"id,x,y\n{DATA_ROWS}Subtotal,11.75,120\ne,1,2\nf,2,5\nSubtotal,3,7\nTotal,14.75,127\n",
            ["id", "x", "y"],
            6,
        ),
        (f"id,x,y\n{DATA_ROWS}Total,8.5,300\n", ["id", "x", "y"], 5),
        (f"id,x,y\n{DATA_ROWS}Mean,3.9,12\n", ["id", "x", "y"], 5),
        ("x,y\n1,2\n3,6\n2,4\n", ["x", "y"], 3),
        ("x,y\n1,1\n1,2\n2,1\n4,4\n", ["x", "y"], 4),
        ("condition,rooms\nGood,4\nPoor,2\nAverage,3\nGood,9\nPoor,7\n", ["condition", "rooms"], 5),
        ("name,a,b\nAnna,0,1\nBen,1,0\nEva,0,0\nMax,1,1\n", ["name", "a", "b"], 4),
        (f"id,x,y\n{DATA_ROWS}Mean,2.94,30\nMax,4.25,60\n", ["id", "x", "y"], 4),
        (f"id,x,y\n{DATA_ROWS}Papua New Guinea,,\n", ["id", "x", "y"], 5),
        ("a,b,c\n1,,\n2,3,\n4,5,6\n", ["a", "b", "c"], 3),
        # Comment lines.
        (
            f"id,x,y\n# batch 1\n{DATA_ROWS}# batch 2, redone, twice\n{DATA_ROWS}",
            ["id", "x", "y"],
            8,
        ),
        (f"# x and y, in cm\n#id,x,y\n{DATA_ROWS}", ["id", "x", "y"], 4),
        # A header that starts with the Parquet magic bytes.
        ("PAR1,PAR2\n1,2\n3,5\n", ["PAR1", "PAR2"], 2),
    ],
)
def test_layout_detection_gives_expected_columns_and_row_count(
    write, text, column_names, row_count
):
    table = cv.read_table(write(text))
    assert (table.column_names, len(table)) == (column_names, row_count)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tag,a,b\n#sun,1,2\n#rain,3\n#snow,5,6\n#fog,1,1\n", "Line 3 has 2 fields"),
        ("colour,a,b\nred,1,2\n#00ff00\nblue,5,6\ngrey,1,1\n", "Line 3 has 1 field"),
        (f"id,x,y\nAl,absent,absent\n{DATA_ROWS}", "row 1 'absent'"),
        (f"id,x,y\nAl,absent,sick\n{DATA_ROWS}", "row 1 'absent'"),
        ("pb,cd\nBDL,LOQ\n1.2,3\n2.5,4\n7,1\n", "row 1 'BDL'"),
        ("score\npending\n1.5\n2.5\n3.5\n4\n", "'score' holds numbers"),
        ("x\n1,5\n2,25\n3,5\n", "could separate two fields or be part of a number"),
    ],
)
def test_ambiguous_layout_is_an_error(write, text, message):
    with pytest.raises(cv.InputError, match=message):
        cv.read_table(write(text))


def test_ambiguous_separator_is_read_after_its_recovery_action(write):
    path = write(
        "a,b,c,d,geo\t2019 \t2020 \nA,B,C,D,AT\t1.5 \t2 \n"
        "A,B,C,D,BE\t2.5 \t: \nA,B,C,D,DE\t3 \t4 \n"
    )
    with pytest.raises(cv.InputError, match="separated by tabs or by commas") as exc_info:
        cv.read_table(path)
    table = cv.read_table(path, **exc_info.value.recovery_actions[0].changes)
    assert (table.column_names, len(table)) == (["a,b,c,d,geo", "2019", "2020"], 3)


def test_one_column_with_decimal_commas_is_read_after_its_recovery_action(write):
    path = write("x\n1,5\n2,25\n3,5\n")
    with pytest.raises(cv.InputError) as exc_info:
        cv.read_table(path)
    table = cv.read_table(path, **exc_info.value.recovery_actions[0].changes)
    assert table["x"].tolist() == [1.5, 2.25, 3.5]


@pytest.mark.parametrize(
    "text",
    [
        "id,7,8,9,10\n7,0,2,9,10\n8,2,0,7,8\n9,9,7,0,1\n10,10,8,1,0\n",
        "\t30\t4\t12\t9\n30\t0\t2\t9\t10\n4\t2\t0\t7\t8\n12\t9\t7\t0\t1\n9\t10\t8\t1\t0\n",
        "site,30,4,12,9\n30,0,2,9,10\n4,2,0,7,8\n12,9,7,0,1\n9,10,8,1,0\n",
        "    4\nHuman     0 2 9 10\nChimp     2 0 7 8\nMouse     9 7 0 1\nRat       10 8 1 0\n",
        "4\nA 0\nB 2 0\nC 9 7 0\nD 10 8 1 0\n",
        "   A  B  C\nB  2\nC  9  7\nD 10  8  1\n",
        ",A,B,C,D\nA,,,,\nB,2,,,\nC,9,7,,\nD,10,8,1,\n",
        ",B,C,D\nA,2,9,10\nB,,7,8\nC,,,1\n",
        "2\n9 7\n10 8 1\n",
        ",A,B,C,D\nA,-,,,\nB,2,-,,\nC,9,7,-,\nD,10,8,1,-\n",
        "4\nSeq one\nSeq two 2\nSeq three 9 7\nSeq four 10 8\n  1\n",
        " 4\nHomo sap  0 2 9\n 10\nPan       2 0 7\n 8\n"
        "Mus       9 7 0\n 1\nRattus    10 8 1\n 0\n",
        "4\n101\n205 2\n317 9 7\n422 10 8 1\n",
    ],
)
def test_every_matrix_layout_gives_the_same_distances(write, text):
    distances = cv.dissimilarity(cv.read_table(write(text)))
    assert distances.tolist() == [[0, 2, 9, 10], [2, 0, 7, 8], [9, 7, 0, 1], [10, 8, 1, 0]]


def test_run_off_triangle_is_not_a_matrix(write):
    table = cv.read_table(write("origin,d1,d2,d3\nA,10,15,17\nB,11,16,\nC,12,,\n"))
    assert table.column_names == ["origin", "d1", "d2", "d3"]
    assert table.get_column("d3").missing_count == 2


def test_two_level_header_below_title_row_is_combined(write):
    rows = [
        ["Trial of 2026"],
        [],
        ["Plot", "North", None, "South", None],
        [None, "N", "P", "N", "P"],
        *[[f"p{n}", n + 0.5, 2.5, n * n, 4.5] for n in range(5)],
    ]
    table = cv.read_table(write(build_xlsx_bytes(rows), "t.xlsx"))
    assert table.column_names == ["Plot", "North N", "North P", "South N", "South P"]
    assert len(table) == 5


@pytest.mark.parametrize(
    ("text", "row_count"),
    [
        (f"id,x,y\n{DATA_ROWS}Total,11.75,120\n", 5),
        (f"id,x,y\n{DATA_ROWS},,\n{DATA_ROWS}", 9),
        (f"id,x,y\n,-,-\n{DATA_ROWS}", 5),
        (f"id,x,y\n{DATA_ROWS}Source: a survey of 2026,,\n", 5),
        ("1.5,2\n3,4\n5,7\n", 2),
        ("gene,0,24\na,1.5,2\nb,3,4\n", 3),
    ],
)
def test_each_layout_decision_is_reversible(write, text, row_count):
    path = write(text)
    decision = cv.read_table(path).get_decisions()[0]
    assert len(cv.read_table(path, **decision.reversal.changes)) == row_count


def test_explicit_skip_header_and_footer_row_counts_are_applied(write):
    text = f"junk,1,2\nid,x,y\nname,cm,kg\n{DATA_ROWS}last,0,0\n"
    for path in (
        write(text),
        write(build_xlsx_bytes(line.split(",") for line in text.split()), "t.xlsx"),
    ):
        table = cv.read_table(path, skip_rows=1, header_rows=2, footer_rows=1)
        assert (table.column_names, table["y"].tolist()) == (["id", "x", "y"], [20, 10, 60, 30])


@pytest.mark.parametrize(
    "cell",
    ["x" * 1_000_000, '"' + "a,b " * 50_000 + '"', '"' + "line\n" * 2_000_000 + '"'],
    ids=["plain", "quoted", "longer than a block"],
)
def test_long_cell_is_read_completely_and_truncated_for_display(write, cell):
    table = cv.read_table(write(f"note,v\n{cell},1\nshort,2\nother,4\n"))
    assert table["v"].tolist() == [1, 2, 4]
    assert len(table["note"][0]) == len(cell.strip('"').strip())
    assert len(table.get_column("note").format_cell(0)) <= 1000


@pytest.mark.parametrize(
    ("locale_name", "code_page", "word"),
    [
        ("en_GB", "cp1252", "½ µg"),
        ("de_DE", "cp1252", "Größe"),
        ("pl_PL", "cp1250", "Łódź"),
        ("ru_RU", "cp1251", "Омск"),
        ("ja_JP", "cp932", "東京"),
    ],
)
def test_default_code_page_depends_on_locale(write, monkeypatch, locale_name, code_page, word):
    path = write(("v,name\n" + "1.5,x\n" * 3000 + f"2,{word}\n").encode(code_page))
    assert cv.read_table(path, encoding=code_page)["name"][-1] == word
    monkeypatch.setenv("LC_ALL", f"{locale_name}.UTF-8")
    assert cv.read_table(path)["name"][-1] == word


@pytest.mark.parametrize(
    "text",
    [
        "gene_id,symbol,s1,s2,s3\n7157,TP53,1.5,2,3\n672,BRCA1,4,5,6\n",
        ";s1;s2;s3\n7157;1,5;2;3\n672;4;5;6\n",
    ],
)
def test_transpose_takes_names_from_the_first_column(write, text):
    table = cv.read_table(write(text), transpose=True)
    assert (table.column_names, table["7157"].tolist()) == (["sample", "7157", "672"], [1.5, 2, 3])


def test_transposed_text_row_becomes_a_label(write):
    table = cv.read_table(
        write("k,s1,s2,s3\ngroup,a,a,b\nx,1,2,7\ny,4,5,9\nz,1,1,3\n"), transpose=True
    )
    assert (list(table["group"]), cv.prepare(table).names) == (["a", "a", "b"], ("x", "y", "z"))
