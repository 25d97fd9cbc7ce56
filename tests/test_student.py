"""Student copies hide the answers, never replace anyone's work, and open in the right Python."""

import ast
import json
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
import pytest
from jupyter_client import BlockingKernelClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from support import jupyterlab

from steerlab.course import student

SOLVED = """\
def double(x):
    ### BEGIN SOLUTION
    secret = 2 * x

    return secret
    ### END SOLUTION

### BEGIN SOLUTION
answer = "secret"
### END SOLUTION
print(answer)"""

UNSOLVED = """\
def double(x):
    ...  # your code here

...  # your code here
print(answer)"""


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    cells = [
        new_markdown_cell("A question"),
        new_code_cell(SOLVED, execution_count=1, outputs=[new_output("stream", text="secret")]),
        new_markdown_cell("The secret on paper", metadata={"tags": ["solution"]}),
    ]
    path = tmp_path / "01_example.ipynb"
    nbformat.write(new_notebook(cells=cells, metadata={"note": "secret"}), path)
    monkeypatch.setattr(student, "lessons", lambda: [path])


def test_a_student_copy_has_stubs_and_no_answers(lesson, tmp_path):
    (path,) = student.copy_lessons(tmp_path / "course")
    assert [cell.source for cell in nbformat.read(path, 4).cells] == ["A question", UNSOLVED]
    assert "secret" not in path.read_text()


@pytest.mark.parametrize(
    "source",
    [
        "### BEGIN SOLUTION\nx = 1",
        "x = 1\n### END SOLUTION",
        "# begin solution\nx = 1\n# end solution",
        "x = 1  ### BEGIN SOLUTION\n### END SOLUTION",
        "### BEGIN SOLUTION\n### BEGIN SOLUTION\nx = 1\n### END SOLUTION",
    ],
)
def test_a_mistyped_marker_is_refused_rather_than_leaked(source):
    with pytest.raises(ValueError, match="Each solution needs"):
        student.without_solutions(source)


def test_work_is_never_overwritten(lesson, tmp_path):
    folder = tmp_path / "course"
    (work,) = student.copy_lessons(folder)
    work.write_text("my work")
    (solved,) = student.copy_lessons(folder, solutions=True)
    assert [cell.source for cell in nbformat.read(solved, 4).cells][1] == SOLVED
    solved.write_text("my notes")
    assert student.copy_lessons(folder) == student.copy_lessons(folder, solutions=True) == []
    assert (work.read_text(), solved.read_text()) == ("my work", "my notes")


def test_jupyterlab_needs_its_token_and_runs_this_python(tmp_path, monkeypatch):
    monkeypatch.delenv("GOMP_SPINCOUNT")
    other = tmp_path / "other" / "kernels" / "python3"
    other.mkdir(parents=True)
    (other / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Other"}))
    folder, home = tmp_path / "my course é", tmp_path / "home"
    environment = {"JUPYTER_PATH": str(tmp_path / "other"), "HOME": str(tmp_path / "absent")}
    fetch = build_opener(ProxyHandler({})).open

    with jupyterlab(folder, home, environment) as (address, token):
        with pytest.raises(HTTPError, match="403") as refusal:
            fetch(f"{address}/api/contents")
        refusal.value.close()

        request = Request(
            f"{address}/api/kernels", b'{"path": ""}', {"Authorization": f"token {token}"}
        )
        with fetch(request) as response:
            kernel = json.load(response)["id"]
        client = BlockingKernelClient()
        client.load_connection_file(str(home / "RUNTIME" / f"kernel-{kernel}.json"))
        client.start_channels()
        facts = {"facts": "sys.prefix, os.getcwd(), os.environ['GOMP_SPINCOUNT']"}
        reply = client.execute("import os, sys", user_expressions=facts, reply=True, timeout=120)
        client.stop_channels()

    shown = reply["content"]["user_expressions"]["facts"]["data"]["text/plain"]
    assert ast.literal_eval(shown) == (sys.prefix, str(folder), "10000")
