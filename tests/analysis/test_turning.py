from functools import cache, partial

import numpy as np
import oracle
import pytest
from scipy import ndimage

import steerlab as sl
from steerlab.analysis import equivariance, invariance
from steerlab.analysis.scene import Scene

SHAPES = sl.datasets.rotated_shapes(300, size=11, shapes=("ell", "tee"), random_state=0).images
PHOTO = sl.datasets.photograph("camera", whitened=True)[100:220, 150:300]
QUARTERS = [90, 180, 270]


@cache
def edge_detector(interpolation):
    return sl.ConvSteerRBM(interpolation=interpolation, random_state=0).fit([PHOTO])


def test_a_scene_turns_as_its_formula_does():
    x, y = sl.transforms.pixel_coordinates(31)

    def wave(degrees):
        z = (x + 1j * y) * np.exp(-1j * np.radians(degrees))
        return (np.exp(-(abs(z - 2 - 1j) ** 2) / 20) * np.sin(1.2 * z.real)).reshape(31, 31)

    scene = Scene(wave(0))
    for degrees in 0, 30, 45, 200:
        np.testing.assert_allclose(scene.at(degrees), wave(degrees), atol=0.01)
    assert np.abs(sl.datasets.rotate(wave(0), 45) - wave(45)).max() > 0.1


def test_a_plain_rbm_scores_badly():
    model = sl.RBM(16, n_iter=40, random_state=0).fit(SHAPES)
    assert equivariance(model, SHAPES, QUARTERS).model.min() > 0.7
    assert invariance(model, SHAPES, QUARTERS).model.min() > 0.7


@pytest.mark.parametrize(
    "model",
    [
        sl.SteerRBM(3, 4),
        sl.SteerRBM(3, 12),
        sl.SteerRBM(3, 8, interpolation="harmonic", visible="gaussian"),
        sl.SteerRBM(2, transformations=sl.transforms.scales(11, [0.7, 1], 4)),
        sl.ConvSteerRBM(2, 8, filter_size=4, visible="binary"),
    ],
)
def test_steerable_models_are_exact_at_quarter_turns(model):
    model.set_params(n_iter=5, random_state=0).fit(SHAPES)
    for measure in equivariance, partial(equivariance, output="drive"), invariance:
        result = measure(model, SHAPES, QUARTERS, n_samples=40)
        assert max(*result.model, *result.resampling, *result.total) < 1e-4


@pytest.mark.parametrize("pool_size", [1, 2])
def test_every_layer_of_a_net_is_measured(pool_size):
    # The random kernels below are too rough for bilinear views, which would score over 1 at 45°.
    settings = {"filter_size": 3, "visible": "oriented", "interpolation": "harmonic", "n_iter": 0}
    upper = [sl.ConvSteerRBM(2, **settings) for _ in range(2)]
    net = sl.SteerDBN([edge_detector("harmonic"), *upper], pool_size=pool_size, keep_fitted=True)
    net.set_params(random_state=0).fit([PHOTO])
    for layer in net.layers_[1:]:
        weights = np.random.default_rng(0).normal(size=layer.components_.shape)
        layer.components_ = 2 * weights.astype(np.float32)
    for depth in range(3):
        result = equivariance(net, PHOTO, [45, 90], layer=depth, n_samples=60)
        assert result.model[1] < 1e-4 < result.model[0] < 1
    assert invariance(net, PHOTO, 90).model < 1e-4
    alone = equivariance(net.layers_[1], net.layer_input([PHOTO], 1), [45, 90], n_samples=60)
    assert alone.model[1] < 1e-4 < alone.model[0]


def test_a_bias_that_favours_one_state_is_noticed():
    model = oracle.randomised(sl.TIRBM(3, 4), SHAPES, np.random.default_rng(0))
    assert equivariance(model, SHAPES, 90).model > 0.05


def test_harmonic_drives_have_at_most_half_the_error_of_bilinear_ones():
    unseen = sl.datasets.photograph("coins", whitened=True)
    harmonic, bilinear = (
        equivariance(edge_detector(name), unseen, 45, output="drive")
        for name in ("harmonic", "bilinear")
    )
    assert harmonic.model < bilinear.model / 2
    # Interpolating the image hides the difference, which is why the parts are kept apart.
    assert harmonic.resampling > 5 * harmonic.model


def test_a_user_s_map():
    def errors(function, **options):
        return equivariance(function, PHOTO, [30, 90], **options)

    blur = errors(partial(ndimage.gaussian_laplace, sigma=1.5))
    assert blur.model[0] < 0.01 and blur.resampling[0] > 5 * blur.model[0] and blur.model[1] < 1e-5
    assert errors(lambda image: ndimage.gaussian_filter(image, 1)[3:-3, 3:-3]).model.max() < 0.02
    assert errors(np.abs, mirror=True).model[1] < 1e-5
    assert errors(partial(ndimage.gaussian_gradient_magnitude, sigma=1)).model[0] < 0.02
    for wrong in ndimage.sobel, np.fliplr:
        assert errors(wrong).model.min() > 0.2


def test_a_user_s_orientations_must_move_counter_clockwise():
    def slopes(image, sign=1):
        down, right = (ndimage.gaussian_filter(image, 1.5, order) for order in [(1, 0), (0, 1)])
        angles = sign * np.radians([0, 90, 180, 270])
        return np.stack([right * np.cos(a) - down * np.sin(a) for a in angles], axis=-1)

    assert equivariance(slopes, PHOTO, [30, 90], orientation_axis=-1).model.max() < 0.01
    assert equivariance(partial(slopes, sign=-1), PHOTO, 90, orientation_axis=2).model > 1

    def histogram(image):
        return sl.orientation_histogram([image], 8)[0]

    assert equivariance(histogram, SHAPES, 90, orientation_axis=0).model < 0.01


def test_a_user_s_invariant_and_its_unit():
    result = invariance(np.std, PHOTO, [30, 90])
    assert result.model.max() < 0.01 < result.resampling[0] and "size" in result.unit
    # A large constant must not flatter a feature that is not invariant.
    result = invariance(lambda image: 100 + image[2:5].sum(), SHAPES, 180)
    assert result.model > 0.7 and "unrelated" in repr(result)


@pytest.mark.parametrize(
    ("function", "images", "message"),
    [
        (np.std, PHOTO, "use invariance"),
        (np.abs, np.ones((9, 9)), "blank"),
        (np.abs, np.full((9, 9), np.nan), "NaN"),
        (np.abs, np.ones((20, 20, 3)), "grey images"),
        (lambda image: None, PHOTO, "must return numbers"),
        (sl.RBM(), SHAPES, "not fitted"),
        (sl.RBM(2, n_iter=0).fit(SHAPES[:, 1:]), SHAPES[:, 1:], "square"),
        (sl.RBM(2, n_iter=0).fit(SHAPES), SHAPES * 255, "Divide by 255"),
    ],
)
def test_bad_input_names_its_cause(function, images, message):
    with pytest.raises(ValueError, match=message):
        equivariance(function, images)
