"""log Z, likelihood and pseudo-likelihood, against sums over the energy itself."""

import itertools

import numpy as np
import oracle
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp
from small_models import trained

import steerlab as sl
from steerlab.analysis import log_likelihood, log_partition, pseudo_likelihood

RNG = np.random.default_rng


def every_image(*shape):
    return np.array(list(itertools.product((0.0, 1.0), repeat=np.prod(shape)))).reshape(-1, *shape)


def tiny(model, *shape):
    X = oracle.random_input(model.visible, (20, *shape), RNG(0))
    return oracle.randomised(model, X, RNG(1)), X


def by_energy(model, images, s=0):
    theta = oracle.parameters(model)
    return -np.array([oracle.free_energy(model, theta, v, s) for v in images])


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (sl.RBM(3), (2, 3)),
        (sl.RBM(6), (2, 2)),  # here and in the next the visible layer is the smaller
        (sl.SteerRBM(3, 4), (2, 2)),
        (sl.SteerRBM(1, 4), (2, 2)),
        (sl.TIRBM(1, 4), (2, 2)),
        (sl.ConvSteerRBM(1, 4, filter_size=2, visible="binary"), (2, 3)),
        (sl.ConvSteerRBM(2, 2, filter_size=2, visible="binary"), (2, 3)),
    ],
)
def test_exact_is_the_sum_over_every_state(model, shape):
    model, _ = tiny(model, *shape)
    result, images = log_partition(model, shape=shape), every_image(*shape)
    assert result.value == pytest.approx(logsumexp(by_energy(model, images)), abs=1e-4)
    assert result.stderr == 0
    assert logsumexp(log_likelihood(model, images).per_image) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("kind", [sl.ERIRBM, sl.DominantRBM])
def test_each_orientation_has_its_own_z(kind):
    model, X = tiny(kind(2, 4), 2, 2)
    expected = np.array([logsumexp(by_energy(model, every_image(2, 2), s)) for s in range(4)])
    np.testing.assert_allclose(log_partition(model).value, expected, atol=1e-4)
    assert log_partition(model, orientation=3).value == pytest.approx(expected[3], abs=1e-4)
    result, own = log_likelihood(model, X), model.orientations(X)
    scores = [by_energy(model, [v], s)[0] - expected[s] for v, s in zip(X, own, strict=True)]
    np.testing.assert_allclose(result.per_image, scores, atol=1e-4)
    assert "given the orientation" in repr(result)


@pytest.mark.parametrize(("planes", "size"), [(1, 2), (2, 1)], ids=["hidden", "visible"])
def test_an_oriented_unit_that_is_off_counts_k_times(planes, size):
    model, _ = tiny(sl.ConvSteerRBM(planes, filter_size=size, visible="oriented"), 1, 2, 2, 2)
    h, r = np.moveaxis(every_image(2, 1, 1, 2, 2), 1, 0)  # K = 2, so r is a bit too
    images = h * (r == np.arange(2)[:, None, None])
    distinct, counts = np.unique(images, axis=0, return_counts=True)
    total = logsumexp(-model.free_energy(distinct), b=counts)
    assert log_partition(model, shape=2).value == pytest.approx(total, abs=1e-4)
    assert logsumexp(log_likelihood(model, distinct).per_image) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    "model", [sl.RBM(3, visible="gaussian"), sl.ConvSteerRBM(1, 2, filter_size=1)]
)
def test_a_gaussian_density_integrates_to_one(model):
    model, _ = tiny(model, 1, 2)
    axis = np.linspace(-9, 9, 91)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 1, 2)
    assert np.exp(log_likelihood(model, grid).per_image).sum() * 0.2**2 == pytest.approx(1, 1e-4)


