"""`steerlab check` on a class whose notebooks go wrong in all the usual ways."""

import csv
import itertools
from types import SimpleNamespace

import nbformat
import psutil
from nbformat.v4 import new_code_cell, new_notebook
from support import wait_for

from steerlab.cli import main
from steerlab.course import exercise_ids, grading, student

TOTAL = len(exercise_ids(1))
FIRST_EXERCISE = """
import numpy as np
from steerlab.course import check

def turn(points, degrees):
    ### BEGIN SOLUTION
    z = (points[0] + 1j * points[1]) * np.exp(1j * np.radians(degrees))
    return np.array([z.real, z.imag])
    ### END SOLUTION

check("1.1", turn)
"""


def write(path, sources):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in sources]), path)
    return path


def test_a_class_is_reported_whatever_each_notebook_does(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    untouched = [student.without_solutions(FIRST_EXERCISE)]
    (tmp_path / "=1+1.ipynb").write_text("{ cut short")
    write(tmp_path / "a\x1b[2J\nb.ipynb", ["print('no exercise')"])
    write(tmp_path / "crash.ipynb", [FIRST_EXERCISE, "import os; os._exit(1)"])
    write(tmp_path / "hand-in" / "Zoë.ipynb", ["open('litter', 'w'); input()", FIRST_EXERCISE])
    write(tmp_path / "untouched.ipynb", untouched)
    write(tmp_path / ".ipynb_checkpoints" / "untouched-checkpoint.ipynb", untouched)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    assert main(["check", ".", "untouched.ipynb", "--csv", "marks.csv"]) == 0

    with open("marks.csv", encoding="utf-8-sig") as file:
        rows = [(r["notebook"], r["passed"], r["total"], r["status"]) for r in csv.DictReader(file)]
    assert rows == [
        ("'=1+1.ipynb", "0", "0", "not a readable notebook"),
        (r"a\x1b[2J\nb.ipynb", "0", "0", "no exercise of the course found"),
        ("crash.ipynb", "1", str(TOTAL), "kernel died in cell 2"),
        ("hand-in/Zoë.ipynb", "1", str(TOTAL), "StdinNotImplementedError in cell 1"),
        ("untouched.ipynb", "0", str(TOTAL), "ok"),
    ]
    table = capsys.readouterr().out.splitlines()
    assert len(table) == 1 + len(rows)
    assert all(line.isprintable() for line in table)
    assert table[4].split()[:3] == ["hand-in/Zoë.ipynb", "1", f"1/{TOTAL}"]
    (tmp_path / "marks.csv").unlink()
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_an_endless_notebook_is_killed_and_keeps_its_credit(tmp_path, monkeypatch):
    pids = tmp_path / "pids"
    endless = f"""
import os, pathlib, signal, subprocess, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path({str(pids)!r}).write_text(f"{{os.getpid()}} {{child.pid}}")
while True:
    print("still here", flush=True)
    time.sleep(0.01)
"""
    # Time passes only once the endless cell runs, so a slow machine gives the same result.
    clock = SimpleNamespace(monotonic=lambda: next(ticks) if pids.exists() else 0)
    ticks = itertools.count()
    monkeypatch.setattr(grading, "time", clock)

    grade = grading.grade(write(tmp_path / "slow.ipynb", [FIRST_EXERCISE, endless]), seconds=10)

    assert (grade.passed, grade.status) == (1, "timed out in cell 2")
    started = set(map(int, pids.read_text().split()))
    assert len(started) == 2

    def alive():
        everything = psutil.process_iter(["status"])
        return {p.pid for p in everything if p.info["status"] != psutil.STATUS_ZOMBIE} & started

    assert wait_for(lambda: not alive(), seconds=20)
