"""Real JupyterLab, started by `steerlab lab` on loopback, in a real browser."""

import json
import os
import shutil

import nbformat
import pytest
from notebook_page import NotebookPage
from playwright.sync_api import sync_playwright
from support import jupyterlab

from steerlab.course import student

QUIET = ["background-networking", "component-update", "gpu", "quic", "sync"]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # draw cells that are out of view
}


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The widget tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """The course folder, and JupyterLab's address and token."""
    home = tmp_path_factory.mktemp("jupyter")
    for plugin, values in SETTINGS.items():
        path = home / "CONFIG/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    with jupyterlab(home / "course", home) as (address, token):
        yield home / "course", address, token


@pytest.fixture
def notebook(browser, server):
    """`notebook(lesson=1)` opens a student copy; `notebook(code=[...])` opens those cells.

    The test fails at its end if a cell, a widget's callback or the page raised an error.
    """
    folder, address, token = server
    context = browser.new_context(viewport={"width": 1400, "height": 1200})
    context.set_default_timeout(120_000)
    opened = []

    def open_notebook(*, lesson=None, code=()):
        if lesson:
            (path,) = folder.glob(f"{lesson:02}_*.ipynb")
        else:
            path = folder / f"scratch-{len(list(folder.iterdir()))}.ipynb"
            cells = [nbformat.v4.new_code_cell(source) for source in code]
            nbformat.write(student.student_copy(nbformat.v4.new_notebook(cells=cells)), path)
        url = f"{address}/lab/tree/{path.name}?reset&token={token}"
        opened.append(NotebookPage(context.new_page(), url))
        return opened[-1]

    yield open_notebook
    errors = [error for page in opened for error in page.close()]
    context.close()
    assert not errors
