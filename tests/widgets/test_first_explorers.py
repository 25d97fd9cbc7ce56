"""What the explorers of lessons 02 to 05 show, beyond the fact that it changes."""

import runpy
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone

import steerlab as sl


def example(name, *arguments):
    return runpy.run_path(str(Path(__file__).parent / f"examples/{name}.py"))["example"](*arguments)


def test_half_steps_sample_the_layers_in_turn():
    explorer = example("gibbs")
    explorer.controls["Half a step"].click()
    assert_array_equal(explorer.v, explorer.start)
    h = explorer.h
    explorer.controls["Half a step"].click()
    assert_array_equal(explorer.h, h)
    assert (explorer.v != explorer.start).any()


def test_scaling_the_energy_scales_the_drives_and_spares_the_model():
    explorer = example("gibbs")
    drive = explorer.model.drive([explorer.v])
    explorer.scale.value = 2
    assert_allclose(explorer.chances.values, expit(2 * drive.ravel()), atol=1e-5)
    assert_array_equal(explorer.model.drive([explorer.v]), drive)


def test_the_posterior_points_where_the_input_does():
    explorer = example("posterior")
    for k in range(12):
        explorer.angle.value = 30 * k
        assert explorer.polar.values.argmax() == k


def test_a_paused_run_ends_as_an_unbroken_one_does():
    explorer, threads = example("training", 600), threading.active_count()
    for _ in range(3):
        explorer.start()
        explorer.start()  # a double click starts no second thread
        explorer.pause()
        assert (explorer.state, threading.active_count()) == ("paused", threads)
    explorer.frame_seconds = 0
    explorer.start()
    explorer.wait()
    assert explorer.status.text.startswith("Finished: update 30 of 30")
    unbroken = clone(explorer.model).fit(explorer.images)
    assert_array_equal(explorer.model.components_, unbroken.components_)
    assert not hasattr(explorer.template, "components_")


def test_stop_keeps_the_model_and_train_then_starts_afresh():
    explorer = example("training", 600)
    explorer.start()
    explorer.stop()
    kept = explorer.model
    assert (explorer.state, kept.training_state_.step) == ("stopped", 2)
    explorer.start()
    explorer.stop()
    assert kept.training_state_.step == explorer.model.training_state_.step == 2
    assert not np.allclose(kept.components_, explorer.model.components_)


def test_a_new_setting_ends_the_run_under_way():
    explorer = example("training", 600)
    explorer.start()
    explorer.units.value = 3
    assert (explorer.state, len(explorer.model.components_)) == ("ready", 3)


def test_divergence_is_reported_and_can_be_recovered_from():
    explorer = example("training")
    for rate, word in (500, "Diverged"), (0.05, "Finished"):
        explorer.rate.value = rate
        explorer.start()
        explorer.wait()
        assert explorer.status.text.startswith(word)
        assert explorer.error is None


def test_a_quarter_turn_of_the_photograph_cycles_its_colours():
    explorer = example("photograph")
    before = explorer.posterior
    explorer.angle.value = 90
    assert_allclose(explorer.posterior, np.rot90(np.roll(before, 2, 0), axes=(1, 2)), atol=1e-4)


def test_your_own_picture_comes_first_and_colour_is_refused():
    picture = sl.datasets.grating((60, 90), 30)
    assert example("photograph", picture).scene.value == "yours"
    with pytest.raises(ValueError, match="colour"):
        example("photograph", np.dstack([picture] * 3))
