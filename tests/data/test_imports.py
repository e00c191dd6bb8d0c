"""Tests for the files in `imports`, each an edge case of table parsing or preprocessing."""

from pathlib import Path

import pytest
from scipy.spatial.distance import pdist, squareform

import clusterviz as cv
from tests.helpers import normalize_labels

IMPORTS_DIRECTORY = Path(__file__).parent / "imports"


def read_fixture(file_name, **options):
    return cv.read_table(IMPORTS_DIRECTORY / file_name, **options)


@pytest.mark.parametrize(
    ("file_name", "row_count", "feature_names"),
    [
        ("pounds_cp1252.csv", 40, ["price", "temp (°C)"]),
        ("commas_in_tsv.tsv", 40, ["v"]),
        ("repeated_tabs.txt", 6, ["column 1", "column 2", "column 3"]),
        ("multi_select.csv", 8, ["age", "score"]),
        ("wavenumbers.csv", 6, ["4000.5", "3998.6", "3996.7", "3994.7"]),
        ("qualtrics_three_headers.csv", 8, ["Q1", "Q2", "Q3"]),
        ("orange_three_headers.tab", 6, ["height", "weight"]),
        ("merged_header.xlsx", 5, ["Spring pH", "Spring Nitrate", "Autumn pH", "Autumn Nitrate"]),
        ("dash_units_row.csv", 4, ["height", "weight"]),
        ("last_row_average.csv", 5, ["maths", "art"]),
        ("comments.arff", 4, ["a"]),
        ("likert_anchored.csv", 8, ["q1", "q2", "q3"]),
        ("booleans.csv", 6, ["age", "car", "bike", "bus"]),
        ("postcodes.csv", 6, ["spend"]),
    ],
)
def test_row_count_and_feature_names_are_inferred(file_name, row_count, feature_names):
    table = read_fixture(file_name)
    features = cv.prepare(table)
    assert len(table) == row_count
    assert len(features) == row_count
    assert list(features.names) == feature_names


def test_legacy_encoding_is_reported_with_sample_text():
    table = read_fixture("pounds_cp1252.csv")
    assert table.notes[0] == "The encoding is Western (cp1252), as in “temp (°C)”."


def test_commas_inside_tab_separated_cells_are_preserved():
    table = read_fixture("commas_in_tsv.tsv")
    assert (table.column_names, table["city"][0]) == (["city", "v"], "Town0, State, US")


def test_numbers_stored_as_text_in_workbook_are_parsed():
    assert read_fixture("text_thousands.xlsx")["income"].mean() == 38_875


def test_multiple_choice_codes_are_text():
    table = read_fixture("multi_select.csv")
    assert (table.get_column("channels").kind, table["channels"][0]) == ("text", "1,3")
    assert "channels" in table.notes[0]


@pytest.mark.parametrize("file_name", ["matrix_numeric_labels.csv", "phylip_lower.dist"])
def test_distance_matrix_file_gives_expected_merge_heights(file_name):
    result = cv.Agglomerative(linkage="single").fit(read_fixture(file_name))
    assert result.tree.linkage[:, 2].tolist() == [1, 2, 7]


def test_orange_flag_row_adds_no_missing_cell():
    table = read_fixture("orange_three_headers.tab")
    assert [column.missing_count for column in table.columns] == [0, 0, 0]


def test_hash_prefixed_row_with_too_few_fields_is_rejected():
    with pytest.raises(cv.InputError, match="Line 4 has 2 fields"):
        read_fixture("hash_rows.csv")


def test_only_the_question_mark_is_missing_in_arff():
    table = read_fixture("comments.arff")
    assert list(table["sign"]) == ["+", "-", "-", None]
    assert list(table["region"]) == ["NA", "EU", "NA", "EU"]


def test_eurostat_colon_is_missing():
    column = read_fixture("eurostat_colon.tsv").get_column("2020")
    assert (column.role, column.missing_count) == ("feature", 2)


def test_labeled_code_is_parsed_as_number():
    assert read_fixture("likert_anchored.csv")["q1"].mean() == 3


