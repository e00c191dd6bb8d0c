"""Regenerate the images in docs/images. Usage: python -m docs.generate_screenshots"""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QListWidget

import clusterviz as cv
from benchmarks.window import (
    open_window,
    run_event_loop,
    trigger_action,
    wait_until_idle,
)
from clusterviz.gui.common.theme import create_scaled_font
from clusterviz.gui.views.analysis.heat_map import HeatMapView

IMAGE_DIRECTORY = Path(__file__).parent / "images"


def save_screenshot(window, name):
    """Wait for tasks and animations to finish, then save `window` as the PNG file `name`."""
    wait_until_idle(window)
    run_event_loop(600)
    window.grab().save(str(IMAGE_DIRECTORY / f"{name}.png"))


def export_kmeans_gif(window):
    """Run k-means and export its steps to kmeans.gif through the file dialog of `window`."""
    trigger_action(window, "run")
    gif_path = IMAGE_DIRECTORY / "kmeans.gif"
    gif_path.unlink(missing_ok=True)
    trigger_action(window, "export_gif")
    dialog = window.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(gif_path))
    dialog.accept()
    wait_until_idle(window)


def main():
    window = open_window(None, None)
    trigger_action(window, "theme_light")
    export_kmeans_gif(window)
    trigger_action(window, "sample_penguins")
    window.controller.workspace.show_result(cv.GaussianMixture(k=3))
    wait_until_idle(window)
    update_view_settings = window.controller.workspace.store.update_view_settings
    update_view_settings(view="profiles")
    save_screenshot(window, "exploring")
    trigger_action(window, "theme_dark")
    update_view_settings(view="")
    window.controller.workspace.show_result(cv.Agglomerative(k=3))
    save_screenshot(window, "tree")
    trigger_action(window, "theme_light")
    trigger_action(window, "sample_wine")
    save_screenshot(window, "columns")
    window.controller.workspace.show_result(cv.Agglomerative(k=3))
    wait_until_idle(window)
    update_view_settings(view="heat_map", heat_map_tracks=("cultivar",))
    wait_until_idle(window)
    run_event_loop(600)
    heat_map = window.findChild(HeatMapView)
    heat_map.grab().save(str(IMAGE_DIRECTORY / "heat_map.png"))
    trigger_action(window, "sample_digits")
    update_view_settings(projection="umap")
    window.controller.workspace.show_result(cv.Leiden())
    wait_until_idle(window)
    run_event_loop(2500)  # the playback of the layout
    save_screenshot(window, "umap")
    update_view_settings(projection="")
    trigger_action(window, "find_clusters")
    wait_until_idle(window)
    run_event_loop(300)
    suggestion_list = window.findChild(QListWidget, "suggestion_list")
    suggestion_list.itemActivated.emit(suggestion_list.item(1))
    save_screenshot(window, "suggestions")
    trigger_action(window, "lab_cube")
    display_mode = window.controller.display_mode
    display_mode.show_lab(display_mode.experiment.replace_parameters(d=30))
    save_screenshot(window, "lab")
    trigger_action(window, "lesson_stopping")
    trigger_action(window, "present")
    # Emulate a 1280 x 720 projector, regardless of the size of this screen.
    window.showNormal()
    window.setFont(create_scaled_font(1.5))
    window.resize(1280, 720)
    for _ in range(4):
        trigger_action(window, "onward")
    save_screenshot(window, "presenting")
    window.close()


if __name__ == "__main__":
    main()
