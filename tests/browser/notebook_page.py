"""Operate a notebook in JupyterLab as a student would."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

PANEL = "window.jupyterapp.shell.currentWidget"
OUTPUTS = ".jp-Notebook .jp-OutputArea-child"
PICTURES = """top => Promise.all([...top.querySelectorAll("img,canvas,svg")].map(async picture => {
    if (picture instanceof SVGElement) return picture.outerHTML;
    if (picture.toDataURL) return picture.toDataURL();
    await picture.decode().catch(() => {});
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [picture.naturalWidth, picture.naturalHeight];
    if (canvas.width) canvas.getContext("2d").drawImage(picture, 0, 0);
    return canvas.toDataURL();
}))"""
# A callback's error goes to no cell, so listen to all that the kernel says.
LISTEN = f"""() => {{
    window.kernelErrors = [];
    {PANEL}.sessionContext.iopubMessage.connect((_, {{header, content}}) => {{
        const traceback = JSON.stringify(content.data?.["text/plain"] ?? "").includes("Traceback");
        if (header.msg_type === "error" || content.name === "stderr" || traceback)
            window.kernelErrors.push(JSON.stringify(content));
    }});
}}"""


class NotebookPage:
    """An open notebook. `page` is Playwright's page, for whatever the helpers do not cover."""

    def __init__(self, page, url):
        self.page, self._page_errors = page, []
        page.goto(url)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        page.on("pageerror", lambda error: self._page_errors.append(str(error)))
        page.evaluate(LISTEN)

    def run(self, until=None):
        """Run every cell, or only as far as the first code cell that contains the text `until`."""
        if until is None:
            self._command("notebook:run-all-cells")
        else:
            cells = self.page.evaluate(f"{PANEL}.model.toJSON().cells")
            code = [cell["source"] if cell["cell_type"] == "code" else "" for cell in cells]
            last = next(n for n, source in enumerate(code) if until in source)
            self.page.evaluate(f"{PANEL}.content.activeCellIndex = {last}")
            self._command("notebook:run-all-above")
            self.page.evaluate(f"{PANEL}.content.activeCellIndex = {last}")
            self._command("notebook:run-cell")
        assert not self.errors(), self.errors()
        return self

    def widget(self, code):
        """The output of the last code cell that contains the text `code` and shows a widget."""
        source = self.page.locator(".jp-InputArea-editor", has_text=code)
        cell = self.page.locator(".jp-CodeCell").filter(has=source)
        shown = cell.locator(
            ".jp-OutputArea-output", has=self.page.locator(".jupyter-widgets")
        ).last
        shown.scroll_into_view_if_needed()
        self.settle()
        return shown

    def settle(self):
        """Wait until the kernel has answered all that was sent to it."""
        request = "requestExecute({code: '', silent: true}).done.then(() => {})"
        self.page.wait_for_timeout(100)
        self.page.evaluate(f"{PANEL}.sessionContext.session.kernel.{request}")

    def pictures(self, widget):
        """What each image, canvas and drawing in the widget shows, for comparing."""
        return widget.evaluate(PICTURES)

    @contextmanager
    def redraws(self, widget):
        """Assert that what is done inside changes a picture, in place and without errors."""
        before, outputs = self.pictures(widget), self.page.locator(OUTPUTS).count()
        yield
        for _ in range(300):
            self.settle()
            assert not self.errors(), self.errors()
            if self.pictures(widget) != before:
                break
        else:
            raise AssertionError("No picture changed.")
        assert self.page.locator(OUTPUTS).count() == outputs, "Output is piling up."

    def slider(self, widget, label):
        """The handle of a slider, which takes keys: ``.press("ArrowRight")``."""
        return widget.locator(".widget-slider", has_text=label).get_by_role("slider")

    def slide(self, widget, label, fraction):
        """Drag a slider to `fraction` of its length."""
        handle = self.slider(widget, label)
        handle.hover()
        track = widget.locator(".widget-slider", has_text=label).locator(".noUi-base")
        self.page.mouse.down()
        self.page.mouse.move(*_point(track, fraction, 0.5), steps=4)
        self.page.mouse.up()

    def drag(self, element, *points):
        """Press, move through `points` and release. Each is (x, y) as fractions of the element."""
        element.scroll_into_view_if_needed()
        first, *rest = [_point(element, *point) for point in points]  # before any redraw
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=8)
        self.page.mouse.up()

    def upload(self, widget, path):
        with self.page.expect_file_chooser() as chooser:
            widget.locator(".widget-upload").click()
        chooser.value.set_files(path)

    def screenshot(self, widget, name):
        """Save the widget in both themes, if STEERLAB_SCREENSHOTS names a folder."""
        if folder := os.environ.get("STEERLAB_SCREENSHOTS"):
            for theme in ("Dark", "Light"):
                self._command("apputils:change-theme", theme=f"JupyterLab {theme}")
                themed = self.page.locator(f"body[data-jp-theme-name='JupyterLab {theme}']")
                themed.wait_for(state="attached")
                self.page.locator("#jupyterlab-splash").wait_for(state="detached")
                widget.screenshot(path=Path(folder) / f"{name}-{theme.lower()}.png")

    def errors(self):
        """Errors from cells, callbacks and scripts, and widgets that could not be drawn."""
        broken = self.page.locator(".jp-Notebook .jupyter-widgets-error-widget").all_inner_texts()
        return self.page.evaluate("window.kernelErrors") + self._page_errors + broken

    def close(self):
        """Stop the kernel, and return the errors seen."""
        errors = self.errors()
        self.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
        return errors

    def _command(self, name, **args):
        call = f"window.jupyterapp.commands.execute({name!r}, {json.dumps(args)})"
        self.page.evaluate(f"{call}.then(() => {{}})")


def _point(element, x, y):
    box = element.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]
