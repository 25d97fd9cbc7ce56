"""The Python examples of each page run from top to bottom, offline, in an empty folder."""

import re
import textwrap

import pytest
from support import ROOT, offline, python

BLOCK = re.compile(r"^[ \t]*```python\n(.*?)^[ \t]*```", re.M | re.S)


def script(page):
    """The page's examples, each at its own line number so that a traceback points to it."""
    code = ""
    for block in BLOCK.finditer(page):
        code += "\n" * (page.count("\n", 0, block.start(1)) - code.count("\n"))
        code += textwrap.dedent(block[1])
    return code


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = {path.name: code for path in PAGES if (code := script(path.read_text(encoding="utf-8")))}


def test_examples_keep_their_line_numbers():
    page = "Text\n```python\na = 1\n```\n```sh\nls\n```\n- item\n  ```python\n  b = a\n  ```\n"
    assert script(page) == "\n\na = 1\n" + "\n" * 6 + "b = a\n"


@pytest.mark.parametrize("page", SCRIPTS)
def test_examples_run(page, tmp_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    (folder / page).write_text(SCRIPTS[page], encoding="utf-8")
    environment = offline(folder) | {"MPLBACKEND": "Agg", "DISPLAY": ""}
    done = python("-W", "error", folder / page, cwd=tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