def test_detection_limit_is_an_error_with_three_recovery_actions():
    with pytest.raises(cv.InputError, match=r"'lead'.*row 1 '<0\.05'") as exc_info:
        read_fixture("detection_limit.csv")
    number_column, missing_column, text_column = (
        read_fixture("detection_limit.csv", **recovery_action.changes).get_column("lead")
        for recovery_action in exc_info.value.recovery_actions
    )
    assert (number_column.numbers[0], number_column.missing_count) == (0.05, 0)
    assert (missing_column.kind, missing_column.missing_count) == ("number", 2)
    assert text_column.kind == "text"
    table = read_fixture("detection_limit.csv", missing_values=["<0.05"])
    assert table.get_column("lead").missing_count == 2


def test_missing_value_code_is_reported_and_reversible():
    table = read_fixture("missing_code_999.csv")
    assert table.get_column("q2").missing_count == 2
    assert table.notes == ("-999 is read as missing in q2 (2 cells).",)
    restored_table = read_fixture(
        "missing_code_999.csv", **table.get_decisions()[0].reversal.changes
    )
    assert (restored_table["q2"].min(), restored_table.notes) == (-999, ())
    table = read_fixture("missing_code_999.csv", missing_values=[5])
    assert table.get_column("q1").missing_count == 3


def test_na_among_country_codes_is_a_category():
    distances = cv.dissimilarity(read_fixture("country_na.csv"), "gower")
    assert distances[1, 4] == pytest.approx(0.512, abs=5e-4)


def test_boolean_features_determine_clusters():
    labels = cv.KMeans(k=2).fit(read_fixture("booleans.csv")).labels
    assert normalize_labels(labels) == [0, 0, 0, 1, 1, 1]


def test_durations_convert_to_seconds():
    table = cv.with_kind(read_fixture("durations.csv"), "finish", "number")
    assert table["finish"][[0, 3]].tolist() == [2110, 4805]


def test_coordinates_are_clustered_by_geographic_distance():
    table = read_fixture("coordinates.csv")
    result = cv.KMeans(k=3).fit(table)
    assert normalize_labels(result.labels) == [0] * 4 + [1] * 4 + [2] * 4
    assert result.centers[result.labels[4]] == pytest.approx([50.01, 5.05], abs=1e-4)
    dbscan_labels = cv.DBSCAN(eps=8, min_points=2).fit(table).labels
    assert normalize_labels(dbscan_labels) == normalize_labels(result.labels)
    merge_heights = cv.Agglomerative(linkage="single").fit(table).tree.linkage[:, 2]
    assert merge_heights[[0, -1]] == pytest.approx([2.224, 350.1], rel=1e-3)


@pytest.mark.parametrize("metric", ["correlation", "cosine"])
def test_correlation_and_cosine_use_unscaled_features_by_default(metric):
    table = read_fixture("correlation_profiles.csv")
    expected = squareform(pdist(cv.prepare(table, scale="none").values, metric))
    assert cv.dissimilarity(table, metric) == pytest.approx(expected)
    assert cv.dissimilarity(cv.prepare(table), metric) == pytest.approx(expected)
    standardized_features = cv.prepare(table, scale="standardise")
    assert cv.dissimilarity(standardized_features, metric) != pytest.approx(expected)


@pytest.mark.parametrize("algorithm_class", [cv.KMedoids, cv.Agglomerative, cv.Divisive])
def test_jaccard_metric_clusters_presence_absence_data(algorithm_class):
    labels = algorithm_class(k=3, metric="jaccard").fit(read_fixture("presence_absence.csv")).labels
    assert normalize_labels(labels) == [0, 1, 0, 1, 2, 2]


def test_transpose_converts_sample_columns_to_rows():
    table = read_fixture("expression.tsv", transpose=True)
    assert table.column_names == ["sample", "G1", "G2", "G3", "G4", "G5"]
    assert table.get_row_name(2) == "treat1"
    assert normalize_labels(cv.KMeans(k=2).fit(table).labels) == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "algorithm", [cv.KMedoids(metric="manhattan"), cv.KMeans()], ids=["medoids", "means"]
)
def test_choose_k_is_robust_to_single_outlier(algorithm):
    assert cv.choose_k(read_fixture("outlier.csv"), algorithm).k in (3, 4)
