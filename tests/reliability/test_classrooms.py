"""Shared servers: nowhere to write, kernels that start together, threads and process pools."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, python

HERE = Path(__file__).parent
TWO_THREADS = {"NUMBA_NUM_THREADS": "2"}

# Compiles from nothing, so it uses one small kernel.
STUDENT = """
import numpy as np
import steerlab as sl

step = np.zeros((1, 12, 12))
step[..., 6:] = 1
bins = [sl.dominant_orientation(np.rot90(step, k, (1, 2)), 4)[0] for k in range(4)]
assert np.array_equal(np.diff(bins) % 4, [1, 1, 1])
print(sl.__file__)
"""

SHARED = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
import steerlab as sl
from kinds import assert_identical

X = sl.datasets.rotated_shapes(256, size=21, random_state=0).images  # enough for numba's threads
model = sl.SteerRBM(32, n_rotations=8, n_iter=5, batch_size=64, random_state=0)
alone = clone(model).fit(X)

# A widget asks questions of a model while it trains, beside another run.
with ThreadPoolExecutor(2) as pool:
    model.fit(X)
    runs = [pool.submit(each.fit, X) for each in (model, clone(model))]
    while not all(run.done() for run in runs):
        assert np.isfinite(model.transform(X)).all() and model.gibbs(X[:4]).shape == (4, 21, 21)
        assert np.isfinite(model.views()).all()
for run in runs:
    assert_identical(run.result(), alone)
print("threads")

# Forked and fresh processes, after this one has started its threads; X goes as a memory map.
for backend in "multiprocessing", "loky":
    pool = Parallel(2, backend=backend, max_nbytes=1000, timeout=600)
    for result in pool(delayed(clone(model).fit)(X) for _ in range(2)):
        assert_identical(result, alone)
        assert np.array_equal(result.transform(X), alone.transform(X))
    print(backend)
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package with nothing compiled, and the variables that select it."""
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "steerlab", tmp_path / "steerlab", ignore=skip)
    return {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""}


def test_a_read_only_install_with_no_writable_home(tmp_path, install):
    # A file where a folder should be stops even root from writing, as permissions would not.
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    homeless = {name: str(home) for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")}
    before = set(tmp_path.rglob("*"))
    done = python("-W", "error", "-c", STUDENT, cwd=tmp_path, env=install | homeless)
    assert done.returncode == 0, done.stderr
    assert str(tmp_path) in done.stdout and set(tmp_path.rglob("*")) == before


def test_kernels_that_compile_at_once_leave_a_sound_cache(tmp_path, install, monkeypatch):
    for name, value in install.items():
        monkeypatch.setenv(name, value)
    students = [subprocess.Popen([sys.executable, "-c", STUDENT], cwd=tmp_path) for _ in range(2)]
    assert [student.wait(600) for student in students] == [0, 0]
    late = python("-c", STUDENT, cwd=tmp_path, env={"NUMBA_DEBUG_CACHE": "1"})
    assert late.returncode == 0, late.stderr
    assert "data loaded" in late.stdout and "data saved" not in late.stdout


def test_threads_and_process_pools_give_the_same_model():
    done = python("-c", SHARED, cwd=HERE, env=TWO_THREADS)
    assert done.stdout.split() == ["threads", "multiprocessing", "loky"], done.stderr
