"""GUI tests of loading, generating and preprocessing data."""

import numpy as np
import pandas as pd
import pytest

VALID_CSV = "a,b,c\n1.5,2,7\n3,4,1\n5,9,2\n8,1,4\n"


def test_file_opened_by_dialog_is_clustered_and_exported(show, write, tmp_path):
    driver = show()
    driver.press("run")
    driver.pick_file("open", write(VALID_CSV))
    assert (driver.frame.step, driver.get_label_text("data_summary")) == (
        None,
        "4 rows, 3 features",
    )
    driver.press("run")
    driver.pick_file("export_rows", tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[0] == "a,b,c,cluster,distance_to_centre,silhouette,outlier_score,PC1,PC2,PC3"
    assert lines[1].startswith(f"1.5,2,7,{driver.frame.labels[0] + 1},")


@pytest.mark.parametrize(
    ("contents", "expected_message"),
    [
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "3 fields"),
        ("a,b\n1.5,2\n3,inf\n", "infinite"),
        ("", "empty"),
    ],
)
def test_invalid_file_is_reported_and_preserves_the_current_frame(
    show, write, contents, expected_message
):
    driver = show()
    driver.press("run")
    original_frame = driver.frame
    driver.drop(write(contents))
    assert expected_message in driver.notification_text
    assert driver.frame is original_frame


def test_recovery_action_excludes_a_column_with_infinite_values(show, write):
    driver = show()
    driver.drop(write("a,b\n1.5,2\n3,inf\n"))
    driver.click("remedy")
    assert (driver.notification_text, driver.frame.dataset.features.names) == ("", ("a",))


def test_column_and_scaling_changes_rerun_immediately(show, write):
    driver = show()
    driver.drop(write(VALID_CSV))
    driver.press("run")
    driver.toggle_column_checkbox("b")
    driver.choose("scale", "None")
    assert driver.frame.step.features.values.tolist() == [[1.5, 7], [3, 1], [5, 2], [8, 4]]
    driver.toggle_column_checkbox("a")
    driver.toggle_column_checkbox("c")
    assert driver.notification_text
    assert driver.controller.data.dataset.uses_column(
        driver.controller.data.spec.table.get_column("c")
    )


def test_generator_form_updates_generated_data_but_not_a_loaded_file(show, write):
    driver = show()
    driver.press("generate")
    driver.choose("shape", "Rings")
    driver.type("n", 123, parent_name="data_panel")
    assert (driver.frame.dataset.table.name, len(driver.frame.dataset.table)) == ("Rings", 123)
    driver.drop(write(VALID_CSV))
    driver.press("generate")
    driver.type("n", 50, parent_name="data_panel")
    assert driver.frame.dataset.table.name == "table.csv"
    driver.click("generate_now")
    assert len(driver.frame.dataset.table) == 50


def test_generator_means_are_validated(show):
    driver = show()
    driver.press("generate")
    driver.click("more", parent_name="data_panel")
    driver.type("means", "[[0, 0], [1", parent_name="data_panel")
    assert "2-dimensional array" in driver.find("complaint", "data_panel").text()
    driver.type("means", "[[0, 0, 0], [9, 9, 9]]", parent_name="data_panel")
    assert driver.frame.dataset.features.feature_count == 3


def test_pasted_cells_open_and_recent_files_are_listed(show, write):
    driver = show()
    driver.drop(path := write(VALID_CSV, "R&D.csv"))
    driver.paste("Größe\tb\r\n1,5\t2\r\n3,25\t4\r\n5\t9\r\n")
    assert driver.frame.dataset.table["Größe"].tolist() == [1.5, 3.25, 5]
    recent_menu = driver.find("recent")
    recent_menu.parent().aboutToShow.emit()
    assert [action.text().split()[0] for action in recent_menu.actions()] == ["R&&D.csv"]
    recent_menu.actions()[0].trigger()
    driver.wait()
    driver.click_message_box_button("Discard")
    assert driver.frame.dataset.table.name == path.name


def test_import_options_are_previewed_and_applied(show, write):
    driver = show()
    driver.drop(write("2020;2021\n1.500;4\n2.250;7\n9.100;5\n"))
    [*_, options_button] = [
        button for button in driver.find("banner").children() if button.objectName() == "remedy"
    ]
    options_button.click()
    driver.wait()
    assert not driver.find("import_now").isEnabled()
    driver.choose("decimal", "1.234,5")
    driver.choose("header", "First row is names")
    assert driver.find("preview").model().index(0, 0).data() == "1500"
    driver.click("import_now")
    assert driver.frame.dataset.table["2020"].tolist() == [1500, 2250, 9100]


def test_another_worksheet_can_be_selected(show, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as writer:
        for sheet_name, row_count in (("Small", 4), ("Large", 9)):
            pd.DataFrame(np.eye(row_count, 2) / 2, columns=["a", "b"]).to_excel(
                writer, sheet_name=sheet_name, index=False
            )
    driver = show()
    driver.drop(path)
    assert len(driver.frame.dataset.table) == 9
    driver.click("import_options")
    driver.choose("sheet", "Small")
    driver.click("import_now")
    assert len(driver.frame.dataset.table) == 4


def test_column_menu_sets_type_role_and_log_transform(show, write):
    driver = show()
    driver.drop(write("income,kids,code\n10,0,x\n100,2,y\n10000,1,7\n1000000,9,8\n"))
    driver.select_column_menu_item("code", "Number")
    assert "are read as missing in code (2 cells)" in driver.get_label_text("data_notes")
    driver.select_column_menu_item("code", "Identifier")
    driver.select_column_menu_item("income", "Logarithm")
    driver.choose("scale", "None")
    assert driver.frame.dataset.features.values.tolist() == [[1, 0], [2, 2], [4, 1], [6, 9]]
    driver.type("k", 1)
    driver.press("run")
    assert driver.frame.step.centers[0] == pytest.approx([10**3.25, 3])
    axis = driver.scatter.plot.axes["bottom"]
    [(spacing, ticks)] = axis.tickValues(*driver.scatter.scene.projection.bounds[0], 700)
    assert "10,000" in axis.tickStrings(ticks, 1, spacing)
