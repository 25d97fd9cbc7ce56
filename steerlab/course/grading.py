"""Run students' notebooks and report which exercises pass. This executes their code."""

import ast
import csv
import json
import os
import queue
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

from . import exercise_ids
from .student import ThisPython

CHECK_CALL = re.compile(r"""\bcheck\(\s*["'](\d+)\.\d+["']""")
RESULTS = "__import__('json').dumps(__import__('steerlab').course.results())"
GRACE_SECONDS = 10  # for a kernel to say what has passed so far
COLUMNS = ("notebook", "lesson", "passed", "total", "status", "exercises")


@dataclass
class Grade:
    """How one notebook ran, and "passed", "failed" or "untouched" for each of its exercises."""

    notebook: Path
    status: str = "ok"
    lesson: int | None = None
    exercises: dict[str, str] = field(default_factory=dict)

    @property
    def passed(self) -> int:
        return list(self.exercises.values()).count("passed")


def find_notebooks(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the notebooks under the folders named, except hidden ones."""
    found = []
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"{_printable(path)} does not exist.")
        if not path.is_dir():
            found.append(path)
        for inner in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in inner.relative_to(path).parts)
            if inner.suffix.lower() == ".ipynb" and not hidden and not inner.is_dir():
                found.append(inner)
    if not found:
        raise FileNotFoundError("There are no notebooks (.ipynb files) in the folders given.")
    return list(dict.fromkeys(found))


def grade(path: Path, seconds: float) -> Grade:
    """Run a notebook in an empty folder, past any errors, for at most `seconds`."""
    try:
        cells = nbformat.read(path, as_version=4).cells
        code = {n: cell.source for n, cell in enumerate(cells, 1) if cell.cell_type == "code"}
        lessons = [int(number) for source in code.values() for number in CHECK_CALL.findall(source)]
    except Exception:  # nbformat raises errors of many kinds for a damaged file
        return Grade(path, "not a readable notebook")
    lessons = [number for number in lessons if exercise_ids(number)]
    if not lessons:
        return Grade(path, "no exercise of the course found")

    lesson = statistics.mode(lessons)
    result = Grade(path, "ok", lesson, dict.fromkeys(exercise_ids(lesson), "untouched"))
    with _kernel() as kernel:
        deadline = time.monotonic() + seconds
        for number, source in code.items():
            try:
                reply = kernel.run(source, deadline - time.monotonic())
            except (TimeoutError, ChildProcessError) as error:
                result.status = f"{error} in cell {number}"
                kernel.manager.interrupt_kernel()
                kernel.collect(result.exercises)
                break
            if reply["status"] != "ok" and result.status == "ok":
                result.status = f"{reply.get('ename', 'error')} in cell {number}"
            kernel.collect(result.exercises)
    return result


def report(paths: Sequence[Path], *, seconds: float, csv_path: Path | None = None) -> None:
    """Print a row for each notebook as it finishes, and write the same to `csv_path`."""
    if csv_path is not None and csv_path.suffix.lower() == ".ipynb":
        raise ValueError(f"--csv would overwrite {_printable(csv_path)}. Name a .csv file.")
    notebooks = find_notebooks(paths)
    width = max(len(_printable(name)) for name in [*notebooks, "notebook"])
    # The byte-order mark tells Excel how to read accented names.
    with open(csv_path or os.devnull, "w", newline="", encoding="utf-8-sig") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(COLUMNS)
        print(f"{'notebook':{width}}  lesson  passed  status")
        for path in notebooks:
            result = grade(path, seconds)
            name, status = _printable(path), _printable(result.status)
            lesson, total = result.lesson or "", len(result.exercises)
            score = f"{result.passed}/{total}" if total else ""
            print(f"{name:{width}}  {lesson:>6}  {score:>6}  {status}", flush=True)
            each = "; ".join(f"{key} {state}" for key, state in result.exercises.items())
            table.writerow(
                [_no_formula(name), lesson, result.passed, total, _no_formula(status), each]
            )


@dataclass
class _Kernel:
    """Reads only the kernel's replies, so that a flood of output cannot hold up the time limit."""

    manager: KernelManager
    client: BlockingKernelClient

    def run(self, source: str, seconds: float, **expressions: str) -> dict:
        deadline = time.monotonic() + seconds
        request = self.client.execute(
            source, user_expressions=expressions, allow_stdin=False, stop_on_error=False
        )
        while time.monotonic() < deadline:
            if not self.manager.is_alive():
                raise ChildProcessError("kernel died")
            with suppress(queue.Empty):
                reply = self.client.get_shell_msg(timeout=0.1)
                if reply["parent_header"].get("msg_id") == request:
                    return reply["content"]
        raise TimeoutError("timed out")

    def collect(self, exercises: dict[str, str]) -> None:
        """Update `exercises` from the checks made so far, if the kernel can still answer."""
        with suppress(TimeoutError, ChildProcessError, KeyError):
            answer = self.run("", GRACE_SECONDS, results=RESULTS)["user_expressions"]["results"]
            results = json.loads(ast.literal_eval(answer["data"]["text/plain"]))
            exercises.update({key: results[key] for key in exercises.keys() & results.keys()})


@contextmanager
def _kernel() -> Iterator[_Kernel]:
    manager = KernelManager(kernel_spec_manager=ThisPython())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        manager.start_kernel(cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        client = manager.blocking_client()
        try:
            client.start_channels()
            client.wait_for_ready(timeout=120)
            yield _Kernel(manager, client)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)  # kills the processes that it started, too


def _printable(text: object) -> str:
    """`text` with line breaks and terminal control codes spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def _no_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
