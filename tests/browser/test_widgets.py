"""Every widget, operated in a real browser. Keep them in one file, which starts JupyterLab once."""

import pytest
from PIL import Image


def test_the_helpers_notice_an_error_in_a_callback_and_piled_up_output(notebook, tmp_path):
    code = """
import ipywidgets
drawing, log = ipywidgets.HTML("<svg></svg>"), ipywidgets.Output()
upload, broken = ipywidgets.FileUpload(), ipywidgets.Button(description="Broken")

@log.capture()
def noisy(change):
    display("one more output")
    drawing.value = f"<svg><text>{upload.value[0].size}</text></svg>"

upload.observe(noisy, "value")
broken.on_click(lambda _: 1 / 0)
ipywidgets.VBox([drawing, upload, broken, log])
"""
    page = notebook(code=[code]).run()
    widget = page.widget("VBox")
    (tmp_path / "file").write_text("contents")
    with pytest.raises(AssertionError, match="piling up"), page.redraws(widget):
        page.upload(widget, tmp_path / "file")
    with pytest.raises(AssertionError, match="ZeroDivisionError"), page.redraws(widget):
        widget.get_by_role("button", name="Broken").click()
    page.page.evaluate("window.kernelErrors = []")


def test_01_rotation(notebook):
    page = notebook(lesson=1).run(until="RotationExplorer")
    widget = page.widget("RotationExplorer")
    page.screenshot(widget, "01-rotation")
    with page.redraws(widget):
        page.slide(widget, "Angle", 0.6)
    with page.redraws(widget):
        page.slider(widget, "Angle").press("ArrowRight")
    with page.redraws(widget):
        widget.get_by_label("Filter", exact=True).select_option("flat square")
    with page.redraws(widget):
        widget.get_by_label("Boundary").select_option("crop")
    turned = widget.get_by_label("Pick a pixel")
    with page.redraws(widget):
        page.drag(turned.locator("img"), (0.5, 0.5))
    widget.get_by_text("(Rw)[40] = 1.00 w[40]").wait_for()
    with page.redraws(widget):
        turned.press("ArrowRight")
    widget.get_by_text("(Rw)[41] =").wait_for()


def test_a_canvas_paints_by_mouse_and_by_keyboard(notebook):
    code = """
import numpy as np
from steerlab.widgets import Explorer, canvas, charts, controls, views

class Ink(Explorer):
    def __init__(self):
        self.image, self.strokes = np.zeros((8, 16)), 0
        self.canvas, self.text = canvas.Canvas("Draw", on_stroke=self.paint), views.Readout()
        self.line = charts.LineChart("Columns", xlabel="column", ylabel="ink")
        self.polar = charts.PolarChart("Rows")
        clear = controls.button("Clear the whole drawing", lambda: self.image.fill(0))
        super().__init__([clear], [[self.canvas, self.line, self.polar], [self.text]])

    def paint(self, stroke):
        self.image[stroke.mask()] = not stroke.erase
        self.strokes += stroke.start

    def refresh(self):
        self.canvas.show(self.image)
        columns = {"sum": self.image.sum(axis=0), "mean": self.image.mean(axis=0)}
        self.line.show(range(16), columns, cursor=self.canvas.cursor[1])
        self.polar.show(self.image.sum(axis=1), pointer=30)
        self.text.show(f"strokes={self.strokes} rows={self.image.sum(axis=1).astype(int)}")

Ink()
"""
    page = notebook(code=[code]).run()
    widget, keyboard = page.widget("Ink"), page.page.keyboard
    canvas = widget.locator(".steerlab-canvas img")

    def shows(text):
        page.settle()
        widget.get_by_text(text).wait_for(timeout=10_000)

    page.drag(canvas, (0.02, 0.19), (0.98, 0.19))  # in jumps of two cells, which must be filled
    shows("strokes=1 rows=[ 0 16  0  0  0  0  0  0]")
    keyboard.press("ArrowDown")  # moves without painting
    keyboard.down("Space")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowDown"):
        keyboard.press(key)
    keyboard.up("Space")
    shows("strokes=2 rows=[ 0 16  3  1  0  0  0  0]")
    keyboard.press("Shift+Space")
    shows("strokes=3 rows=[ 0 16  3  0  0  0  0  0]")
    keyboard.down("Shift")
    page.drag(canvas, (0.02, 0.19), (0.48, 0.19))
    keyboard.up("Shift")
    shows("strokes=4 rows=[0 8 3 0 0 0 0 0]")
    page.screenshot(widget, "canvas")
    with page.redraws(widget):
        widget.get_by_role("button", name="Clear").press("Enter")


def test_12_upload(notebook, tmp_path):
    code = """
import steerlab as sl
images = sl.datasets.photographs("camera", whitened=True)
sl.widgets.UploadExplorer(sl.ConvSteerRBM(n_iter=20, random_state=0).fit(images))
"""
    page = notebook(code=[code]).run()
    widget = page.widget("UploadExplorer")
    with page.redraws(widget):
        widget.get_by_label("Longest side").select_option("160")
    with page.redraws(widget):
        page.slide(widget, "Least", 0.6)

    # 12 MB, which is more than Jupyter takes in one message.
    photo = tmp_path / "<i>été & $x^2$.bmp"
    Image.effect_mandelbrot((400, 300), (-2, -1, 1, 1), 30).resize((4000, 3000)).save(photo)
    with page.redraws(widget):
        page.upload(widget, photo)
    widget.get_by_text(f"{photo.name}: 4000×3000 pixels").wait_for()
    page.screenshot(widget, "12-upload")
    (tmp_path / "notes.png").write_text("not a picture")
    page.upload(widget, tmp_path / "notes.png")
    widget.get_by_text("Cannot use notes.png").wait_for()
    with page.redraws(widget):
        widget.get_by_label("Picture", exact=True).select_option("brick")
