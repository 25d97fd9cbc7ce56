"""Orientation maps in tiles, against the posterior of the whole image."""

import tracemalloc

import numpy as np
import pytest

import steerlab as sl
from steerlab.analysis import maps, orientation_map

PHOTO = sl.datasets.photograph("camera")[100:231, 150:327]


@pytest.fixture(scope="module")
def model():
    images = sl.datasets.photographs(["camera", "astronaut"], whitened=True)
    return sl.ConvSteerRBM(n_rotations=12, n_iter=10, random_state=0).fit(images)


@pytest.mark.parametrize("size", [5, 6])
def test_tiles_leave_no_seams(monkeypatch, size):
    monkeypatch.setattr(maps, "TILE", 1)
    white = sl.datasets.whiten(PHOTO)
    model = sl.ConvSteerRBM(2, n_rotations=8, filter_size=size, n_iter=3, random_state=0)
    whole = model.fit([white]).posterior([white])[0, 1]
    found = orientation_map(model, PHOTO, plane=1)
    inside = np.s_[2 : 3 - size, 2 : 3 - size]
    np.testing.assert_allclose(found.on[inside], whole.sum(axis=0), atol=1e-5)
    chosen = np.take_along_axis(whole, found.rotation[inside][None].astype(int), axis=0)[0]
    np.testing.assert_allclose(chosen, whole.max(axis=0), atol=1e-5)
    assert found.on.shape == PHOTO.shape
    assert np.count_nonzero(found.on) == np.count_nonzero(found.on[inside])


def test_an_image_is_whitened_once(model):
    raw = orientation_map(model, PHOTO).on
    assert np.array_equal(orientation_map(model, sl.datasets.whiten(PHOTO)).on, raw)
    assert np.allclose(orientation_map(model, np.rint(PHOTO * 255).astype("u1")).on, raw, atol=1e-3)
    assert np.allclose(orientation_map(model, PHOTO - 0.5, whiten=True).on, raw, atol=1e-3)


def test_a_quarter_turn_turns_the_map_and_adds_90_degrees(model):
    found, turned = orientation_map(model, PHOTO), orientation_map(model, np.rot90(PHOTO))
    assert np.allclose(np.rot90(found.on), turned.on, atol=1e-3)
    agree = np.rot90(found.degrees + 90) % 360 == turned.degrees
    assert agree[turned.on > 0.5].mean() > 0.99


@pytest.mark.parametrize("degrees", [0, 35, 110])
def test_direction_is_the_way_that_lines_run(model, degrees):
    found = orientation_map(model, sl.datasets.fibres(128, degrees, n_fibres=12, random_state=0))
    mean = np.angle(np.sum(found.on * np.exp(2j * np.radians(found.direction - degrees))), deg=True)
    assert abs(mean / 2) < 15
    direction, alignment = found.mean_direction()
    assert abs((direction - degrees - mean / 2 + 90) % 180 - 90) < 0.01 and 0.5 < alignment <= 1
    assert found.mean_direction(threshold=2)[1] == 0


def test_pictures_of_a_map(model):
    found = orientation_map(model, PHOTO)
    drawn = sl.plot.rgb.orientation_map(found.preview(), limit=0.5)
    assert np.abs(found.colours(limit=0.5).astype(int) - drawn).max() <= 1
    small = found.preview(45)
    assert small.shape == (12, 33, 45)
    for row, col in np.ndindex(33, 45):
        block = np.s_[4 * row : 4 * row + 4, 4 * col : 4 * col + 4]
        best = found.on[block].argmax()
        assert small[found.rotation[block].flat[best], row, col] == found.on[block].max()


def test_memory_is_a_few_copies_of_the_image(model):
    """At 24 megapixels, 20 bytes a pixel come to under 0.5 GB. The posterior alone takes 48."""
    image = np.tile(PHOTO, (12, 8))
    orientation_map(model, PHOTO)
    tracemalloc.start()
    orientation_map(model, image)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * image.size


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.ones((40, 40, 3)), {}, "colour"),
        (PHOTO[:8], {}, "at least 9×9"),
        (np.ones((40, 40)), {}, "blank"),
        (PHOTO * np.nan, {}, "NaN"),
        (PHOTO, {"plane": 1}, "plane must be from 0 to 0"),
    ],
)
def test_bad_input_is_named(model, image, options, message):
    with pytest.raises(ValueError, match=message):
        orientation_map(model, image, **options)


def test_other_models_are_refused():
    with pytest.raises(TypeError, match="needs a ConvSteerRBM"):
        orientation_map(sl.RBM(), PHOTO)
