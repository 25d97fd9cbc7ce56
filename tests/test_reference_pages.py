"""The pages that point into the library name only what exists."""

import inspect
import pkgutil
import re

import pytest
from support import ROOT

from steerlab.experiments import EXPERIMENTS


def read(page):
    return (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", ["equations", "notation", "instructors"])
def test_library_names_and_their_options_exist(page):
    names = re.findall(r"`sl\.([\w.]+)([^`]*)`", read(page))
    assert names
    for name, call in names:
        found = pkgutil.resolve_name(f"steerlab.{name}")
        for option in re.findall(r"(\w+)=", call):
            assert option in inspect.signature(found).parameters, name


def test_experiments_exist():
    names = set(re.findall(r"`steerlab reproduce ([\w-]+)", read("equations")))
    assert names and names <= set(EXPERIMENTS)


def test_every_numbered_equation_has_a_lesson_and_a_library_name():
    rows = re.findall(r"^\| \*\*(\d+)\.\*\*.*\| \[Lesson \d+\].*\| `sl\.", read("equations"), re.M)
    assert list(map(int, rows)) == [*range(1, 9), *range(1, 6)]