@pytest.mark.parametrize(
    "name",
    ["RBM", "Gaussian RBM", "SteerRBM", "Gaussian SteerRBM", "TIRBM", "ERIRBM"]
    + ["Gaussian DominantRBM", "OrientedRBM", "Conv", "Gaussian Conv", "oriented Conv"],
)
def test_ais_is_within_a_twentieth_of_a_nat(name):
    model, X = trained(name)
    exact = log_partition(model, shape=X.shape[-1])
    estimate = log_partition(model, "ais", shape=X.shape[-1], random_state=0)
    assert np.abs(model.components_).max() > 0.2, "an untrained model would be too easy"
    np.testing.assert_allclose(estimate.value, exact.value, atol=0.05, rtol=0)
    assert np.all(estimate.stderr < 0.02)


@pytest.mark.parametrize("name", ["RBM", "Gaussian SteerRBM"])
def test_the_error_bar_covers_the_truth_as_often_as_it_claims(name):
    model, _ = trained(name)
    exact, runs = log_partition(model).value, 100
    options = {"n_chains": 64, "n_temperatures": 100}
    results = [log_partition(model, "ais", random_state=seed, **options) for seed in range(runs)]
    misses = np.array([abs(result.value - exact) / result.stderr for result in results])
    for bars, claim in (1, 0.683), (2, 0.954):
        assert stats.binomtest(int(np.sum(misses < bars)), runs, claim).pvalue > 0.001


def test_ais_says_when_it_was_too_hurried():
    model = oracle.randomised(sl.RBM(20), RNG(0).integers(2, size=(9, 50)), RNG(0), scale=3)
    with pytest.warns(RuntimeWarning, match="Raise n_temperatures"):
        log_partition(model, "ais", n_temperatures=3, random_state=0)


def test_a_large_enumeration_is_refused_before_any_work():
    with pytest.raises(ValueError, match="method='ais'"):
        log_partition(tiny(sl.RBM(40), 8, 8)[0])
    with pytest.raises(ValueError, match="method='ais'"):
        log_partition(trained("Gaussian Conv")[0], shape=(10**6, 10**6))


@pytest.mark.parametrize(
    "model",
    [sl.SteerRBM(2, 4), sl.ERIRBM(2, 4), sl.ConvSteerRBM(1, 2, filter_size=2, visible="binary")],
)
def test_pseudo_likelihood_is_the_sum_of_each_pixel_s_conditional(model):
    model, X = tiny(model, 3, 3)
    s = model.orientations(X)[0] if isinstance(model, sl.ERIRBM) else 0
    own, flipped = (
        by_energy(model, X[:1], s),
        by_energy(model, abs(X[0] - np.eye(9).reshape(9, 3, 3)), s),
    )
    expected = np.sum(own - np.logaddexp(own, flipped))
    assert pseudo_likelihood(model, X).per_image[0] == pytest.approx(expected, abs=1e-4)
    some = pseudo_likelihood(model, np.repeat(X[:1], 200, axis=0), n_pixels=3, random_state=0)
    assert abs(some.value - expected) < 4 * some.stderr


def test_gaussian_pseudo_likelihood_agrees_with_quadrature():
    model, X = tiny(sl.RBM(3, visible="gaussian"), 3)
    v, expected = 4 * X[0], 0
    for pixel in np.eye(3, dtype=bool):

        def odds(value, pixel=pixel):
            return np.exp(np.diff(by_energy(model, [v, np.where(pixel, value, v)]))[0])

        expected -= np.log(integrate.quad(odds, -15, 15)[0])
    assert pseudo_likelihood(model, [v]).value == pytest.approx(expected, abs=1e-3)


def test_bad_input_names_its_cause():
    (model, X), (convolutional, _) = trained("RBM"), trained("Conv")
    for measure in log_likelihood, pseudo_likelihood:
        with pytest.raises(ValueError, match="Threshold"):
            measure(model, X / 2)
    with pytest.raises(ValueError, match="Pass shape="):
        log_partition(convolutional)
    with pytest.raises(ValueError, match="6 or more"):
        log_partition(convolutional, shape=5)
    with pytest.raises(ValueError, match="not fitted"):
        log_partition(sl.RBM())
    with pytest.raises(ValueError, match="one fitted layer"):
        log_partition(sl.SteerDBN([convolutional]))
    with pytest.raises(ValueError, match="another size"):
        log_likelihood(convolutional, X[:, 1:], log_partition(convolutional, shape=7))
