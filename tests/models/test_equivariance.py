"""Turning the input by a quarter moves the posterior exactly as the docstrings say."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

import steerlab as sl


def turned(X):
    return np.rot90(X, axes=(-2, -1))


@pytest.mark.parametrize("interpolation", ["bilinear", "harmonic"])
@pytest.mark.parametrize(("k", "size"), [(4, 6), (8, 9), (12, 8)])
@pytest.mark.parametrize("visible", ["binary", "gaussian"])
def test_a_trained_dense_model(visible, k, size, interpolation):
    X = oracle.random_input(visible, (40, size, size), np.random.default_rng(0))
    X[:, :2] = 1  # lopsided data, which a free visible bias would follow
    settings = {"visible": visible, "interpolation": interpolation, "n_iter": 30, "random_state": 0}
    model = sl.SteerRBM(3, k, **settings).fit(X)
    model.components_ = model.components_ * 0.3 / model.components_.std()
    assert np.ptp(model.posterior(X), axis=2).max() > 0.01
    assert_allclose(model.posterior(turned(X)), np.roll(model.posterior(X), k // 4, 2), atol=1e-5)
    assert_allclose(model.free_energy(turned(X)), model.free_energy(X), atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("interpolation", ["bilinear", "harmonic"])
@pytest.mark.parametrize(("k", "size"), [(4, 5), (8, 6), (16, 9)])
@pytest.mark.parametrize("visible", ["binary", "gaussian", "oriented"])
def test_a_convolutional_model_on_oblong_images(visible, k, size, interpolation):
    rng, lower = np.random.default_rng(0), (1, k) if visible == "oriented" else ()
    X = oracle.random_input(visible, (2, *lower, 19, 30), rng)
    model = sl.ConvSteerRBM(2, k, filter_size=size, visible=visible, interpolation=interpolation)
    model = oracle.randomised(model, X, rng, scale=0.3)
    moved = np.roll(turned(X), k // 4, 2) if lower else turned(X)
    assert_allclose(
        model.posterior(moved), np.roll(turned(model.posterior(X)), k // 4, 2), atol=1e-5
    )
    assert_allclose(model.free_energy(moved), model.free_energy(X), rtol=1e-5)


def test_views_turn_counter_clockwise():
    rng = np.random.default_rng(0)
    X = rng.random((4, 7, 7))
    views = oracle.randomised(sl.SteerRBM(2, 8), X, rng).views()
    assert views.shape == (2, 8, 7, 7)
    assert_allclose(views[:, 2], turned(views[:, 0]))
