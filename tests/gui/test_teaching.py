"""GUI tests of lessons, presentation mode and prediction questions."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

import clusterviz as cv
from clusterviz.gui.common.formula import Formula
from clusterviz.teaching.lesson_files import list_built_in_lessons
from clusterviz.teaching.lessons import resolve_step_index

PAGE_DOWN = Qt.Key.Key_PageDown
PAGE_UP = Qt.Key.Key_PageUp
FIVE_POINTS = np.array([[0, 0], [1, 0], [-2, -3], [0, -2], [1, 1]], float)
SIX_POINTS = np.array([[2, 1], [1, 1], [1, 0], [6, 4], [7, 4], [7, 5]], float)


def get_caption(driver):
    return driver.get_label_text("caption").replace("\u00a0", " ")


@pytest.mark.parametrize("title", list_built_in_lessons().values())
def test_page_down_plays_every_built_in_lesson_to_its_end(show, title):
    driver = show()
    menu_actions = driver.window.findChild(QMenu, "lessons").actions()
    driver.press(next(action for action in menu_actions if action.text() == title).objectName())
    driver.press_key(Qt.Key.Key_F5)
    lesson_controller = driver.controller.lessons
    for page_index, page in enumerate(lesson_controller.lesson.pages):
        assert (lesson_controller.page_index, get_caption(driver), driver.notification_text) == (
            page_index,
            page.text,
            "",
        )
        assert not page.view_settings.view or driver.find(page.view_settings.view).isVisible()
        assert not page.formula or driver.find("caption_dock").findChild(Formula).svg
        assert driver.scatter.isVisible() == (page.lab is None)
        if page.lab is None:
            assert driver.scatter.scene.frame is driver.frame
            assert driver.scatter.last_request.color_column == page.view_settings.color_column
            assert (driver.frame.run is None) == (page.step is None)
        for step_index in lesson_controller.step_range[:-1]:
            assert driver.frame.step_index == step_index
            driver.press_key(PAGE_DOWN)
        if page.step is not None:
            assert driver.frame.step_index == resolve_step_index(
                driver.frame.run, page.until or page.step
            )
        driver.press_key(PAGE_DOWN)
    assert not driver.find("lesson_next").isEnabled()


def test_page_up_reverses_page_down(show):
    driver = show()
    driver.press("lesson_splitting")
    visited_positions = []
    for key in [PAGE_DOWN] * 6 + [PAGE_UP] * 6:
        visited_positions.append((driver.controller.lessons.page_index, driver.frame.step_index))
        driver.press_key(key)
    assert visited_positions[1:6] == visited_positions[:6:-1]
    assert visited_positions[4:6] == [(0, 4), (1, 0)]


def test_lesson_prompts_about_unsaved_changes_and_closes_when_data_is_replaced(show):
    driver = show()
    driver.paste("a\tb\n1\t2\n3\t5\n4\t4")
    driver.press("lesson_kmeans")
    driver.click_message_box_button("Cancel")
    assert (len(driver.frame.dataset.table), driver.controller.lessons.lesson) == (3, None)
    driver.press("lesson_kmeans")
    driver.click_message_box_button("Discard")
    assert len(driver.frame.dataset.table) == 6
    driver.press("sample_iris")
    assert not driver.find("caption_dock").isVisible()


@pytest.mark.parametrize(("lesson_name", "tool"), [("kmeans", "predict"), ("chaining", "paint")])
def test_lesson_tools_are_disabled_when_the_lesson_closes(show, write, lesson_name, tool):
    driver = show()
    driver.press(f"lesson_{lesson_name}")
    for _ in range(60):
        if not driver.find_action(tool).isChecked():
            driver.press_key(PAGE_DOWN)
    assert driver.find_action(tool).isChecked()
    driver.drop(write("a,b\n1,2\n3,5\n4,4\n9,1\n"))
    assert len(driver.frame.dataset.table) == 4
    assert not any(driver.find_action(name).isChecked() for name in (tool, "spokes"))


def test_page_change_prompts_about_painted_data_and_never_overwrites_it(show, tmp_path):
    driver = show()
    driver.press("lesson_chaining")
    driver.press("paint")
    driver.click_at(driver.scatter.plot, (0, 0))
    driver.press_key(PAGE_DOWN)
    driver.click_message_box_button("Save")
    driver.pick_file(None, tmp_path / "painted.clusterviz")
    assert (len(driver.frame.labels), driver.controller.document.path) == (38, None)
    assert len(cv.read_table(tmp_path / "painted.clusterviz")) == 29
    assert not driver.find_action("undo").isEnabled()


def test_page_down_grades_a_guess_or_steps_after_a_drag_before_changing_page(show):
    driver = show()
    driver.press("lesson_linkage")
    lesson_controller = driver.controller.lessons
    plot = driver.scatter.plot
    for row_index in (0, 2):
        driver.click_at(plot, plot.projection.points[row_index])
    driver.press_key(PAGE_DOWN)
    assert (lesson_controller.page_index, driver.get_label_text("question")[:3]) == (0, "No:")
    driver.press("lesson_start")
    driver.drag(plot, plot.center_layer.positions[1], plot.projection.project(np.array([7.0, 7])))
    step_index = driver.frame.step_index
    driver.press_key(PAGE_DOWN)
    assert (lesson_controller.page_index, driver.frame.step_index) == (0, step_index + 1)
    assert get_caption(driver) == driver.frame.explanation_summary


def test_authored_lesson_opens_without_its_input_file(show, write, tmp_path):
    input_path = write("x,y\n" + "\n".join(f"{x},{y}" for x, y in SIX_POINTS))
    driver = show()
    notes = "<b>Look</b> at <img src='a'>"
    driver.drop(input_path)
    driver.press("run")
    driver.seek(1)
    expected_frame = driver.frame
    driver.press("write_lesson")
    QTest.keyClicks(driver.find("notes"), notes)
    driver.press("last")
    driver.open_tab("quality")
    driver.click("add_page")
    driver.press("lab_cube")
    driver.type("d", 77, "cube_lab")
    driver.click("add_page")
    QTest.keyClicks(driver.find("latex"), "x^2")
    driver.click("save_lesson")
    driver.pick_file(None, tmp_path / "mine.cvlesson")
    input_path.unlink()

    student_driver = show()
    student_driver.drop(tmp_path / "mine.cvlesson")
    assert (get_caption(student_driver), student_driver.frame.step_index) == (notes, 1)
    assert student_driver.find("caption").textFormat() == Qt.TextFormat.PlainText
    assert np.array_equal(student_driver.frame.labels, expected_frame.labels)
    student_driver.click("lesson_next")
    assert student_driver.frame.step.stop_reason
    assert student_driver.find("quality").isVisible()
    student_driver.click("lesson_next")
    assert student_driver.find("d", "cube_lab").value() == 77
    assert student_driver.controller.lessons.page.formula == "x^2"


def test_lesson_draft_is_restored_in_the_next_window(show):
    driver = show()
    driver.press("write_lesson")
    QTest.keyClicks(driver.find("notes"), "Half a thought")
    driver.window.close()
    next_driver = show()
    next_driver.press("write_lesson")
    assert next_driver.find("notes").toPlainText() == "Half a thought"
    next_driver.click("new_lesson")
    next_driver.click_message_box_button("Discard")
    assert next_driver.find("notes").toPlainText() == ""


def test_presentation_mode_magnifies_steps_and_restores_the_layout(show):
    driver = show(SIX_POINTS, cv.KMeans(k=2, init=SIX_POINTS[:2]))
    original_font = driver.find("step_title").font()
    driver.press_key(Qt.Key.Key_F5)
    for key in (PAGE_DOWN, PAGE_DOWN, PAGE_DOWN, PAGE_UP):
        driver.press_key(key)
    assert driver.window.isFullScreen()
    assert not driver.find("data_dock").isVisible()
    assert driver.find("step_title").font().pointSizeF() >= 1.5 * original_font.pointSizeF()
    assert driver.scatter.plot.transform().m11() >= 1.4
    assert (driver.frame.step_index, get_caption(driver)) == (1, driver.frame.explanation)
    driver.drag(
        driver.scatter.plot,
        driver.scatter.plot.center_layer.positions[0],
        driver.scatter.plot.projection.points[4],
    )
    assert driver.frame.step.centers[0] == pytest.approx([7, 4], abs=0.1)
    driver.press_key(Qt.Key.Key_Escape)
    assert not driver.window.isFullScreen()
    assert driver.find("step_title").font().pointSizeF() == original_font.pointSizeF()
    assert driver.find("data_dock").isVisible()
    assert not driver.find("caption_dock").isVisible()


@pytest.mark.parametrize(
    ("row_indices", "expected_feedback"),
    [
        ((0, 1), "Right: they were 1 apart"),
        ((1, 4), "Right: your pair ties"),
        ((2, 3), "No: your pair was 2.236"),
    ],
)
def test_merge_prediction_is_graded(show, row_indices, expected_feedback):
    driver = show(FIVE_POINTS, cv.Agglomerative(linkage="single"))
    driver.press("predict")
    assert "Which two merge next" in driver.get_label_text("question")
    for row_index in row_indices:
        driver.click_at(driver.scatter.plot, driver.scatter.plot.projection.points[row_index])
    assert driver.frame.step_index == 0
    driver.press_key(PAGE_DOWN)
    assert driver.get_label_text("question").startswith(expected_feedback)
    assert "Runners-up" not in driver.get_label_text("explanation")


@pytest.mark.parametrize(
    ("guess", "expected_feedback"), [((5.4, 3.6), "Close"), ((2, 4), "Not quite")]
)
def test_center_prediction_is_graded(show, guess, expected_feedback):
    driver = show(SIX_POINTS, cv.KMeans(k=2, init=SIX_POINTS[:2]))
    driver.press("predict")
    driver.press_key(PAGE_DOWN)
    assert "Where does centre 1 move" in driver.get_label_text("question")
    driver.click_at(driver.scatter.plot, driver.scatter.plot.projection.project(np.array(guess)))
    driver.press_key(PAGE_DOWN)
    assert driver.get_label_text("question").startswith(f"{expected_feedback}: centre 1 moved 4.3")


def test_prediction_is_disabled_above_2000_rows(show):
    assert not show(cv.generate.blobs(n=2001)).find_action("predict").isEnabled()


def test_duplicate_points_can_be_selected_as_a_merge_prediction(show):
    driver = show(FIVE_POINTS[[0, 0, 2, 4]], cv.Agglomerative())
    driver.press("predict")
    for _ in range(2):
        driver.click_at(driver.scatter.plot, driver.scatter.plot.projection.points[0])
    driver.press_key(PAGE_DOWN)
    assert driver.get_label_text("question").startswith("Right: they were 0 apart by Ward's")
