"""The dominant orientation, and the models that use it."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import steerlab as sl
from steerlab.transforms import pixel_coordinates


def histogram_by_scipy(image, n_bins, blur):
    image = np.pad(image, 10, mode="edge")
    image = ndimage.gaussian_filter(image, blur) if blur else image
    x, y = ndimage.sobel(image, 1)[10:-10, 10:-10], -ndimage.sobel(image, 0)[10:-10, 10:-10]
    rows, cols = (np.arange(n) - (n - 1) / 2 for n in x.shape)
    window = np.exp(-(rows[:, None] ** 2 + cols**2) / (2 * (min(x.shape) / 5) ** 2))
    bins = np.floor(np.arctan2(y, x) / (2 * np.pi) * n_bins + 1e-3).astype(int) % n_bins
    return np.bincount(bins.ravel(), (np.hypot(x, y) * window).ravel(), n_bins)


@pytest.mark.parametrize("blur", [0, 1, 1.7])
@pytest.mark.parametrize("shape", [(28, 28), (5, 37), (17, 3)])
def test_the_histogram_agrees_with_scipy(shape, blur):
    images = np.random.default_rng(0).random((3, *shape))
    expected = [histogram_by_scipy(image, 18, blur) for image in images]
    assert_allclose(sl.orientation_histogram(images, 18, blur=blur), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("n_bins", [4, 9, 18])
def test_a_ramp_falls_in_the_bin_of_its_direction(n_bins):
    x, y = pixel_coordinates(21)
    angles = np.radians((np.arange(n_bins) + 0.5) * 360 / n_bins)
    ramps = np.cos(angles)[:, None] * x + np.sin(angles)[:, None] * y
    assert_array_equal(sl.dominant_orientation(ramps, n_bins), np.arange(n_bins))


@pytest.mark.parametrize("blur", [0, 1])
def test_a_quarter_turn_rolls_the_histogram_of_a_black_and_white_image(blur):
    images = sl.datasets.rotated_shapes(50, random_state=0).images
    before = sl.orientation_histogram(images, 8, blur=blur)
    after = sl.orientation_histogram(np.rot90(images, axes=(1, 2)), 8, blur=blur)
    assert_allclose(after, np.roll(before, 2, axis=1), atol=1e-3)


def test_shared_gradients_are_each_matrixs_own_turned_and_added():
    rng = np.random.default_rng(0)
    X, fantasies = oracle.random_input("binary", (2, 30, 7, 7), rng)
    model = oracle.randomised(sl.ERIRBM(3, 6), X, rng)
    own, shared = model.gradient(X, fantasies), model.shared_gradient(X, fantasies)
    for t in range(6):
        turns = [sl.rotation_matrix(7, 60 * (t - s), boundary="crop") for s in range(6)]
        expected = sum(own["components_"][:, s] @ turns[s].T for s in range(6))
        assert_allclose(shared["components_"][:, t], expected, atol=1e-6)
    assert_allclose(shared["intercept_hidden_"], own["intercept_hidden_"])


def test_eri_matrices_stay_turned_copies_of_each_other():
    X = sl.datasets.rotated_shapes(200, random_state=0).images
    views = sl.ERIRBM(5, 8, n_iter=10, random_state=0).fit(X).views()
    assert np.abs(views).max() > 0.3
    assert_allclose(np.rot90(views[:, :6], axes=(2, 3)), views[:, 2:], atol=1e-4)


def test_dominant_rbms_learn_only_from_their_own_images():
    X = sl.datasets.rotated_shapes(200, random_state=0).images
    X = X[sl.dominant_orientation(X, 4) == 1]
    settings = {"weight_decay": 0, "random_state": 0}
    before, after = (sl.DominantRBM(5, 4, n_iter=n, **settings).fit(X) for n in (0, 5))
    assert_array_equal((before.components_ != after.components_).any(axis=(0, 2)), [0, 1, 0, 0])
    assert_array_equal((before.intercept_visible_ != after.intercept_visible_).any(1), [0, 1, 0, 0])


def test_oriented_rbm_turns_each_image_back():
    X = np.random.default_rng(0).random((20, 9, 9))
    model = sl.OrientedRBM(4, 8, n_iter=2, random_state=0).fit(X)
    for image, s, upright in zip(X, model.orientations(X), model.upright(X), strict=True):
        expected = ndimage.rotate(image, -45 * s, reshape=False, order=1, mode="grid-constant")
        assert_allclose(upright, expected, atol=1e-5)
    assert_allclose(model.transform(np.rot90(X, axes=(1, 2))), model.transform(X), atol=1e-5)
